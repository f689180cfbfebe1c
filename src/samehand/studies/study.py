"""What a study is given, and what it gives back.

A study is a module of this package with two functions. `check(request)` raises `SamehandError` if the request
cannot support the study, and reads no pixels. `run(request, workspace)` gives the `Findings`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, Any

from samehand.pages.document import Document

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Request:
    documents: Sequence[Document]
    reference: Sequence[Document] = ()
    """A second collection."""
    methods: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    seed: int = 0


@dataclass(frozen=True)
class Table:
    name: str
    """Its file is `name`.csv."""
    title: str
    rows: Sequence[Mapping[str, Any]]
    in_summary: bool = True


@dataclass(frozen=True)
class Findings:
    title: str
    tables: Sequence[Table]
    headline: Sequence[Mapping[str, Any]]
    """The few rows that the command prints."""
    splits: Mapping[str, Any] = field(default_factory=dict)
    """Which samples were trained and tested on, as JSON can hold it."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By file name. The summary shows those that end in .png."""
    notes: Sequence[str] = ()
    """How to read the tables, and what was left out; plain text."""


def png(figure: "Figure") -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
