"""A page's lines, words and characters, with their skew, slant and zones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.arrays import Array, Mask
from samehand.errors import TooLittleWritingError
from samehand.layout.characters import cut_characters, hangs_from_headline
from samehand.layout.letters import find_letters
from samehand.layout.lines import line_labels
from samehand.layout.pieces import Box, Piece, members, weighted_median
from samehand.layout.slant import slant
from samehand.layout.words import LevelLine, word_gap, word_labels
from samehand.layout.zones import Margins, Zones, find_margins, find_zones, line_slope, upright_columns

_FRAME = 0.18
"""In text heights."""


@dataclass(frozen=True, eq=False)
class Word(Piece):
    components: Array
    """For each pixel, its connected component."""
    slant: float
    """Degrees from the perpendicular to the line; positive leans to the right."""
    zones: Zones


@dataclass(frozen=True, eq=False)
class Line(Piece):
    words: tuple[Word, ...]
    skew: float
    """Degrees; positive rises to the right. A line too short to tell takes the page's median."""

    @cached_property
    def height(self) -> float:
        """From ascenders to descenders, across the line, without the furthest 2% of the ink on each side."""
        levelled = (self.rows + np.tan(np.radians(self.skew)) * self.columns).astype(np.int32)
        running = np.cumsum(np.bincount(levelled - levelled.min()))
        return float(np.ptp(np.searchsorted(running, running[-1] * np.array([0.02, 0.98]))) + 1)


@dataclass(frozen=True, eq=False)
class Layout:
    shape: tuple[int, ...]
    lines: tuple[Line, ...]
    """From the top."""
    margins: Margins
    text_height: float
    """Pixels; see `Letters.text_height`."""
    slant: float
    """Degrees from the page's vertical, of the longest lines taken whole."""
    has_headline: bool
    set_aside: Piece
    """Dots, commas, noise and stray marks, in no order."""

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @cached_property
    def body_height(self) -> float:
        words = self.words
        heights = np.array([word.zones.body_height for word in words])
        return weighted_median(heights, np.array([word.box[2] - word.box[0] for word in words]))

    def frame(self, word: Word) -> Box:
        """The word's box with some paper around it, as one would cut it out."""
        reach = round(_FRAME * self.text_height)
        left, top, right, bottom = word.box
        height, width = self.shape
        return (
            max(0, left - reach),
            max(0, top - reach),
            min(width, right + reach),
            min(height, bottom + reach),
        )

    @cached_property
    def characters_by_line(self) -> list[list[Piece]]:
        return [
            [
                character
                for word in line.words
                for character in cut_characters(
                    word, word.components, self.slant, self.body_height, self.has_headline
                )
            ]
            for line in self.lines
        ]

    @property
    def characters(self) -> list[Piece]:
        """In reading order."""
        return [character for line in self.characters_by_line for character in line]

    @cached_property
    def line_map(self) -> Array:
        """For each pixel of the page its line, counted from 1, and 0 off the lines' ink."""
        image = np.zeros(self.shape, np.uint8 if len(self.lines) < 256 else np.uint16)
        for number, line in enumerate(self.lines, 1):
            image[line.rows, line.columns] = number
        return image

    @cached_property
    def mask(self) -> Mask:
        """The ink of the lines."""
        return (self.line_map > 0).view(np.uint8) * np.uint8(255)


def find_layout(mask: Mask) -> Layout:
    letters = find_letters(mask)
    ink, height = letters.ink, letters.text_height
    labels = line_labels(letters) if len(ink.rows) else np.zeros(0, np.int32)
    groups = members(labels)
    if not groups:
        raise TooLittleWritingError("No line of writing was found. Give a page with at least one full line.")
    pieces = [ink[own] for own in groups]
    measured = [line_slope(piece, height) for piece in pieces]
    usual = float(np.median([slope for slope in measured if slope is not None] or [0]))
    slopes = [usual if slope is None else slope for slope in measured]
    longest = sorted(pieces, key=lambda piece: len(piece.rows))[-5:]
    page_slant = float(np.median([slant(piece, height) for piece in longest]))

    grids = [
        LevelLine.of(
            piece.rows + slope * piece.columns,
            upright_columns(piece, page_slant),
            letters.components[own],
            height,
        )
        for piece, slope, own in zip(pieces, slopes, groups, strict=True)
    ]
    words = _words(grids, headline=False)
    headline = hangs_from_headline(
        [piece[own] for piece, line in zip(pieces, words, strict=True) for own in line]
    )
    if headline:
        words = _words(grids, headline=True)
    lines = tuple(
        Line(
            piece.rows,
            piece.columns,
            tuple(_word(piece[own], grid.components[own], slope, height) for own in line),
            float(np.degrees(np.arctan(slope))),
        )
        for piece, slope, grid, line in zip(pieces, slopes, grids, words, strict=True)
    )
    stray = ink[labels < 0]
    set_aside = Piece(np.r_[letters.dots.rows, stray.rows], np.r_[letters.dots.columns, stray.columns])
    return Layout(
        mask.shape, lines, find_margins(pieces, mask.shape), height, page_slant, headline, set_aside
    )


def _words(grids: list[LevelLine], *, headline: bool) -> list[list[Array]]:
    """For each line and each of its words, the indices of the word's pixels in the line."""
    gap = word_gap(grids, headline=headline)
    return [members(word_labels(grid, gap)) for grid in grids]


def _word(piece: Piece, components: Array, slope: float, height: float) -> Word:
    lean = slant(piece, height) + float(np.degrees(np.arctan(slope)))
    return Word(piece.rows, piece.columns, components, lean, find_zones(piece, slope))
