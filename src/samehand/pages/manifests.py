"""A CSV manifest to documents. A faulty row spoils its own document only."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from samehand.errors import DocumentError, SamehandError
from samehand.pages.document import Document, Part, shown
from samehand.pages.page import Region, as_region
from samehand.pages.tables import Row, read_table, read_text
from samehand.pages.writers import similar_writers, writer_name

COLUMNS = ("path", "writer", "document", "page", "region", "script", "style", "seconds")
_NO_VALUE = re.compile(r"#?n/?a|nan|null|none|-", re.IGNORECASE)
"""How R, pandas and people leave a number out. In a column of names, these could be names."""


def read_manifest(path: Path, note: Callable[[str], None]) -> list[Document]:
    rows = read_table(read_text(path), shown(path), "path", COLUMNS)
    if rows is None:
        raise SamehandError(
            f"{shown(path)} has no column called path. Start the manifest with a header such as: path,writer"
        )
    if not rows:
        raise SamehandError(f"{shown(path)} has no rows under its header. Add a row for each file.")
    names = {row.cells.get("writer", "") for row in rows}
    for message in sorted(set(similar_writers(names)) - set(similar_writers(map(writer_name, names)))):
        note(message)  # Outer spaces are about to be dropped, so only now can they be pointed out.
    finder = _FileFinder(path.parent)
    groups: dict[str | int, list[Document]] = {}
    rows.reverse()
    for index in range(len(rows)):
        document = _row_document(rows.pop(), finder)  # A long manifest is never held twice.
        groups.setdefault(document.name or index, []).append(document)
    return [joined(group) for group in groups.values()]


def _row_document(row: Row, finder: "_FileFinder") -> Document:
    cells = {heading: cell.strip() for heading, cell in row.cells.items()}
    cells |= {name: "" for name in ("page", "region", "seconds") if _NO_VALUE.fullmatch(cells.get(name, ""))}
    written = cells.get("path", "")
    document = Document(
        written or row.place,
        (),
        writer=writer_name(cells.get("writer")),
        name=cells.get("document") or None,
        script=cells.get("script", "").lower() or None,
        style=cells.get("style", "").lower() or None,
        columns={heading: cell for heading, cell in cells.items() if heading not in COLUMNS},
    )
    try:
        if not written:
            raise DocumentError("The path is empty. Fill it in, or delete the row.")
        file = finder.find(written)
        document = replace(document, path=shown(file))
        if row.surplus:
            raise DocumentError(
                "It has more cells than the header. Put quotes round a cell with a separator."
            )
        part = Part(shown(file), file.absolute(), _page(cells), _region(cells), row.place)
        return replace(document, parts=(part,), seconds=_seconds(cells))
    except DocumentError as error:
        return replace(document, problem=f"{row.place}: {error}")


def _page(cells: dict[str, str]) -> int | None:
    if not (text := cells.get("page")):
        return None
    whole = re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", text)
    if not whole or int(whole[1]) < 1:
        raise DocumentError(f"The page is {text!r}. Give one whole number, counting from 1.")
    return int(whole[1])


def _region(cells: dict[str, str]) -> Region | None:
    try:
        return as_region(cells.get("region") or None)
    except SamehandError as error:
        raise DocumentError(str(error)) from error


def _seconds(cells: dict[str, str]) -> float | None:
    if not (text := cells.get("seconds")):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise DocumentError(f"The seconds, {text!r}, can be read in two ways. Write them without a comma.")
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise DocumentError(f"The seconds are {text!r}. Give a number above 0, such as 56.5, or nothing.")
    return seconds


def joined(documents: list[Document]) -> Document:
    """The rows of one document as one."""
    first = documents[0]
    if len(documents) == 1:
        return first
    problem = next((document.problem for document in documents if document.problem), None)
    writers = _distinct(document.writer for document in documents)
    if len(writers) > 1 and not problem:
        row = next(document for document in documents if document.writer == writers[1]).parts[0].row
        problem = (
            f"{row}: The document {first.name!r} has two writers, {writers[0]!r} and {writers[1]!r}. "
            "Give each writer's document a name of its own."
        )
    scripts = _distinct(document.script for document in documents)
    styles = _distinct(document.style for document in documents)
    seconds = [document.seconds for document in documents if document.seconds]
    headings = _distinct(heading for document in documents for heading in document.columns)
    return replace(
        first,
        parts=tuple(part for document in documents for part in document.parts),
        writer=writers[0] if len(writers) == 1 else None,
        script=scripts[0] if len(scripts) == 1 else None,
        style=styles[0] if len(styles) == 1 else None,
        seconds=sum(seconds) if len(seconds) == len(documents) else None,
        columns={
            heading: "; ".join(_distinct(document.columns.get(heading) for document in documents))
            for heading in headings
        },
        problem=problem,
    )


def _distinct(values: Iterable[str | None]) -> list[str]:
    return [value for value in dict.fromkeys(values) if value]


class _FileFinder:
    """Finds the file that a row means, though the manifest was written on Windows or macOS."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = cache(_entries_by_loose_name)
        self._tidy = cache(_tidy)

    def find(self, written: str) -> Path:
        file = self._folder / written
        if not os.path.lexists(file):
            file = self._find_loosely(PureWindowsPath(written.strip('"')))
        return self._tidy(file.parent) / file.name

    def _find_loosely(self, written: PureWindowsPath) -> Path:
        file, names = self._folder, written.parts
        if written.drive and os.name != "nt":
            # The manifest's own folder, moved here from a Windows disk, is the only safe reading.
            here = _loose(self._folder.resolve().name)
            inside = [index + 1 for index, name in enumerate(names) if _loose(name) == here]
            if len(inside) != 1:
                raise DocumentError(
                    f"The path is on the Windows drive {written.drive}, which this machine does not have. "
                    "Write it relative to the manifest."
                )
            names = names[inside[0] :]
        elif written.anchor:
            return Path(written.as_posix())
        for name in names:
            matches = self._entries(file).get(_loose(name), [])
            file /= matches[0] if len(matches) == 1 else name
        return file


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _entries_by_loose_name(folder: Path) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        for entry in folder.iterdir():
            entries.setdefault(_loose(entry.name), []).append(entry.name)
    return entries


def _tidy(folder: Path) -> Path:
    """Without `..`, unless a link makes that another folder."""
    short = Path(os.path.normpath(folder))
    with suppress(OSError, ValueError):
        if short.samefile(folder):
            return short
    return folder
