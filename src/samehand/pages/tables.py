"""Tables as spreadsheets save them."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from samehand.errors import SamehandError
from samehand.pages.document import shown
from samehand.pages.formats import WORKBOOK_SUFFIXES
from samehand.pages.limits import MAX_TABLE_BYTES

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 100
"""Lines of title and notes that may stand above the header."""
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e]")
"""Marks that come along with pasted text. Joiners are not among them: they are part of some names."""


@dataclass(frozen=True)
class Row:
    place: str
    """The file, and the row's number as a spreadsheet shows it."""
    cells: dict[str, str]
    """By heading. Text is kept as it is: `007` is not `7`."""
    surplus: bool
    """Whether it runs on past the header, so that its cells may be in the wrong columns."""


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise SamehandError(f"{shown(path)}: there is no such file. Check the name and the folder.")
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise SamehandError(f"{shown(path)} is over the limit of {MAX_TABLE_BYTES >> 20} MiB. Split it.")
        content = path.read_bytes()
    except OSError as error:
        raise SamehandError(f"{shown(path)} cannot be read: {error.strerror}.") from error
    return as_text(content, shown(path))


def as_text(content: bytes, name: str) -> str:
    if Path(name).suffix.lower() in WORKBOOK_SUFFIXES or content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise SamehandError(f'{name} is a workbook. Save its sheet as "CSV UTF-8", and give that file.')
    try:
        return _INVISIBLE.sub("", content.decode(json.detect_encoding(content))).removesuffix("\x1a")
    except UnicodeDecodeError as error:
        raise SamehandError(
            f"{name}, row {len(content[: error.start + 1].splitlines())}: the text is not UTF-8 or UTF-16, "
            'and the letters of another encoding would be a guess. Save it as "CSV UTF-8".'
        ) from error


def read_table(text: str, name: str, key: str, known: tuple[str, ...] = ()) -> list[Row] | None:
    """The rows under the header that has the column `key`, or None if there is no such header.

    Headings among `key` and `known` are put in lower case, and others are kept as written.
    """
    found = _find_header(text, key)
    if found is None:
        return None
    line, separator = found
    lines = islice(io.StringIO(text, newline=""), line, None)
    # Strict, or one stray quote would swallow every later row without a word.
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, number = [], line
    try:
        headings = [cell.strip() for cell in next(records)]
        number += 1
        folded = [cell.lower() if cell.lower() in (key, *known) else cell for cell in headings]
        if twice := [heading for heading, count in Counter(folded).items() if heading and count > 1]:
            raise SamehandError(f"{name}, row {number}: two columns are called {twice[0]!r}. Rename one.")
        for record in records:
            number += 1
            filled = [cell.strip() for cell in record]
            if any(filled) and filled != headings:
                cells = {heading: cell for heading, cell in zip(folded, record, strict=False) if heading}
                rows.append(Row(f"{name}, row {number}", cells, any(filled[len(headings) :])))
    except csv.Error as error:
        raise SamehandError(
            f"{name}, row {number + 1}: the row cannot be read ({error}). Look for a stray quotation mark."
        ) from error
    return rows


def _find_header(text: str, key: str) -> tuple[int, str] | None:
    """The header's line, from 0, and the separator that splits it into the most columns."""
    for line, content in enumerate(islice(io.StringIO(text, newline=""), _HEADER_WITHIN)):
        widths = {}
        for separator in _SEPARATORS:
            cells = next(csv.reader([content[:65536]], delimiter=separator, skipinitialspace=True))
            if key in (cell.strip().lower() for cell in cells):
                widths[separator] = len(cells)
        if widths:
            # A lone column has no separator, so a comma in it belongs to the name.
            return line, max(widths, key=widths.__getitem__) if max(widths.values()) > 1 else "\t"
    return None
