"""Which way up a page is, from the shapes of its writing."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.judge import cut_patch, judge
from samehand.ink.components import Components
from samehand.ink.runs import Runs

PATCH = (32, 32)
LINE_PATCH = (28, 60)
PATCH_SIDE = 3.0
"""In units of `letter_size`."""
ZOOMS = (0.5, 0.7, 1.0, 1.4)
"""A hand that misleads at one size seldom does at the others."""
LOOKS = (6, 18, 96)
"""Patches at each zoom. The first look settles most upright pages."""
LIKELY = 2.5
SURE = 2.5
"""Leads in standard errors: over the way the page came, to turn it, and over every other way, to be sure."""


@dataclass(frozen=True)
class Orientation:
    turns: int
    """Quarter turns anticlockwise that make the page upright."""
    sure: bool
    mirrored: bool


def find_orientation(mask: Mask, parts: Components, pen: float, *, faint: bool) -> Orientation:
    """A level page stays as it came unless another way up is clearly better.

    `faint` writing may also turn out to be mirrored: the other side of the sheet, showing through.
    """
    side = PATCH_SIDE * letter_size(parts, pen)
    # Patches of a few words overlap, and do not count as so many opinions.
    distinct = parts.area.sum() / (pen * side)
    ink_so_far = np.cumsum(parts.runs.length)
    for count in LOOKS:
        patches = [
            orientation_patches(mask, parts.runs, ink_so_far, side * zoom, (np.arange(count) + phase) / count)
            for zoom, phase in zip(ZOOMS, (0.1, 0.6, 0.35, 0.85), strict=True)
        ]
        votes = judge("orientation", np.concatenate(patches))[:, : 8 if faint else 4].clip(min=-6)
        best = int(np.argmax(votes.mean(axis=0)))
        lead = votes[:, [best]] - votes
        certainty = lead.mean(axis=0) / (lead.std(axis=0) + 0.1) * np.sqrt(min(len(votes), distinct))
        sure = bool(np.delete(certainty, best).min() >= SURE)
        if best == 0 and sure:
            break
    mirrored = best >= 4 and certainty[:4].min() >= SURE
    return Orientation(best if best < 4 and certainty[0] >= LIKELY else 0, sure and best < 4, bool(mirrored))


def letter_size(parts: Components, pen: float) -> float:
    """The typical shorter side of a component's box, which a quarter turn leaves as it is."""
    shorter = np.minimum(parts.width, parts.height)
    order = np.argsort(shorter)
    weight = np.cumsum((np.sqrt(parts.area) * (0.01 + (shorter > 2.5 * pen)))[order])
    return float(shorter[order[np.searchsorted(weight, weight[-1] / 2)]])


def orientation_patches(
    mask: Mask, runs: Runs, ink_so_far: Array, side: float, shares: Array, shape: tuple[int, int] = PATCH
) -> Array:
    """Patches around the points that lie at the given shares of the way through the ink."""
    height, width = (max(8, round(side * length / min(shape))) for length in shape)
    centres = runs[np.searchsorted(ink_so_far, (shares * ink_so_far[-1]).astype(np.intp))]
    # Off centre, because the exact place of a run's middle would give away how the page was read.
    shifts = np.random.default_rng(len(runs)).uniform(0.3, 0.7, (len(centres), 2)) * (width, height)
    corners = (np.column_stack([centres.middle, centres.row]) - shifts.astype(np.intp)).tolist()
    return np.stack([cut_patch(mask, left, top, width, height, shape) for left, top in corners])


def full_contrast(patches: Array) -> Array:
    """So that a fine pen shows as plainly as a broad one."""
    darkest = patches.max(axis=(1, 2), keepdims=True).clip(1)
    return (patches * (np.float32(255) / darkest)).astype(np.uint8)
