"""Zhang-Suen thinning that visits ink pixels only, so its cost follows the ink and not the page."""

import cv2
import numpy as np

from samehand.arrays import Array, Mask

NEIGHBOURS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Row and column steps, clockwise from north."""


def _deletable() -> Array:
    """For each of the two passes, which of the 256 neighbourhoods lose their centre."""
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    count = ring.sum(axis=1)
    # Three neighbours, not two (Lu and Wang, 1986): two would eat diagonal strokes from their ends.
    border = (count >= 3) & (count <= 6) & ((ring < np.roll(ring, -1, axis=1)).sum(axis=1) == 1)
    first = (north * east * south == 0) & (east * south * west == 0)
    second = (north * east * west == 0) & (north * south * west == 0)
    return np.stack([border & first, border & second])


_DELETABLE = _deletable()


def thin(mask: Mask) -> Mask:
    """The skeleton of the ink, by Zhang and Suen (1984)."""
    padded = cv2.copyMakeBorder(np.minimum(mask, 1), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(0,))
    flat, width = padded.reshape(-1), padded.shape[1]
    # Indexing shifted views spares an addition for each neighbour.
    views = [flat[(row + 1) * width + column + 1 :] for row, column in NEIGHBOURS]
    centre = flat[width + 1 :]
    live = np.flatnonzero(centre.view(bool))
    step = idle = 0
    while idle < 2:
        code = views[0].take(live)
        for bit in range(1, 8):
            code += views[bit].take(live) * np.uint8(1 << bit)
        gone = _DELETABLE[step % 2].take(code)
        idle = 0 if gone.any() else idle + 1
        centre[live[gone]] = 0
        live = live[~gone]
        step += 1
    return padded[1:-1, 1:-1] * np.uint8(255)
