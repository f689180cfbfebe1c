"""One page's pixels and where they came from."""

from dataclasses import dataclass
from typing import TypeAlias

from samehand.arrays import Array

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
