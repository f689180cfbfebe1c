"""Pages and documents once they are described: what a gallery holds and what the verbs compare."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from samehand.arrays import Arrays
from samehand.methods.base import Description
from samehand.pages.page import Origin


@dataclass(frozen=True, eq=False)
class Reading:
    """All that is derived from a page's ink whatever the method. Another release derives it again."""

    baseline: Description
    """The default model's description. It also serves to find duplicates and pages that disagree."""
    sketch: bytes
    fingerprint: Arrays
    """Where the strokes lie, by which another capture of the same sheet is known."""
    capitals: float
    orientation_sure: bool
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class DescribedPage:
    origin: Origin
    digest: str
    reading: Reading = field(repr=False)
    description: Description = field(repr=False)
    """By the method in use."""
    ink: bytes | None = field(default=None, repr=False)
    """`Ink.to_bytes`, when it was asked for."""

    @property
    def label(self) -> str:
        return page_label(self.origin)


@dataclass(frozen=True)
class SkippedPage:
    path: str
    page: int
    reason: str


@dataclass(frozen=True, eq=False)
class DescribedDocument:
    path: str
    writer: str | None
    pages: tuple[DescribedPage, ...]
    skipped: tuple[SkippedPage, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    """What its manifest said besides the path and the writer."""


def pages_of(documents: Iterable[DescribedDocument]) -> list[DescribedPage]:
    return [page for document in documents for page in document.pages]


def page_label(origin: Origin) -> str:
    region = f", region {' '.join(map(str, origin.region))}" if origin.region else ""
    return f"{origin.path} (page {origin.number}{region})"


def contiguous(arrays: Arrays) -> Arrays:
    """safetensors writes an array's memory as it lies, which is wrong for a transposed or strided view."""
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}
