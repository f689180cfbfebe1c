"""Which way up a page is, from the shapes of its writing."""

import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.judge import cut_patch, judge
from samehand.ink.components import Components

PATCH = (32, 32)
PATCH_SIDE = 3.0
"""In units of `letter_size`."""
FIRST_LOOK = 24
CLOSE_LOOK = 320
"""Patches judged. The first look settles most upright pages."""
SURE = 3.0
"""Standard errors by which one way up must lead every other."""


def quarter_turns(mask: Mask, parts: Components, pen: float) -> tuple[int, bool]:
    """How many quarter turns anticlockwise make a level page upright, and whether that is sure.

    A page stays as it came unless another way up is surely better.
    """
    side = max(8, round(PATCH_SIDE * letter_size(parts, pen)))
    # Patches of a few words overlap, and do not count as so many opinions.
    distinct = 2 * parts.area.sum() / (pen * side) / 4
    for count in (FIRST_LOOK, CLOSE_LOOK):
        votes = judge("orientation", orientation_patches(mask, parts, side, count)).clip(min=-5)
        best = int(np.argmax(votes.mean(axis=0)))
        lead = votes[:, [best]] - votes
        certainty = lead.mean(axis=0) / (lead.std(axis=0) + 0.1) * np.sqrt(min(count, distinct))
        sure = bool(np.delete(certainty, best).min() >= SURE)
        if best == 0 and sure:
            break
    return (best if certainty[0] >= SURE else 0), sure


def letter_size(parts: Components, pen: float) -> float:
    """The typical shorter side of a component's box, which a quarter turn leaves as it is."""
    shorter = np.minimum(parts.width, parts.height)
    order = np.argsort(shorter)
    weight = np.cumsum((np.sqrt(parts.area) * (0.01 + (shorter > 2.5 * pen)))[order])
    return float(shorter[order[np.searchsorted(weight, weight[-1] / 2)]])


def orientation_patches(mask: Mask, parts: Components, side: int, count: int) -> Array:
    """Square patches spread evenly over the ink."""
    ink_so_far = np.cumsum(parts.runs.length)
    centres = parts.runs[np.searchsorted(ink_so_far, (np.arange(count) + 0.5) / count * ink_so_far[-1])]
    corners = zip((centres.middle - side // 2).tolist(), (centres.row - side // 2).tolist(), strict=True)
    return np.stack([cut_patch(mask, left, top, side, side, PATCH) for left, top in corners])
