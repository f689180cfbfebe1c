"""Take rules out of the ink, and leave whole the strokes that cross or touch them."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import Components
from samehand.ink.measures import ink_beyond
from samehand.ink.runs import Runs, ranges


@dataclass(frozen=True, eq=False)
class Rule:
    """Described as if it ran from left to right. For an upright rule, rows and columns change places."""

    x: Array
    y: Array
    """The rule's centre in each of the consecutive columns `x`."""
    thickness: float
    """The most that the bare rule measures across."""
    solid: bool
    clear: bool
    """Whether few other thin marks lie close along it."""
    sure: bool
    """Whether it would be taken for a rule even if it were alone on the page."""


def erase(mask: Mask, rules: list[Rule], pen: float, *, upright: bool) -> None:
    """Erase, in place, the columns in which a rule is bare."""
    if not rules:
        return
    flat = mask.reshape(-1)
    along, across, extent = (mask.shape[1], 1, mask.shape[1]) if upright else (1, mask.shape[1], len(mask))
    row = np.rint(np.concatenate([rule.y for rule in rules])).astype(np.intp).clip(0, extent - 1)
    place = np.concatenate([rule.x for rule in rules]) * along + row * across
    thickness = np.repeat([rule.thickness for rule in rules], [len(rule.x) for rule in rules])

    # The rule may wander a little from its curve.
    missed = np.flatnonzero(flat.take(place) == 0)
    for distance in range(1, round(max(2, pen / 2)) + 1):
        for shift in (distance, -distance):
            shifted = (row[missed] + shift).clip(0, extent - 1)
            moved = place[missed] + (shifted - row[missed]) * across
            hit = flat.take(moved) > 0
            row[missed[hit]], place[missed[hit]], missed = shifted[hit], moved[hit], missed[~hit]

    limit = int(thickness.max() + pen / 3) + 2
    above = np.minimum(ink_beyond(flat, place, -across, limit), row)
    depth = above + 1 + np.minimum(ink_beyond(flat, place, across, limit), extent - 1 - row)
    depth[missed] = 0
    bare = np.flatnonzero(~_written_over(depth - thickness, pen))
    place, depth = (place - above * across)[bare], depth[bare]
    for step in range(depth.max(initial=0)):
        flat[place[depth > step] + step * across] = 0


def crumbs(parts: Components, ruled: Mask, pen: float) -> Array:
    """Tiny components that had a rule on both sides in `ruled`: knots in it, and where two rules crossed."""
    rows = (parts.top + parts.bottom) // 2
    left, right = (parts.left - 1).clip(0), parts.right.clip(max=ruled.shape[1] - 1)
    return (parts.size <= 2 * pen + 3) & (ruled[rows, left] > 0) & (ruled[rows, right] > 0)


def _written_over(excess: Array, pen: float) -> Array:
    """Which columns hold a stroke, given by how much each is thicker than the bare rule."""
    thick = Runs.of((excess > 0)[None])
    written = np.zeros(len(excess), bool)
    if not len(thick):
        return written
    # A slight swelling is the rule's own roughness.
    strokes = thick[np.maximum.reduceat(excess, thick.start) > max(1, pen / 4)]
    written[ranges(strokes.start, strokes.length)] = True
    # A curve that sinks into the rule and rises again, like the foot of a "u", runs along it in between.
    sinks, rises = strokes.stop[:-1], strokes.start[1:]
    back = int(pen / 2) + 1
    steepness = np.maximum(excess.take(sinks - 1 - back, mode="clip"), excess.take(rises + back, mode="clip"))
    gentle = (np.maximum(excess[sinks - 1], excess[rises]) <= max(1, pen / 3)) & (steepness <= pen)
    along = gentle & (rises - sinks <= 4 * pen)
    written[ranges(sinks[along], (rises - sinks)[along])] = True
    return written
