"""A rough inventory of the letters: accents, loops, pieces, and how far strokes leave the middle zone.

These differ between alphabets more than between writers, so they help to tell Greek from Latin.
"""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.features.outlines import Outlines

_CELL = 6
_MARK = 18
"""Pixels across the largest dot or accent."""


def _height_in_line(outlines: Outlines) -> Array:
    """For each point, about 0 in the middle zone, above 0.7 on an ascender and below -0.7 on a descender."""
    margin = 14
    columns, rows = (
        ((along - along.min()) / _CELL).astype(np.intp) + margin
        for along in (outlines.points.real, outlines.points.imag)
    )
    height, width = rows.max() + margin, columns.max() + margin
    counts = np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)
    density = cv2.GaussianBlur(cv2.blur(counts.astype(np.float32), (21, 1)), (1, 11), 0, sigmaY=12 / _CELL)
    floor = 0.2 * density[rows, columns].mean()
    return np.log((density[rows + 1, columns] + floor) / (density[rows - 1, columns] + floor)) * 6 / _CELL


def inventory(outlines: Outlines, words: float) -> Array:
    """Marks, tall marks, loops and pieces for each word; ascenders, descenders, and their balance."""
    points, starts = outlines.points, outlines.starts
    widths, heights = (
        np.maximum.reduceat(along, starts) - np.minimum.reduceat(along, starts)
        for along in (points.real, points.imag)
    )
    areas = np.add.reduceat((points.conj() * outlines.chords(0, 1)).imag, starts)
    # The inside of a loop is traced the other way round.
    loop = areas * areas[outlines.lengths.argmax()] < 0
    small = ~loop & (np.hypot(widths, heights) < _MARK)
    raised = _height_in_line(outlines)
    mark = small & (np.add.reduceat(raised, starts) > 0.3 * outlines.lengths)
    counted = np.sum([mark, mark & (heights > 7) & (heights > 0.8 * widths), loop, ~loop & ~small], axis=1)
    balance = np.mean(raised**2 * raised) / (raised.std() ** 3 + 1e-6)
    return np.r_[np.sqrt(counted / words), np.sqrt([np.mean(raised > 0.7), np.mean(raised < -0.7)]), balance]
