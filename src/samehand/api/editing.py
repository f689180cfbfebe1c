"""A person's corrections to how a page was read: a crop, a turn, and words left out or put back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import cv2
import numpy as np

from samehand.api.describing import Recipe, describe_document, or_failure
from samehand.api.results import Failure
from samehand.arrays import Array
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.gallery.records import DescribedDocument
from samehand.ink.extract import extract_ink
from samehand.ink.ink import Ink
from samehand.ink.runs import Runs
from samehand.layout.pieces import Piece, members
from samehand.pages.document import Document
from samehand.pages.page import Origin, Page, Region
from samehand.pages.reading import single_pages

Point: TypeAlias = tuple[int, int]
LEFT_OUT = "left out by hand"
_NEVER_WORDS = ("rules", "borders")
_LEAST_STROKES = 2
"""The length of line, in stroke spacings, below which a mark is a speck."""
_ALL_LEFT_OUT = "Every word of the page was left out. Put some back."


@dataclass(frozen=True)
class Edits:
    """Places are in pixels of the whole page as it was given, so they outlast a new crop or turn."""

    region: Region | None = None
    turns: int | None = None
    """Quarter turns anticlockwise that make the page upright. None leaves that to samehand."""
    left_out: tuple[Point, ...] = ()
    """A point on each word that is not to be used."""
    put_back: tuple[Point, ...] = ()
    """A point on each mark that cleaning set aside wrongly."""

    def __bool__(self) -> bool:
        return self != Edits()

    def record(self) -> list[str]:
        """Each edit as a sentence, exact enough to make it again."""
        said = []
        if self.region:
            said.append("Cropped to left {}, top {}, right {}, bottom {}.".format(*self.region))
        if self.turns is not None:
            angle = ("as scanned", "90° anticlockwise", "180°", "90° clockwise")[self.turns % 4]
            said.append(f"Turned {angle}." if self.turns % 4 else "Kept the way up that it was scanned.")
        for what, points in (("Left out", self.left_out), ("Put back", self.put_back)):
            if points:
                words = "1 word" if len(points) == 1 else f"{len(points)} words"
                said.append(f"{what} {words}, at {', '.join(f'({x}, {y})' for x, y in points)}.")
        return said


@dataclass(frozen=True, eq=False)
class Mark:
    """A word, or something of a word's size that cleaning set aside."""

    piece: Piece
    reason: str | None
    """Why cleaning set it aside. None if it was kept."""
    toggles: tuple[Point, ...] = ()
    """Those of the edits' points that fall on it."""

    @property
    def used(self) -> bool:
        return (self.reason is None) != bool(self.toggles)


@dataclass(frozen=True, eq=False)
class EditedDocument:
    document: Document
    edits: Mapping[tuple[str, int], Edits] = field(default_factory=dict)
    """Under a file's name and a page's number."""

    def cropped(self) -> Document:
        """The document with a part for each page, and each crop as that part's region."""
        parts = [
            replace(part, region=self.edits.get((part.path, part.number or 1), Edits()).region or part.region)
            for part in single_pages(self.document)
        ]
        return replace(self.document, parts=tuple(parts))


def from_whole_page(writing: Writing) -> Array:
    """The homography from the uncropped page's pixels to the writing's mask."""
    left, top = (writing.ink.region or (0, 0))[:2]
    return writing.from_page @ np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])


def moved(points: Array | Sequence[Point], homography: Array) -> Array:
    return cv2.perspectiveTransform(np.array(points, float).reshape(-1, 1, 2), homography).reshape(-1, 2)


def marks_of(writing: Writing, edits: Edits) -> list[Mark]:
    """All that can be left out or put back. Each word comes with its dots and commas."""
    marks = [Mark(piece, None) for piece in _words(writing)]
    marks += [
        Mark(piece, reason)
        for reason, mask in writing.removed.items()
        if reason not in _NEVER_WORDS
        for piece in _clumps(mask, writing.spacing)
        if len(piece.rows) > _LEAST_STROKES * writing.spacing * writing.stroke_width
    ]
    points = [(point, True) for point in edits.left_out] + [(point, False) for point in edits.put_back]
    boxes = np.array([mark.piece.box for mark in marks])
    for point, was_kept in points:
        x, y = moved([point], from_whole_page(writing))[0]
        around = np.flatnonzero(((boxes[:, :2] - 2 <= (x, y)) & (boxes[:, 2:] + 2 >= (x, y))).all(axis=1))
        distances = {
            index: np.hypot(marks[index].piece.columns - x, marks[index].piece.rows - y).min()
            for index in around.tolist()
            if (marks[index].reason is None) == was_kept
        }
        if distances:
            nearest = min(distances, key=distances.__getitem__)
            marks[nearest] = replace(marks[nearest], toggles=(*marks[nearest].toggles, point))
    return marks


def _words(writing: Writing) -> Iterator[Piece]:
    from samehand.features.parts import parts_of  # It loads Numba, which an unedited page does not need.

    words = parts_of(writing).layout.words
    rows, columns = np.nonzero(writing.mask)
    owners = np.full(writing.mask.shape, -1, np.int32)
    reach = round(writing.spacing)
    for number, word in enumerate(words):
        left, top, right, bottom = word.box
        owners[max(top - reach, 0) : bottom + reach, max(left - reach, 0) : right + reach] = number
    for number, word in enumerate(words):
        owners[word.rows, word.columns] = number
    return (Piece(rows[own], columns[own]) for own in members(owners[rows, columns]))


def _clumps(mask: Array, spacing: float) -> Iterator[Piece]:
    """Marks that stand as close together as the letters of a word."""
    gap = np.ones((max(round(spacing / 3), 1), max(round(spacing), 1)), np.uint8)
    labels = cv2.connectedComponents(cv2.dilate(mask, gap))[1]
    rows, columns = np.nonzero(mask)
    return (Piece(rows[own], columns[own]) for own in members(labels[rows, columns]))


def cleaned(page: Page, edits: Edits) -> Writing:
    """A page that is cropped already, turned as the edits say, with no word left out or put back yet."""
    return clean(extract_ink(page), turns=edits.turns)


def with_marks_toggled(writing: Writing, edits: Edits) -> Writing:
    if not (edits.left_out or edits.put_back):
        return writing
    mask, layers = writing.mask.copy(), writing.removed
    for mark in marks_of(writing, edits):
        if mark.toggles:
            layer = layers.setdefault(mark.reason or LEFT_OUT, np.zeros_like(mask))
            places = mark.piece.rows, mark.piece.columns
            mask[places], layer[places] = (255, 0) if mark.used else (0, 255)
    if not mask.any():
        raise NoHandwritingError(_ALL_LEFT_OUT)
    set_aside = tuple((reason, Runs.of(layer)) for reason, layer in layers.items() if layer.any())
    return replace(writing, mask=mask, set_aside=set_aside, ruled=False)


def describe_edited(edited: EditedDocument) -> DescribedDocument | Failure:
    """By the default model. Run it in a worker: it decodes the files."""
    return or_failure(partial(_describe, edited), edited.document)


def _describe(edited: EditedDocument, document: Document) -> DescribedDocument:
    def writing_of(ink: Ink, origin: Origin) -> Writing:
        edits = edited.edits.get((origin.path, origin.number), Edits())
        return with_marks_toggled(clean(ink, turns=edits.turns), edits)

    return describe_document(Recipe(), edited.cropped() if edited.edits else document, writing_of)
