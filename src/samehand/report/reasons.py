"""Why a score is what it is: the strokes that moved it, and shapes from both hands side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.writing import Writing
from samehand.features.codebook import unit
from samehand.methods.base import Description
from samehand.report.pictures import BLUE, FAINT, LONGEST, ORANGE, Colour, around, data_address, painted

HIGHLIGHTED = 0.2
"""The share of the strokes that is marked each way."""
PAIRS = 6
# In stroke spacings:
_SMOOTHING, _SEEN, _CUT, _APART = 0.45, 1.5, 2.6, 4.0
_CELLS_A_SPACING = 5
_MOST_TRIED = 1000


class Influence:
    """How each of a page's strokes moves its score against another hand, by the model's own gradient."""

    def __init__(self, method: Any, writing: Writing, other: Description) -> None:
        self.writing = writing
        self.places, self._effects, self.shapes = method.influence(writing, other)
        self._cell = writing.spacing / _CELLS_A_SPACING

    def _cells(self, places: Array) -> tuple[Array, Array]:
        height, width = self.writing.mask.shape
        columns, rows = (places.clip(0, (width - 1, height - 1)) / self._cell).astype(int).T
        return rows, columns

    def _spread(self, values: Array | float, spacings: float) -> Array:
        grid = np.zeros([int(side / self._cell) + 1 for side in self.writing.mask.shape], np.float32)
        np.add.at(grid, self._cells(self.places), values)
        return cv2.GaussianBlur(grid, (0, 0), spacings * _CELLS_A_SPACING)

    @cached_property
    def _field(self) -> Array:
        """The mean effect around each place. Single points are too noisy to show."""
        return self._spread(self._effects, _SMOOTHING) / (self._spread(1.0, _SMOOTHING) + 1e-3)

    @cached_property
    def effects(self) -> Array:
        """At `places`."""
        return self._field[self._cells(self.places)]

    @cached_property
    def in_letters(self) -> Array:
        """Which of `places` have enough strokes around them to make a shape worth looking at."""
        density = self._spread(1.0, _SEEN / 2)[self._cells(self.places)]
        return density >= np.quantile(density, 0.4)

    def highlighted(self) -> tuple[Mask, Mask]:
        """The ink that raised the score most, and the ink that lowered it most."""
        rows, columns = np.nonzero(self.writing.mask)
        effects = self._field[self._cells(np.c_[columns, rows])]
        low, high = np.quantile(effects, (HIGHLIGHTED, 1 - HIGHLIGHTED))
        raising, lowering = np.zeros((2, *self.writing.mask.shape), np.uint8)
        raising[rows, columns], lowering[rows, columns] = 255 * (effects > high), 255 * (effects < low)
        return raising, lowering

    def picture(self) -> str:
        window = around(self.writing.mask, self.writing.spacing)
        pen = np.ones((max(round(self.writing.spacing / 8), 1),) * 2, np.uint8)  # Hairlines show no colour.
        bold = (cv2.dilate(mask, pen) for mask in self.highlighted())
        layers = zip((self.writing.mask, *bold), (FAINT, BLUE, ORANGE), strict=True)
        return data_address(painted([(mask[window], colour) for mask, colour in layers], LONGEST), "jpeg")

    def cut_out(self, point: int, colour: Colour) -> str:
        """The strokes around a point, with those that make its shape in colour."""
        side = 2 * round(_CUT * self.writing.spacing)
        x, y = self.places[point] - side / 2
        shift = np.array([[1, 0, -round(x)], [0, 1, -round(y)]], float)
        ink = cv2.resize(cv2.warpAffine(self.writing.mask, shift, (side, side)), (400, 400))
        disc = cv2.circle(np.zeros_like(ink), (200, 200), round(200 * _SEEN / _CUT), (255,), -1)
        return data_address(painted([(ink, FAINT), (np.minimum(ink, disc), colour)], 200))


@dataclass(frozen=True)
class Pair:
    questioned: str
    known: str


def shape_pairs(questioned: Sequence[Influence], known: Sequence[Influence]) -> tuple[list[Pair], list[Pair]]:
    """Like and unlike shapes. Each questioned one stands beside the nearest that the known pages have.

    Like ones are the best matched of the shapes that raised the score, and unlike ones the worst matched of
    those that lowered it.
    """
    asked, reference = _Points(questioned), _Points(known)
    usual = np.concatenate([asked.shapes, reference.shapes]).mean(axis=0)
    candidates = unit(reference.shapes - usual)
    low, high = np.quantile(asked.effects, (HIGHLIGHTED, 1 - HIGHLIGHTED))

    def pairs(chosen: Array, sign: int, colour: Colour) -> Iterator[Pair]:
        points = np.flatnonzero(chosen & asked.in_letters)
        points = points[:: len(points) // _MOST_TRIED + 1]
        likeness = unit(asked.shapes[points] - usual) @ candidates.T
        taken: list[tuple[int, int]] = []
        for row in np.argsort(-sign * likeness.max(axis=1)):
            one, other = int(points[row]), int(likeness[row].argmax())
            if not any(asked.near(one, earlier) or reference.near(other, match) for earlier, match in taken):
                taken.append((one, other))
                yield Pair(asked.cut_out(one, colour), reference.cut_out(other, colour))
            if len(taken) == PAIRS:
                return

    return list(pairs(asked.effects > high, 1, BLUE)), list(pairs(asked.effects < low, -1, ORANGE))


class _Points:
    """The points of several pages under one numbering."""

    def __init__(self, pages: Sequence[Influence]) -> None:
        self._owners = [(page, point) for page in pages for point in range(len(page.places))]
        self.shapes = np.concatenate([page.shapes for page in pages])
        self.effects = np.concatenate([page.effects / (page.effects.std() or 1) for page in pages])
        self.in_letters = np.concatenate([page.in_letters for page in pages])

    def near(self, one: int, other: int) -> bool:
        (page, point), (other_page, other_point) = self._owners[one], self._owners[other]
        return page is other_page and (
            np.hypot(*(page.places[point] - page.places[other_point])) < _APART * page.writing.spacing
        )

    def cut_out(self, number: int, colour: Colour) -> str:
        page, point = self._owners[number]
        return page.cut_out(point, colour)
