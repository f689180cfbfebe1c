"""The white between lines and between words, in pixels (paper B, II-A 4)."""

from itertools import pairwise

import numpy as np

from samehand.arrays import Array
from samehand.layout.layout import Layout, Line
from samehand.layout.pieces import weighted_median


def baseline(line: Line, columns: Array, *, upper: bool = False) -> Array:
    """The rows, at these columns, of the straight line through the words' lower or upper baselines."""
    slope = np.tan(np.radians(line.skew))
    boxes = np.array([word.box for word in line.words])
    levels = np.array(
        [word.zones.upper_baseline if upper else word.zones.lower_baseline for word in line.words]
    )
    at_left_edge = levels + slope * (boxes[:, 0] + boxes[:, 2]) / 2
    return weighted_median(at_left_edge, boxes[:, 2] - boxes[:, 0]) - slope * columns


def line_gaps(layout: Layout, *, to_baseline: bool = False) -> Array:
    """From each line's lower baseline to the top of the next line's body, or to its lower baseline."""
    gaps = []
    for above, below in pairwise(layout.lines):
        left, right = max(above.box[0], below.box[0]), min(above.box[2], below.box[2])
        if left < right:
            middle = np.array((left + right) / 2)
            gaps.append(baseline(below, middle, upper=not to_baseline) - baseline(above, middle))
    return np.array(gaps)


def word_gaps(layout: Layout) -> Array:
    """Between neighbouring words, measured along their slant."""
    gaps = []
    for line in layout.lines:
        level = np.tan(np.radians(line.skew))
        shear = np.tan(np.radians(layout.slant))
        upright = [word.columns + shear * (word.rows + level * word.columns) for word in line.words]
        gaps += [max(0.0, after.min() - before.max() - 1) for before, after in pairwise(upright)]
    return np.array(gaps)
