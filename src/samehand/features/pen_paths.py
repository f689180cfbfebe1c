"""How the pen turns: the directions of the chords that lead up to a point of an outline and away from it."""

import numpy as np

from samehand.arrays import Array
from samehand.features.outlines import STEP, Outlines

STOPS = np.array([-14, -10, -7, -5, -3, -1, 1, 3, 5, 7, 10, 14])
"""Steps along the outline at which one chord ends and the next begins."""
_HEADINGS = np.stack([part(np.arange(8) * np.pi / 4) for part in (np.cos, np.sin)]).astype(np.float32)


def chords_around(outlines: Outlines, chosen: Array) -> Array:
    """A row of chords for each chosen point. Along a straight stroke their length is 1."""
    curve = np.searchsorted(outlines.starts, chosen, "right")[:, None] - 1
    start = outlines.starts.take(curve)
    stops = start + (chosen[:, None] - start + STOPS) % outlines.lengths.take(curve)
    return np.diff(outlines.points.take(stops), axis=1) * (1 / STEP / np.diff(STOPS)).astype(np.float32)


def pen_paths(chords: Array, linear: Array) -> Array:
    """How far each chord goes along each of eight headings, after a 2 x 2 map of (x, y)."""
    along = chords.view(np.float32).reshape(-1, 2) @ (linear.T @ _HEADINGS).astype(np.float32)
    along -= 0.5
    return np.maximum(along, 0, out=along).reshape(len(chords), -1)
