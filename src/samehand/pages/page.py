"""One page's pixels and where they came from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from samehand.arrays import Array
from samehand.errors import SamehandError

Region: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright page."""


@dataclass(frozen=True)
class Origin:
    path: str
    number: int = 1
    region: Region | None = None


@dataclass(frozen=True, eq=False)
class Page:
    pixels: Array
    """uint8, grey (height x width) or RGB (height x width x 3), upright and cut to the region."""
    origin: Origin
    digest: str
    """Equal for the same page and region of the same file, under any name."""


def as_region(region: str | Sequence[float] | None) -> Region | None:
    """A region from four numbers, or from text that holds them."""
    if region is None:
        return None
    numbers = re.split(r"[\s,;]+", region.strip("()[] \t")) if isinstance(region, str) else region
    try:
        left, top, right, bottom = (round(float(number)) for number in numbers)
        if right > max(left, 0) and bottom > max(top, 0):
            return max(left, 0), max(top, 0), right, bottom
    except (ValueError, TypeError, OverflowError):
        pass
    raise SamehandError(
        f"The region is {region!r}. Give left, top, right and bottom in pixels, such as 100 200 2400 900, "
        "where right is more than left and bottom is more than top."
    )
