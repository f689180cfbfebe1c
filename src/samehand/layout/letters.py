"""The components that are letters, without dots, commas and noise, and their size (paper A, section 4)."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import Components
from samehand.ink.runs import ranges
from samehand.layout.pieces import Piece, weighted_median

_DOT = 0.4
"""A component that is shorter and narrower than this share of the text height is a dot."""


@dataclass(frozen=True, eq=False)
class Letters:
    ink: Piece
    components: Array
    """For each pixel of `ink`, its connected component."""
    dots: Piece
    text_height: float
    """The height of the band that holds a typical component's ink: the body and some of its tails."""


def find_letters(mask: Mask) -> Letters:
    parts = Components.of(mask)
    runs, length = parts.runs, parts.runs.length
    rows = np.repeat(runs.row.astype(np.int32), length)
    columns = ranges(runs.start, length).astype(np.int32)
    if not len(rows):
        return Letters(Piece(rows, columns), rows, Piece(rows, columns), 1.0)
    # An evenly filled band with the same variance is little moved by one long tail.
    mean_row = parts.total(length * runs.row) / parts.area
    heights = np.sqrt(12 * parts.total(length * (runs.row - mean_row[parts.label]) ** 2) / parts.area + 1)
    # These weights keep both a crowd of specks and one great flourish from setting the scale.
    rough = weighted_median(heights, np.sqrt(parts.area))
    text_height = max(3.0, weighted_median(heights, np.minimum(parts.area, 4 * rough**2)))
    components = np.repeat(parts.label.astype(np.int32), length)
    dot = (parts.size < _DOT * text_height)[components]
    return Letters(
        Piece(rows[~dot], columns[~dot]), components[~dot], Piece(rows[dot], columns[dot]), text_height
    )
