"""How far apart a hand sets its words."""

import cv2
import numpy as np

from samehand.features.outlines import Outlines
from samehand.ink.runs import Runs

_CELL = 4
_WIDEST = 160
"""Pixels past which a gap is a margin or a column, and no habit."""


def word_gap(outlines: Outlines) -> float:
    """The typical width, in pixels, of the wider gaps along the middle zone of the lines."""
    columns, rows = (
        ((along - along.min()) / _CELL).astype(np.intp)
        for along in (outlines.points.real, outlines.points.imag)
    )
    inked = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    inked[rows, columns] = 255
    density = cv2.blur(inked, (81, 3))
    runs = Runs.of(cv2.dilate(inked, np.ones((5, 1), np.uint8)))
    gaps = (runs.start[1:] - runs.stop[:-1] + 0.5) * _CELL
    in_middle_zone = density[runs.row, runs.stop - 1][:-1] >= np.median(density[rows[::16], columns[::16]])
    gaps = np.r_[gaps[in_middle_zone & (np.diff(runs.row) == 0) & (gaps < _WIDEST)], _CELL]
    return float((gaps**3).sum() / (gaps**2).sum())
