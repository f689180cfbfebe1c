"""Zhang-Suen thinning, on 32 pixels at a time, and only where something may still change."""

from itertools import count

import numpy as np

from samehand.arrays import Array, Mask

NEIGHBOURS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Row and column steps, clockwise from north."""
_BLOCK = 16_384
"""Words whose temporaries stay in the processor's cache."""


def thin(mask: Mask) -> Mask:
    """The skeleton of the ink, by Zhang and Suen (1984)."""
    height, width = mask.shape
    across = -(-width // 32) + 2
    words = np.zeros((height + 2) * across, "<u4")  # With a blank word all round.
    pixels = words.view(np.uint8).reshape(height + 2, -1)[1:-1, 4:][:, : (width + 7) // 8]
    pixels[:] = np.packbits(mask, axis=1, bitorder="little")
    # Indexing shifted views spares an addition for each neighbour.
    around = [words[row * across + column :] for row in range(3) for column in range(3)]
    centre = words[across + 1 : len(words) - across - 1]
    live = earlier = np.flatnonzero(centre != 0)
    for step in count():
        if not len(live):
            break
        blocks = (live[first : first + _BLOCK] for first in range(0, len(live), _BLOCK))
        deleted = np.concatenate(
            [_deletable([view.take(block) for view in around], second=step % 2 == 1) for block in blocks]
        )
        losing = np.flatnonzero(deleted != 0)
        changed = live.take(losing)
        centre[changed] ^= deleted.take(losing)
        if step:
            # Only a pixel that lost a neighbour in the last two passes can change.
            stirred = np.zeros(len(words), bool)
            stirred[across + 1 :][earlier] = stirred[across + 1 :][changed] = True
            for apart in (1, across):
                stirred = stirred[: -2 * apart] | stirred[apart:-apart] | stirred[2 * apart :]
            live = np.flatnonzero(stirred & (centre != 0))
        earlier = changed
    skeleton = np.unpackbits(pixels, axis=1, count=width, bitorder="little")
    skeleton *= 255
    return skeleton


def _deletable(words: list[Array], *, second: bool) -> Array:
    """The pixels that the first or the second pass takes from the middle one of 3 x 3 words."""
    rows = (words[:3], words[3:6], words[6:])
    north_west, west, south_west = (middle << 1 | left >> 31 for left, middle, _ in rows)
    north_east, east, south_east = (middle >> 1 | right << 31 for _, middle, right in rows)
    north, centre, south = words[1::3]
    sides, corners = (north, east, south, west, north), (north_east, south_east, south_west, north_west)
    # Between two sides, ink may begin at the corner or just after it. All round, it must begin only once.
    a, b, c, d = (corners[at] & ~sides[at] | sides[at + 1] & ~corners[at] for at in range(4))
    kept = a & b | c & d | (a | b) & (c | d)
    kept |= north & west & (east | south) if second else east & south & (north | west)
    # The inked neighbours are then one arc, which must hold three to six of them (Lu and Wang, 1986).
    # Two, as first published, would eat diagonal strokes from their ends.
    three = (east | west) & (north | south) | (north_east | south_west) & (north_west | south_east)
    seven = north & east & south & west | north_east & south_east & south_west & north_west
    return centre & three & ~(kept | seven)
