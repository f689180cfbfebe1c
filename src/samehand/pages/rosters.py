"""Split a class's scripts, scanned as one long file, against a list of its students."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from samehand.errors import DocumentError, SamehandError
from samehand.pages.document import Document, NamedBytes, shown
from samehand.pages.reading import single_pages
from samehand.pages.tables import as_text, read_table, read_text
from samehand.pages.writers import writer_name

Roster: TypeAlias = str | os.PathLike[str] | NamedBytes | Sequence[str]
"""Names in the order of the scripts: a CSV with a `writer` column, a file with one a line, or a list."""


def split_documents(documents: list[Document], every: int, roster: Roster | None) -> list[Document]:
    """Any count that does not fit is refused: a missing sheet would put later scripts to wrong names."""
    if every < 1:
        raise SamehandError(f"A file cannot be split every {every} pages. Give 1 or more.")
    scripts = []
    for document in documents:
        try:
            scripts += _split(document, every)
        except DocumentError as error:
            if roster is not None:
                raise SamehandError(f"{document.path}: {error}") from error
            scripts.append(replace(document, problem=str(error)))
    if roster is None:
        return scripts
    students = read_roster(roster)
    if len(students) != len(scripts):
        raise SamehandError(
            f"There are {len(scripts)} scripts of {every} pages, but the roster has {len(students)} names. "
            "List exactly the students who handed in, in the order of the scan: one name a line, "
            "or in a column called writer."
        )
    return [
        replace(script, writer=writer, columns={**script.columns, **columns})
        for script, (writer, columns) in zip(scripts, students, strict=True)
    ]


def _split(document: Document, every: int) -> list[Document]:
    parts = single_pages(document)
    if len(parts) % every:
        raise DocumentError(
            f"The file has {len(parts)} pages, which is no multiple of {every}. Look for a missing or an "
            "extra page, or say which pages are whose in a manifest with the columns path, page and document."
        )
    return [
        replace(document, parts=tuple(parts[start : start + every])) for start in range(0, len(parts), every)
    ]


def read_roster(roster: Roster) -> list[tuple[str, dict[str, str]]]:
    """Each student's name and other columns."""
    if isinstance(roster, NamedBytes):
        name, text = roster.name, as_text(roster.content, roster.name)
    elif isinstance(roster, str | os.PathLike):
        name, text = shown(roster), read_text(Path(roster))
    else:
        return [(writer, {}) for entry in roster if (writer := writer_name(str(entry)))]
    rows = read_table(text, name, "writer")
    if rows is None:
        return read_roster([line.strip(' \t,;"') for line in text.splitlines()])
    students = []
    for row in rows:
        columns = {heading: cell.strip() for heading, cell in row.cells.items()}
        writer = writer_name(columns.pop("writer", None))
        if writer is None or row.surplus:
            raise SamehandError(
                f"{row.place}: the writer is missing, or the row has too many cells. Mend it."
            )
        students.append((writer, columns))
    return students
