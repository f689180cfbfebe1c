"""From ink to writing."""

from samehand.cleaning import specks
from samehand.cleaning.drawings import dashes, long_lines, stamps
from samehand.cleaning.marks import DOODLE, STRUCK_OUT, classify_marks
from samehand.cleaning.orientation import Orientation, find_orientation, letter_size
from samehand.cleaning.printed import printed
from samehand.cleaning.rule_erasing import crumbs
from samehand.cleaning.rules import erase_rules
from samehand.cleaning.second_hand import second_hands
from samehand.cleaning.skew import askew, line_strengths, nearest_skew
from samehand.cleaning.sorting import Sorting
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.ink.ink import Ink
from samehand.ink.measures import width_of_runs
from samehand.ink.runs import Runs

CLEANING_VERSION = 2
"""Raised whenever `clean` would make other writing of the same ink."""
STROKES_IN_A_WORD = 12
"""The height of all the strokes of an average word, end to end, in stroke spacings."""
BLANK = "The page is blank. Check that the written side was scanned."
PRINT_ALONE = "The page holds print but no handwriting. Give a page that was written by hand."
NO_WRITING = "The page has marks on it but no handwriting. Check that the written side was scanned."
OTHER_SIDE = (
    "The page is blank: its faint writing shows through from the other side. Scan that side or, if this is "
    "the written one, scan it darker."
)
MAYBE_OTHER_SIDE = (
    "The writing is very faint, and may only show through from the other side. Check that the written side "
    "was scanned."
)
UNSURE = (
    "It is not certain which way up the page is. If it is sideways or upside down, turn it and try again."
)


def clean(ink: Ink, turns: int | None = None) -> Writing:
    """The writer's own hand, upright. Raises `NoHandwritingError` if the page has none.

    `turns` is the quarter turns anticlockwise that make the ink upright, if a person has said.
    """
    page = level_marks(ink)
    orientation = Orientation(turns or 0, sure=True)
    if turns is None:
        orientation = find_orientation(page, faint=ink.is_faint)
        if orientation.mirrored:
            raise NoHandwritingError(OTHER_SIDE)
    if turns := orientation.turns % 4:
        page.turn(90 * turns)
    pen, spacing, marks = page.pen, page.spacing, len(page.parts.runs)
    page.drop("print", printed(page.mask, page.parts))
    printed_words = _words(marks - len(page.parts.runs), spacing)
    _require_marks(page, PRINT_ALONE)
    # With the print gone, punch holes and binder rings may be most of what is left to measure.
    page.drop("borders", specks.borders(page.parts, min(page.pen, 2 * pen), min(page.spacing, 2 * spacing)))
    nothing_left = PRINT_ALONE if printed_words else NO_WRITING
    _require_marks(page, nothing_left)
    drop_drawings(page)
    _require_marks(page, nothing_left)

    notes = [MAYBE_OTHER_SIDE] if orientation.maybe_mirrored else [] if orientation.sure else [UNSURE]
    if ink.negative:
        notes.append("The page was read as light writing on a dark ground.")
    if turns or abs(page.turned) >= 10:
        way = "anticlockwise" if page.turned > 0 else "clockwise"
        notes.append(f"The page was turned {abs(page.turned):.0f} degrees {way} to make it upright.")
    for other in list(second_hands(page, ink)):
        page.cut("second hand", other.runs)
        notes.append(f"Marks in {other.colour} ink were set aside as another person's, such as a marker's.")

    kinds = classify_marks(page.parts, page.pen, page.spacing)
    page.drop("drawings", kinds == DOODLE)
    page.drop("struck-out", kinds[kinds != DOODLE] == STRUCK_OUT)
    _require_marks(page, nothing_left)
    page.drop("noise", specks.stray(page.parts, page.spacing))
    _require_marks(page, nothing_left)
    words = round(_words(len(page.parts.runs), page.spacing))
    if not words:
        raise NoHandwritingError(nothing_left)
    if words < min(0.2 * printed_words, max(4, 0.01 * printed_words)):
        raise NoHandwritingError(PRINT_ALONE)  # Page numbers, symbols and a few letters that were missed.
    writing = Writing(
        page.mask,
        ink,
        tuple(notes),
        orientation.sure and not orientation.maybe_mirrored,
        words,
        page.turned,
        page.from_ink,
        tuple(page.set_aside),
        page.ruled,
    )
    vars(writing)["runs"] = page.parts.runs  # They are known, and need not be found again.
    return writing


def level_marks(ink: Ink) -> Sorting:
    """The firm marks of a page, without its rules, turned so that their lines run along rows or columns."""
    sampled = Runs.of(ink.mask, row_step=3 + 2 * (min(ink.mask.shape) // 1500))
    if len(sampled) < 4:
        raise NoHandwritingError(BLANK)
    pen = width_of_runs(sampled, ink.mask)
    strengths = line_strengths(sampled, 5 * pen)
    unruled = erase_rules(ink.mask, pen, nearest_skew(strengths))
    page = Sorting(ink.mask.copy() if unruled is None else unruled, ruled=unruled is not None)
    if unruled is not None:
        page.drop("rules", crumbs(page.parts, ink.mask, pen))
    if (pictures := specks.texture(page.parts)).any():
        page.drop("drawings", pictures)
        _require_marks(page, NO_WRITING)
        pen = page.pen
    page.drop("noise", specks.faint(page.parts, ink, pen))
    _require_marks(page, BLANK)
    if unruled is not None or pictures.any():
        # Rules and pictures have their own direction, and it is the writing's that counts.
        strengths = line_strengths(page.parts.runs[::5], 5 * pen)
    if skew := askew(strengths):
        page.turn(-skew)
        _require_marks(page, BLANK)
    return page


def drop_drawings(page: Sorting) -> None:
    pen, spacing = page.pen, page.spacing
    word_height = max(letter_size(page.parts, pen), 1.5 * spacing)
    page.drop("drawings", stamps(page.parts, word_height) | dashes(page.parts, pen, spacing))
    page.cut("drawings", long_lines(page.parts, pen, spacing))


def _words(runs: int, spacing: float) -> float:
    return runs / spacing / STROKES_IN_A_WORD


def _require_marks(page: Sorting, otherwise: str) -> None:
    if not len(page.parts):
        raise NoHandwritingError(otherwise)
