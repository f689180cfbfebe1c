"""Words, as the blobs of a line after anisotropic Gaussian smoothing (paper A 4; paper B II-A 3)."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.ink.components import enclose
from samehand.layout.pieces import weighted_median

_CELLS = 24
"""Cells to one text height."""
_CORE = 0.38
"""Only ink within this many text heights of the line's middle can join two letters."""
_SIGMA_ACROSS = 0.15
_SHARE_OF_SPACE = {False: 0.52, True: 0.2}
"""The narrowest white that parts words, as a share of a typical space. It is less with a headline."""


@dataclass(frozen=True, eq=False)
class LevelLine:
    """A line's ink, level and upright, on a coarse grid."""

    cell_rows: Array
    cell_columns: Array
    components: Array
    """For each pixel: its cell, and its component, counted from 0 within the line."""
    core: Array

    @classmethod
    def of(cls, rows: Array, columns: Array, components: Array, text_height: float) -> "LevelLine":
        cell = text_height / _CELLS
        cell_rows = ((rows - rows.min()) / cell).astype(np.int32)
        cell_columns = ((columns - columns.min()) / cell).astype(np.int32)
        ink = np.zeros((cell_rows.max() + 1, cell_columns.max() + 1), np.float32)
        ink[cell_rows, cell_columns] = 1
        # Lines wander, so their middle is taken from the ink nearby.
        levels = np.arange(len(ink), dtype=np.float32)
        moment, mass = cv2.GaussianBlur(np.stack([levels @ ink, ink.sum(axis=0)]), (0, 1), 2.5 * _CELLS)
        middle = moment / np.maximum(mass, 1e-6)
        ink[np.abs(levels[:, None] - middle) > _CORE * _CELLS] = 0
        # One stroke of the pen is one word, even where it leaves the core and comes back.
        component = (np.cumsum(np.bincount(components) > 0) - 1)[components]
        in_core = ink[cell_rows, cell_columns] > 0
        x, y = cell_columns[in_core].astype(np.int64), cell_rows[in_core].astype(np.int64)
        left, _, right, _ = enclose(component[in_core], component.max() + 1, x, y, x, y)
        for start, end in zip(left[left < right].tolist(), right[left < right].tolist(), strict=True):
            ink[int(middle[start]), start:end] = 1
        return cls(cell_rows, cell_columns, component, ink)

    def gaps(self) -> Array:
        """The widths, in cells, of the white between the line's letters."""
        steps = np.diff(np.flatnonzero(self.core.any(axis=0))) - 1
        return steps[steps > 0]


def word_gap(lines: list[LevelLine], *, headline: bool) -> float:
    """The narrowest white, in cells, that parts two words on this page."""
    gaps = np.minimum(np.concatenate([line.gaps() for line in lines]), 2.5 * _CELLS)
    # Most of the white along a line is spaces, however many narrow gaps there are.
    space = weighted_median(gaps, gaps) if len(gaps) else 0.0
    return _SHARE_OF_SPACE[headline] * max(space, 0.6 * _CELLS)


def word_labels(line: LevelLine, gap: float) -> Array:
    """For each pixel its word, counted from the left."""
    # Smoothing across the line and saturating makes a thin join count as much as a tall stem.
    across = cv2.GaussianBlur(line.core, (1, 0), sigmaX=0, sigmaY=_SIGMA_ACROSS * _CELLS)
    # The threshold is what two hairlines, `gap` apart, leave midway. So far out in the Gaussian's tail,
    # heavy ink reaches hardly further than thin ink does.
    sigma = (gap + 1) / 5
    smooth = cv2.GaussianBlur((across > 0.05).astype(np.float32), (0, 1), sigmaX=sigma)
    inked = smooth > 2 * np.exp(-(2.5**2) / 2) / (sigma * np.sqrt(2 * np.pi))
    # Blobs that lie over one another are one word.
    covered = inked.any(axis=0)
    blobs = np.cumsum(np.diff(covered, prepend=False) & covered)
    blob, count = (blobs * inked)[line.cell_rows, line.cell_columns], int(blobs[-1]) + 1

    component = line.components
    votes = np.bincount(component * count + blob, minlength=(component.max() + 1) * count).reshape(-1, count)
    votes[:, 0] = 0
    middles = np.bincount(component, line.cell_columns) / np.bincount(component)
    word = votes.argmax(axis=1)
    # Accents and detached vowel signs lie off the line's core, and go with the nearest word.
    placed = np.flatnonzero(word)
    for loose in np.flatnonzero(word == 0) if len(placed) else ():
        word[loose] = word[placed[np.abs(middles[placed] - middles[loose]).argmin()]]
    sizes = np.bincount(word, minlength=count)
    place = np.argsort(np.argsort(np.bincount(word, middles, count) / np.maximum(sizes, 1)))
    return place[word][component]
