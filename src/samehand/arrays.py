"""The kinds of array that pass between packages, and sets of them under names."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
"""Height x width, uint8: 255 on ink and 0 elsewhere."""
Arrays: TypeAlias = dict[str, Array]
"""Named plain arrays: what can be stored with safetensors or sent to a worker."""
Value = TypeVar("Value")


def prefixed(prefix: str, arrays: Mapping[str, Value]) -> dict[str, Value]:
    """The arrays renamed, so that several sets can share one file."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Value]) -> dict[str, Value]:
    """The set that `prefixed` put there."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
