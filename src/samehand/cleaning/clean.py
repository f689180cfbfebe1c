"""From ink to writing."""

import cv2

from samehand.cleaning import specks
from samehand.cleaning.drawings import long_lines, stamps
from samehand.cleaning.orientation import letter_size
from samehand.cleaning.printed import printed
from samehand.cleaning.rules import erase_rules
from samehand.cleaning.skew import line_strengths, strongest_direction
from samehand.cleaning.sorting import Sorting
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.ink.ink import Ink
from samehand.ink.measures import width_of_runs
from samehand.ink.runs import Runs

CLEANING_VERSION = 1
"""Raised whenever `clean` would make other writing of the same ink."""
BLANK = "The page is blank. Check that the written side was scanned."
PRINT_ALONE = "The page holds print but no handwriting. Give a page that was written by hand."
NO_WRITING = "The page has marks on it but no handwriting. Check that the written side was scanned."


def clean(ink: Ink) -> Writing:
    """The writer's own hand, upright. Raises `NoHandwritingError` if the page has none."""
    page = level_marks(ink)
    page.drop("print", printed(page.parts))
    _require_marks(page, PRINT_ALONE)
    drop_drawings(page)
    _require_marks(page, NO_WRITING)
    spacing = page.spacing(page.pen())
    page.drop("noise", specks.stray(page.parts, spacing))
    _require_marks(page, NO_WRITING)
    words = round(len(page.parts.runs) / spacing / 12)
    return Writing(page.mask, ink, (), True, words, page.turned, page.from_ink, tuple(page.set_aside))


def level_marks(ink: Ink) -> Sorting:
    """The firm marks of a page, without its rules, turned so that their lines run along rows or columns."""
    sampled = Runs.of(ink.mask[::3])
    if len(sampled) < 4:
        raise NoHandwritingError(BLANK)
    sampled = Runs(ink.mask.shape, sampled.row * 3, sampled.start, sampled.stop)
    pen = width_of_runs(sampled, ink.mask)
    skew = (strongest_direction(line_strengths(sampled, 5 * pen)) + 45) % 90 - 45
    page = Sorting(erase_rules(ink.mask, pen, skew))
    if rules := Runs.of(cv2.subtract(ink.mask, page.mask)):
        page.set_aside.append(("rules", rules))
    page.drop("noise", specks.faint(page.parts, ink, pen))
    _require_marks(page, BLANK)
    return page


def drop_drawings(page: Sorting) -> None:
    pen = page.pen()
    spacing = page.spacing(pen)
    page.drop("drawings", stamps(page.parts, max(letter_size(page.parts, pen), 1.5 * spacing)))
    page.cut("drawings", long_lines(page.parts, pen, spacing))
    page.drop("borders", specks.borders(page.parts, pen, spacing))


def _require_marks(page: Sorting, otherwise: str) -> None:
    if not len(page.parts):
        raise NoHandwritingError(otherwise)
