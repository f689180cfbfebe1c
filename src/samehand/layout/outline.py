"""A line's outline, to draw or to export."""

import numpy as np

from samehand.arrays import Array
from samehand.layout.pieces import Piece


def outline(line: Piece, step: int) -> Array:
    """Column and row of a polygon that holds all the line's ink, with corners `step` columns apart."""
    left, top, right, bottom = line.box
    strips = (line.columns - left) // step
    count = int(strips.max()) + 1
    highest, lowest = np.full(count + 2, bottom, np.int32), np.full(count + 2, top, np.int32)
    np.minimum.at(highest, strips + 1, line.rows)
    np.maximum.at(lowest, strips + 1, line.rows + 1)
    # A corner stands between two strips, and must clear both.
    highest, lowest = np.minimum(highest[:-1], highest[1:]), np.maximum(lowest[:-1], lowest[1:])
    columns = np.minimum(left + step * np.arange(count + 1), right)
    inked = highest < lowest
    return np.vstack(
        [np.column_stack([columns, highest])[inked], np.column_stack([columns, lowest])[inked][::-1]]
    )
