"""Zhang-Suen thinning that visits ink pixels only, so its cost follows the ink and not the page."""

from itertools import count

import cv2
import numpy as np

from samehand.arrays import Array, Mask

NEIGHBOURS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Row and column steps, clockwise from north."""


def _deletable() -> Array:
    """For each of the two passes, which of the 256 neighbourhoods lose their centre."""
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    inked = ring.sum(axis=1)
    # Three neighbours, not two (Lu and Wang, 1986): two would eat diagonal strokes from their ends.
    border = (inked >= 3) & (inked <= 6) & ((ring < np.roll(ring, -1, axis=1)).sum(axis=1) == 1)
    first = (north * east * south == 0) & (east * south * west == 0)
    second = (north * east * west == 0) & (north * south * west == 0)
    return np.stack([border & first, border & second])


_DELETABLE = _deletable()


def thin(mask: Mask) -> Mask:
    """The skeleton of the ink, by Zhang and Suen (1984)."""
    padded = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    cv2.threshold(padded, 0, 1, cv2.THRESH_BINARY, dst=padded)
    flat, width = padded.reshape(-1), padded.shape[1]
    offsets = np.array([row * width + column for row, column in NEIGHBOURS])
    # Indexing shifted views spares an addition for each neighbour.
    views = [flat[width + 1 + offset :] for offset in offsets[::-1]]
    centre = flat[width + 1 :]
    live = np.flatnonzero(centre.view(bool))
    earlier, few = live, False
    for step in count():
        code: Array = views[0].take(live)
        for view in views[1:]:
            code += code
            code += view.take(live)
        deleted = _DELETABLE[step % 2].take(code)
        gone = live.compress(deleted)
        centre[gone] = 0
        few = few or 30 * (len(gone) + len(earlier)) < len(live)
        if few:
            # Only a pixel that lost a neighbour in the last two passes can change.
            near = (np.concatenate([earlier, gone])[:, None] + offsets).ravel()
            live = np.sort(near[flat.take(near + width + 1) > 0])
            live = live[np.diff(live, prepend=-1) > 0]
        else:
            live = live.compress(~deleted)
        if not len(live):
            break
        earlier = gone
    return cv2.threshold(padded[1:-1, 1:-1], 0, 255, cv2.THRESH_BINARY)[1]
