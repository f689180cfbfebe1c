"""The pixel chains around the ink and around its holes, and the shapes of those loops."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from samehand.arrays import Array, Mask


@dataclass(frozen=True, eq=False)
class Contours:
    points: Array
    """Column and row of every contour's pixels, contour after contour."""
    lengths: Array
    interior: Array
    """For each contour, whether it runs around a hole."""

    @classmethod
    def of(cls, mask: Mask) -> "Contours":
        chains, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
        if not chains:
            return cls(np.zeros((0, 2), np.int32), np.zeros(0, int), np.zeros(0, bool))
        lengths = np.array([len(chain) for chain in chains])
        return cls(np.concatenate(chains).reshape(-1, 2), lengths, hierarchy.reshape(-1, 4)[:, 3] >= 0)

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def curve(self) -> Array:
        """The points without the pixels' staircase, which bends short chords and adds 5% of length."""
        curve: Array = self.points.astype(np.float32)
        before, after = self.along(-1), self.along(1)
        for _ in range(2):
            curve = (curve.take(before, axis=0) + curve + curve.take(after, axis=0)) / 3
        return curve

    def along(self, steps: int) -> Array:
        """For each point, the index of the one `steps` further round its contour, or back if negative."""
        start, length = np.repeat(self.starts, self.lengths), np.repeat(self.lengths, self.lengths)
        return start + (np.arange(len(start)) - start + steps) % length


@dataclass(frozen=True, eq=False)
class Loop:
    outline: Array
    """Column and row of the ink pixels around the hole."""
    deviation: float
    """Paper B's f22 (eq. 5), in pixels: the spread of the outline's distances from the centre of gravity."""
    roundness: float
    """Paper B's f23 (eq. 6, with the squared perimeter): 1 for a circle, less for any other shape."""


def find_loops(contours: Contours, *, least_area: float) -> list[Loop]:
    """The holes of at least this many pixels. Smaller ones are flaws in the ink."""
    loops = []
    for start, length in zip(
        contours.starts[contours.interior], contours.lengths[contours.interior], strict=True
    ):
        outline = contours.points[start : start + length]
        moments = cv2.moments(outline)
        # Pick's theorem: the pixels strictly inside the outline.
        if moments["m00"] - length / 2 + 1 < max(least_area, 2):
            continue
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        smooth = contours.curve[start : start + length]
        roundness = 4 * np.pi * cv2.contourArea(smooth) / cv2.arcLength(smooth, closed=True) ** 2
        loops.append(Loop(outline, float(np.hypot(*(outline - centre).T).std()), float(roundness)))
    return loops
