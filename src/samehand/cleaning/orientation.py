"""Which way up a page is, from the shapes of its writing.

One network looks at square patches: it tells upright from sideways and mirrored, and settles most upright
pages at a glance. Another looks at stretches of line, and tells upright from upside down within a script.
"""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.judge import cut_patch, judge
from samehand.cleaning.skew import line_strengths
from samehand.cleaning.sorting import Sorting
from samehand.ink.components import Components
from samehand.ink.runs import Runs
from samehand.layout.pieces import weighted_median

PATCH = (32, 32)
LINE_PATCH = (28, 60)
PATCH_SIDE = 3.0
"""The shorter side, in units of `letter_size`."""
ZOOMS = (0.7, 1.0, 1.4)
"""A hand that misleads at one size seldom does at the others."""
GLANCE, CLOSE_LOOK = 8, 48
"""Patches at each zoom."""
SURE, TO_TURN, PLAIN = 2.0, 3.0, 3.5
"""Leads, in standard errors: to be sure of a page as it came, to turn it, and to look no further."""
MIRRORED = 1.0
"""The lead at which a faint page is refused. Little is needed, since few pens write so faintly."""


@dataclass(frozen=True)
class Orientation:
    turns: int
    """Quarter turns anticlockwise that make the page upright."""
    sure: bool
    mirrored: bool = False
    maybe_mirrored: bool = False


class _Patches:
    def __init__(self, page: Sorting) -> None:
        parts, pen = page.parts, page.pen
        self.mask, self.runs = page.mask, parts.runs
        # Where a dry pen has broken the letters to pieces, their spacing still shows their size.
        self.side = PATCH_SIDE * max(letter_size(parts, pen), page.spacing)
        self.ink_so_far = np.cumsum(parts.runs.length)
        # Patches of a few words overlap, and do not count as so many opinions.
        self.distinct = parts.area.sum() / (pen * self.side)

    def cut(self, count: int, shape: tuple[int, int]) -> Array:
        shares = ((np.arange(count * len(ZOOMS)) + 0.5) / (count * len(ZOOMS))).reshape(count, -1).T
        return np.concatenate(
            [
                orientation_patches(self.mask, self.runs, self.ink_so_far, self.side * zoom, own, shape)
                for zoom, own in zip(ZOOMS, shares, strict=True)
            ]
        )

    def lead(self, margins: Array) -> Array:
        """The mean of each column in standard errors."""
        return margins.mean(axis=0) / (margins.std(axis=0) + 0.1) * np.sqrt(min(len(margins), self.distinct))


def find_orientation(page: Sorting, *, faint: bool) -> Orientation:
    """A level page stays as it came unless another way up is clearly better.

    `faint` writing may also turn out to be mirrored: the other side of the sheet, showing through.
    """
    patches, maybe_mirrored = _Patches(page), False
    for count in (CLOSE_LOOK,) if faint else (GLANCE, CLOSE_LOOK):
        votes = judge("orientation", patches.cut(count, PATCH)).clip(min=-6)
        if faint:
            mirror_image = 4 + int(np.argmax(votes.mean(axis=0)[4:]))
            mirror_lead = patches.lead(votes[:, [mirror_image]] - votes[:, :4]).min()
            if mirror_lead >= MIRRORED:
                return Orientation(0, sure=False, mirrored=True)
            maybe_mirrored = bool(mirror_lead > -PLAIN)
        best = int(np.argmax(votes.mean(axis=0)[:4]))
        leads = patches.lead(votes[:, [best]] - votes[:, :4])
        if best == 0 and leads[1:].min() >= PLAIN:
            return Orientation(0, sure=True, maybe_mirrored=maybe_mirrored)
        sideways = float(patches.lead(votes[:, 1:4:2].max(axis=1) - votes[:, 0:4:2].max(axis=1)))
        if abs(sideways) >= PLAIN:
            break
    if sideways > 0 and _lines_are_level(page.parts, page.pen):
        sideways = 0.0  # Tall, broken strokes can look like writing on its side.
    turns = int(sideways >= TO_TURN)

    for count in (GLANCE, CLOSE_LOOK):
        lines = (
            np.rot90(patches.cut(count, LINE_PATCH[::-1]), 1, (1, 2))
            if turns
            else patches.cut(count, LINE_PATCH)
        )
        votes = judge("upside-down", full_contrast(lines))
        upright, inverted = (way[:, np.argmax(way.mean(axis=0))] for way in (votes[:, ::2], votes[:, 1::2]))
        upside_down = float(patches.lead(inverted - upright))
        if abs(upside_down) >= PLAIN:
            break
    turns += 2 * (upside_down > (0 if turns else TO_TURN))
    axis_sure = turns % 2 == 1 or sideways <= -SURE
    sure = axis_sure and (upside_down <= -SURE or upside_down > TO_TURN)
    return Orientation(turns, sure, maybe_mirrored=maybe_mirrored)


def _lines_are_level(parts: Components, pen: float) -> bool:
    strengths = line_strengths(parts.runs, 5 * pen)
    level, upright = (
        strengths.take(at + np.arange(-8, 9), mode="wrap").max() for at in (0, len(strengths) // 2)
    )
    return bool(level > 2 * upright)


def letter_size(parts: Components, pen: float) -> float:
    """The typical shorter side of a component's box, which a quarter turn leaves as it is."""
    shorter = np.minimum(parts.width, parts.height)
    return weighted_median(shorter, np.sqrt(parts.area) * (0.01 + (shorter > 2.5 * pen)))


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
