"""A document to its pages."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.pages.document import Document, Excerpt, Part
from samehand.pages.files import PageFile, decoder_errors, disk_errors, file_digest, opened
from samehand.pages.halftones import without_dither
from samehand.pages.page import Origin, Page
from samehand.pages.pixels import cut


@dataclass(frozen=True)
class PageEntry:
    """What is known of a page before it is decoded."""

    origin: Origin
    digest: str
    """That of the `Page`."""
    file_digest: str
    """The SHA-256 of the whole file."""


def list_pages(document: Document) -> list[PageEntry]:
    """Each page's origin and digest, from the files' bytes and headers alone."""
    return [entry for entry, _, _, _ in _walk(document)]


def read_pages(document: Document) -> Iterator[Page]:
    """Decode the pages one at a time."""
    whole_page: dict[tuple[str, int], Array] = {}

    def decode(entry: PageEntry, part: Part, file: PageFile, index: int) -> Array:
        """A page is decoded once for all its regions. Otherwise the caller alone holds the pixels."""
        key = entry.file_digest, entry.origin.number
        with _naming(document, part, entry.origin.number if len(file) > 1 else None), decoder_errors():
            if key not in whole_page:
                whole_page.clear()
                whole_page[key] = without_dither(file.pixels(index))
            return cut(whole_page[key], part.region) if part.region else whole_page.pop(key)

    for entry, part, file, index in _walk(document):
        yield Page(decode(entry, part, file, index), entry.origin, entry.digest)


def packed(document: Document) -> Document:
    """The document with its files' bytes inside, for a worker that has no shared disk. Never raises."""
    parts = []
    read_once = cache(Path.read_bytes)
    try:
        for entry, part, file, index in _walk(document):
            content = part.content
            with _naming(document, part):
                if isinstance(content, Path | bytes) and len(file) > 1 and hasattr(file, "excerpt"):
                    with decoder_errors():
                        content = Excerpt(file.excerpt(index), entry.file_digest)
                elif isinstance(content, Path):
                    with disk_errors():
                        content = read_once(content)
            parts.append(replace(part, content=content, number=entry.origin.number))
    except DocumentError as error:
        return replace(document, parts=(), problem=str(error))
    return replace(document, parts=tuple(parts))


def single_pages(document: Document) -> list[Part]:
    """A part for each page. Parts that are that already need no file to be opened."""
    if not document.problem and all(part.number for part in document.parts):
        return list(document.parts)
    return [replace(part, number=entry.origin.number) for entry, part, _, _ in _walk(document)]


def _walk(document: Document) -> Iterator[tuple[PageEntry, Part, PageFile, int]]:
    """Each page once, with its open file and its index there."""
    if document.problem:
        raise DocumentError(document.problem)
    seen = set()
    for _, run in groupby(document.parts, _file_key):
        parts = list(run)
        with _open_part(document, parts[0]) as (file, whole_digest):
            for part in parts:
                with _naming(document, part):
                    indexes = _indexes(part, len(file))
                for number, index in indexes.items():
                    digest = hashlib.sha256(f"{whole_digest} {number} {part.region}".encode()).hexdigest()
                    if digest not in seen:
                        seen.add(digest)
                        origin = Origin(part.path, number, part.region)
                        yield PageEntry(origin, digest, whole_digest), part, file, index


def _file_key(part: Part) -> Path | int:
    return part.content if isinstance(part.content, Path) else id(part.content)


def _indexes(part: Part, count: int) -> dict[int, int]:
    """For each page number that the part means, its index in the open file."""
    if part.number is None:
        return {index + 1: index for index in range(count)}
    if isinstance(part.content, Excerpt):
        return {part.number: 0}
    if not 1 <= part.number <= count:
        raise DocumentError(f"There is no page {part.number}: the file has {count}. Pages count from 1.")
    return {part.number: part.number - 1}


@contextmanager
def _open_part(document: Document, part: Part) -> Iterator[tuple[PageFile, str]]:
    if isinstance(part.content, np.ndarray):
        digest = hashlib.sha256(str(part.content.shape).encode())
        digest.update(part.content.data)
        yield _Decoded(part.content), digest.hexdigest()
        return
    with ExitStack() as stack:
        with _naming(document, part):
            file = stack.enter_context(opened(part.content))
            whole_digest = file_digest(part.content)
        yield file, whole_digest


@dataclass(frozen=True, eq=False)
class _Decoded:
    """Pixels that came as an array, in the guise of a file of one page."""

    array: Array

    def __len__(self) -> int:
        return 1

    def pixels(self, index: int) -> Array:
        return self.array

    def close(self) -> None:
        pass


@contextmanager
def _naming(document: Document, part: Part, page: int | None = None) -> Iterator[None]:
    """Say in an error which row, file and page it is about, where the document's path does not."""
    try:
        yield
    except DocumentError as error:
        places = [part.row, part.path != document.path and part.path, page and f"page {page}"]
        if not any(places):
            raise
        raise DocumentError(f"{', '.join(place for place in places if place)}: {error}") from error
