"""A piece of the ink, such as a line, word or character, held as the places of its pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from samehand.arrays import Array, Mask

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom. The last two are one past the ink."""


@dataclass(frozen=True, eq=False)
class Piece:
    rows: Array
    columns: Array
    """In reading order of the pixels: row after row, left to right."""

    def __getitem__(self, chosen: Array) -> "Piece":
        return Piece(self.rows[chosen], self.columns[chosen])

    @cached_property
    def box(self) -> Box:
        return int(self.columns.min()), int(self.rows[0]), int(self.columns.max()) + 1, int(self.rows[-1]) + 1

    @property
    def centre(self) -> tuple[float, float]:
        """Column and row of the centre of gravity."""
        return float(self.columns.mean()), float(self.rows.mean())

    def crop(self) -> Mask:
        """This piece's ink alone, within its box."""
        left, top, right, bottom = self.box
        mask = np.zeros((bottom - top, right - left), np.uint8)
        mask[self.rows - top, self.columns - left] = 255
        return mask


def members(labels: Array) -> list[Array]:
    """For each label from 0 that occurs, in order, the indices that bear it. Negative labels are left out."""
    if not len(labels):
        return []
    # NumPy sorts 16-bit integers in linear time.
    order = np.argsort(labels.astype(np.int16) if labels.max() < 2**15 else labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [group for group in groups if labels[group[0]] >= 0]


def weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])
