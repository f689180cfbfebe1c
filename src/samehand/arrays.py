"""Names for the kinds of array that pass between packages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
"""Height x width, uint8: 255 on ink and 0 elsewhere."""
Arrays: TypeAlias = dict[str, Array]
"""Named plain arrays: what can be stored with safetensors or sent to a worker."""
