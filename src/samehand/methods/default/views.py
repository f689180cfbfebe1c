"""One page seen in ways that fail differently: local shape at two sizes, and how the pen turns."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from samehand.arrays import Array
from samehand.features.codebook import Pooling, unit
from samehand.features.neighbourhoods import neighbourhoods, ring_columns
from samehand.features.pen_paths import chords_around, pen_paths
from samehand.features.posture import Posture
from samehand.features.word_gaps import word_gap

POINTS_A_WORD = 300
MOST_SHAPES = 6000
MOST_PIECES = 47
"""With the whole page that makes 48 rows, which BLAS multiplies in even blocks."""
_LEAST_SHAPES_A_PIECE = 32


class Views:
    """The local shapes of a page, in equal pieces that run from its foot to its head."""

    def __init__(self, posture: Posture, most_pieces: int = MOST_PIECES) -> None:
        self.posture = posture
        outlines = posture.outlines
        on_strokes = np.flatnonzero(np.repeat(outlines.lengths > 8, outlines.lengths))
        count = min(len(on_strokes) // 2, MOST_SHAPES)
        self.pieces = int(np.clip(count // _LEAST_SHAPES_A_PIECE, 2, most_pieces))
        count -= count % self.pieces
        self.chosen = on_strokes[np.arange(count) * len(on_strokes) // count]
        self.sampled = 2 * count / len(on_strokes)
        """The share of the page's shapes that are looked at."""
        self.words = len(outlines.points) / POINTS_A_WORD

    @cached_property
    def local(self) -> dict[str, Array]:
        """For each view, a row for each chosen point."""
        rings = neighbourhoods(self.posture.outlines, self.chosen)
        chords = chords_around(self.posture.outlines, self.chosen)
        as_written = self.posture.to_mask[:, :2]
        return {
            "stroke": rings[:, ring_columns(0, 4)],
            "letter": rings[:, ring_columns(1, 6)],
            "turning": pen_paths(chords, np.eye(2)),
            "gesture": pen_paths(chords, as_written / np.sqrt(abs(np.linalg.det(as_written)))),
        }

    def vectors(self, poolings: Mapping[str, Pooling]) -> dict[str, Array]:
        """For each view, the page's vector and then how each piece departs from it (a jackknife)."""
        views = {}
        for view, pooling in poolings.items():
            sums = pooling.sums(self.local[view], self.pieces)
            whole = sums.sum(axis=0, keepdims=True)
            rows = pooling.vectors(np.concatenate([whole, whole - sums]))
            rows[1:] -= rows[1:].mean(axis=0)
            rows[1:] *= 1 - self.pieces
            views[view] = rows
        return views

    def bearing(self) -> Array:
        """Slant, proportion and word spacing, as a unit vector whose dot products fall as they differ."""
        slant = _bump(np.arctan(self.posture.slant), -0.8, 1.2, 0.16)
        narrowness = _bump(self.posture.narrowness, -0.6, 0.7, 0.14)
        spacing = _bump(np.log(word_gap(self.posture.outlines)), 2.0, 5.2, 0.32)
        return unit(np.r_[np.outer(slant, narrowness).ravel(), 0.65 * spacing]).astype(np.float32)


def part_vector(rows: Array, pieces: slice) -> Array:
    """The vector of some of a page's pieces."""
    return rows[0] + rows[1:][pieces].mean(axis=0)


def part_of(rows: Array, pieces: slice) -> tuple[Array, Array]:
    """That vector, and those pieces' departures from it."""
    vector = part_vector(rows, pieces)
    return vector, rows[1:][pieces] + (rows[0] - vector)


def _bump(value: float, lowest: float, highest: float, width: float) -> Array:
    return unit(
        np.exp(-(((np.clip(value, lowest, highest) - np.arange(lowest, highest, width / 1.6)) / width) ** 2))
    )
