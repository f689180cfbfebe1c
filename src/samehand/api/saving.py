"""Files that the verbs write: whole or not at all, and with users' text kept as text."""

import codecs
import csv
import io
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from samehand.api.results import cell, columns_of
from samehand.errors import SamehandError
from samehand.gallery.database import is_gallery
from samehand.pages.formats import HEAD_BYTES, format_of

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a bad place for output before the long work, not after it."""
    path = Path(path)
    if path.is_dir():
        raise SamehandError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise SamehandError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SamehandError(f"{path} cannot be written. Check your rights to it, or choose another place.")
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            if format_of(file.read(HEAD_BYTES)) or is_gallery(path):
                raise SamehandError(f"{path} is a gallery or a scan, and is not replaced. Name another file.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file, readable by its owner alone, that takes the place of `path` once it is complete."""
    check_writable(path)
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # A pipe or a device.
            with path.open("wb") as stream:
                yield stream
            return
        path = path.resolve()
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".samehand-", delete=False) as file:
            try:
                yield file
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise SamehandError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    columns = columns_of(rows)
    table = b"".join(csv_lines(columns, ([row.get(column) for column in columns] for row in rows)))
    # Excel reads UTF-8 only after a BOM, which other programs trip on; so it is there only when needed.
    return table if table.isascii() else codecs.BOM_UTF8 + table


def csv_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    line = io.StringIO()
    writer = csv.writer(line)
    for cells in (row for table in ([columns], rows) for row in table):
        writer.writerow(map(_spreadsheet_cell, cells))
        yield line.getvalue().encode("utf-8", "backslashreplace")
        line.seek(0)
        line.truncate()


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    text = cell(value)
    return (
        f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
    )


def write_csv(path: str | os.PathLike[str], rows: Sequence[Mapping[str, Any]]) -> None:
    with replacing(path) as file:
        file.write(csv_bytes(rows))
