"""Collections whose pages are slow, medium or fast: what a study needs of one, and the manifest of one."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from samehand.errors import SamehandError
from samehand.methods.choices import Choices
from samehand.pages.document import Document
from samehand.studies.study import Table, some

STYLES = ("slow", "medium", "fast")
PAGES_PER_STYLE = 2


def require_column(documents: Sequence[Document], column: str, what: str) -> None:
    """`what` names the collection, as in "The reference"."""
    if problem := next((document.problem for document in documents if document.problem), None):
        raise SamehandError(f"{what} has a faulty row. {problem}")
    lacking = [document.path for document in documents if getattr(document, column) is None]
    if len(lacking) == len(documents):
        raise SamehandError(f"{what} has no column called {column}. Give a manifest with that column.")
    if lacking:
        raise SamehandError(
            f"{what} has no {column} for {some(lacking)}. Fill in that column, or drop the rows."
        )


def require_styles(documents: Sequence[Document], what: str, wanted: Iterable[str] = STYLES) -> None:
    require_column(documents, "style", what)
    found = {document.style or "" for document in documents}
    if strange := sorted(found - set(STYLES)):
        raise SamehandError(f"{what} has the style {some(strange)}. The styles are slow, medium and fast.")
    if missing := [style for style in wanted if style not in found]:
        raise SamehandError(f"{what} has no pages of the style {' or '.join(missing)}. Add some.")


def require_six_each(documents: Sequence[Document]) -> None:
    least = PAGES_PER_STYLE * len(STYLES)
    if few := [writer for writer, own in by_writer(documents).items() if len(own) < least]:
        raise SamehandError(
            f"Two pages for each of three styles take {least} documents a writer, and there are fewer by "
            f"{some(few)}. Add pages, each in a row of its own, or drop these writers."
        )


def by_writer(documents: Iterable[Document]) -> dict[str, list[Document]]:
    """The writers in order, each with their documents in the manifest's order."""
    own = defaultdict(list)
    for document in documents:
        own[document.writer or ""].append(document)
    return dict(sorted(own.items()))


def manifest(styled: Iterable[tuple[Document, str]], folder: Path) -> Table:
    """The documents under their styles, as a manifest to be kept in the folder."""
    rows: list[dict[str, Any]] = []
    for document, style in styled:
        for part in document.parts:
            own = {
                "path": _relative(
                    Path(part.content if isinstance(part.content, Path) else part.path), folder
                ),
                "writer": document.writer,
                "style": style,
                "document": document.name or (document.path if len(document.parts) > 1 else None),
                "page": part.number,
                "region": part.region and " ".join(map(str, part.region)),
                "script": document.script,
                "seconds": document.seconds and document.seconds / len(document.parts),
            }
            rows.append(
                {key: value for key, value in own.items() if value is not None} | dict(document.columns)
            )
    return Table("manifest", "The chosen pages", rows, in_summary=False)


def kept_note(kept: int, writers: int) -> str:
    if kept < 2:
        return f"{kept} of {writers} writers are kept, which is too few for the variability study."
    return f"{kept} of {writers} writers are kept. Give manifest.csv to the variability study."


def _relative(file: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return str(file.resolve())


def fraction(choices: Choices, key: str, least: float, most: float, default: float) -> float:
    with suppress(ValueError):
        if least <= (number := float(choices.given.get(key, default))) <= most:
            return number
    raise SamehandError(
        f"The option {key} must be a number from {least} to {most}, not {choices.given[key]}."
    )
