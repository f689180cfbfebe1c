"""What a user gives (files, folders, manifests, bytes, images, arrays) to documents."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from samehand.errors import DocumentError, SamehandError
from samehand.pages.document import Document, NamedBytes, Part, Source, shown
from samehand.pages.files import decoder_errors
from samehand.pages.folders import search_folder
from samehand.pages.formats import FORMAT_NAMES, MANIFEST_SUFFIXES, WORKBOOK_SUFFIXES
from samehand.pages.manifests import joined, read_manifest
from samehand.pages.page import as_region
from samehand.pages.pixels import from_array, from_image
from samehand.pages.reading import single_pages
from samehand.pages.rosters import Roster, split_documents
from samehand.pages.writers import similar_writers, writer_name


def find_documents(
    sources: Source | Iterable[Source],
    *,
    writer: str | None = None,
    writer_from_name: bool = False,
    per_page: bool = False,
    region: str | Sequence[float] | None = None,
    folder_as_document: bool = False,
    split_every: int | None = None,
    roster: Roster | None = None,
    note: Callable[[str], None] = lambda message: None,
) -> list[Document]:
    """The documents in one source or many, in order. No file is decoded.

    The writer is the first of: the manifest's or roster's, `writer`, the file's name if `writer_from_name`,
    and the first folder level below the source. `region` applies where a manifest gives none. `note` is
    told what the user should know, such as files that were passed over.

    A bad file, row or source becomes a document that raises its own `DocumentError` when it is read.
    `SamehandError` is raised for a wrong call, and for a lone folder or manifest with nothing to read.
    """
    if roster is not None and split_every is None:
        raise SamehandError("A roster needs the number of pages in each script. Say where to split the file.")
    chosen_region, writer = as_region(region), writer_name(writer)
    if not (listed := each_source(sources)):
        raise SamehandError("No pages were given. Give an image, a PDF, a folder or a manifest.")
    documents = []
    for position, source in enumerate(listed, 1):
        try:
            found = _documents_in(source, position, folder_as_document, note)
        except SamehandError as error:
            if len(listed) == 1:
                raise
            documents.append(Document(_label(source, position), (), problem=str(error)))
            continue
        for document, folder_name in found:
            file_name = Path(document.path).stem if writer_from_name else None
            inferred = writer or writer_name(file_name) or writer_name(folder_name)
            if chosen_region:
                parts = tuple(replace(part, region=part.region or chosen_region) for part in document.parts)
                document = replace(document, parts=parts)
            documents.append(
                replace(document, writer=inferred) if inferred and not document.writer else document
            )
    if split_every is not None:
        documents = split_documents(documents, split_every, roster)
    if per_page:
        documents = [page for document in documents for page in _pages_apart(document)]
    for message in similar_writers(document.writer for document in documents):
        note(message)
    return documents


def each_source(sources: Any) -> list[Any]:
    """One source or many, as a list."""
    is_stack = isinstance(sources, np.ndarray) and sources.ndim == 4
    is_one = isinstance(sources, str | bytes | bytearray | memoryview | np.ndarray) or hasattr(
        sources, "read"
    )
    return list(sources) if is_stack or (isinstance(sources, Iterable) and not is_one) else [sources]


def _label(source: Any, position: int) -> str:
    if isinstance(source, str | os.PathLike):
        return shown(source)
    name = source.name if isinstance(source, NamedBytes) else getattr(source, "filename", None)
    kind = (
        "image" if isinstance(source, Image.Image) else "array" if isinstance(source, np.ndarray) else "bytes"
    )
    return shown(name) if name else f"<{kind} {position}>"


def _documents_in(
    source: Any, position: int, folder_as_document: bool, note: Callable[[str], None]
) -> list[tuple[Document, str | None]]:
    """Each with the name of its first folder level below the source."""
    if isinstance(source, Document):
        return [(source, None)]
    if not isinstance(source, str | os.PathLike):
        return [(_in_memory(source, _label(source, position)), None)]
    if not os.fspath(source):  # `Path` would take it for the current folder.
        raise SamehandError("A source's name is empty. Give an image, a PDF, a folder or a manifest.")
    path = Path(source)
    if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
        found = _in_folder(path, note)
        if folder_as_document:
            return [(replace(joined([document for document, _ in found]), path=shown(path)), None)]
        return found
    if path.suffix.lower() in MANIFEST_SUFFIXES | WORKBOOK_SUFFIXES:
        return [(document, None) for document in read_manifest(path, note)]
    return [(_file_document(path), None)]


def _file_document(path: Path) -> Document:
    return Document(shown(path), (Part(shown(path), path.absolute()),))


def _in_folder(root: Path, note: Callable[[str], None]) -> list[tuple[Document, str | None]]:
    contents = search_folder(root)
    found: list[tuple[Document, str | None]] = []
    for file in contents.files:
        below = file.parts[len(root.parts) :]
        found.append((_file_document(file), shown(below[0]) if len(below) > 1 else None))
    for folder, cause in contents.unreadable.items():
        problem = f"The folder {shown(folder)} cannot be listed: {cause}. Check its permissions."
        found.append((Document(shown(folder), (), problem=problem), None))
    if not found:
        raise SamehandError(f"The folder {shown(root)} holds no pages. Put {FORMAT_NAMES} files in it.")
    if others := contents.others:
        more = f" and {len(others) - 3} more" if len(others) > 3 else ""
        note(f"Passed over, as neither image nor PDF: {', '.join(map(shown, others[:3]))}{more}.")
    return found


def _in_memory(source: Any, label: str) -> Document:
    if isinstance(source, NamedBytes):
        source = source.content
    elif hasattr(source, "read"):
        source = source.read()
    if isinstance(source, bytes | bytearray | memoryview):
        return Document(label, (Part(label, bytes(source)),))
    if not isinstance(source, Image.Image | np.ndarray):
        raise SamehandError(
            f"This {type(source).__name__} holds no pages. Give a path, bytes, a PIL image or an array."
        )
    try:
        with decoder_errors():
            pixels = from_image(source) if isinstance(source, Image.Image) else from_array(source)
    except DocumentError as error:
        return Document(label, (), problem=str(error))
    return Document(label, (Part(label, pixels),))


def _pages_apart(document: Document) -> list[Document]:
    if document.problem:
        return [document]
    pages = []
    for part in document.parts:  # One at a time, so that a bad file fails alone.
        alone = replace(document, path=part.path, parts=(part,))
        try:
            singles = single_pages(alone)
        except DocumentError:
            singles = [part]
        pages += [replace(alone, parts=(single,)) for single in singles]
    return pages if len(pages) == 1 else [replace(page, seconds=None) for page in pages]
