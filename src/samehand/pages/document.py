"""A document: what results are given for. It names its pages and holds no decoded file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from samehand.arrays import Array
from samehand.pages.page import Region

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class NamedBytes:
    """A file's content under a name, such as an upload. The name is shown and never opened."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, eq=False, slots=True)
class Excerpt:
    """One page cut out of a long PDF, so that it can travel without the others."""

    content: bytes = field(repr=False)
    file_digest: str


@dataclass(frozen=True, eq=False, slots=True)
class Part:
    """A file, or one page of it."""

    path: str
    """As shown to the user."""
    content: Path | bytes | Array | Excerpt = field(repr=False)
    number: int | None = None
    """The page, from 1. None means every page."""
    region: Region | None = None
    row: str | None = None
    """The manifest and row that named it, for messages."""


@dataclass(frozen=True, eq=False, slots=True)
class Document:
    path: str
    """As shown to the user: the file, the folder, or the first file of a manifest's document."""
    parts: tuple[Part, ...]
    writer: str | None = None
    name: str | None = None
    """The manifest's `document`."""
    script: str | None = None
    style: str | None = None
    seconds: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """The manifest's other columns."""
    problem: str | None = None
    """Why it cannot be read, if that is known already. Reading raises it as a `DocumentError`."""


Source: TypeAlias = Union[str, os.PathLike[str], bytes, NamedBytes, "Image", Array, Document]


def shown(path: str | os.PathLike[str]) -> str:
    """A path as text that can be printed and stored, even if its bytes are in no known encoding."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
