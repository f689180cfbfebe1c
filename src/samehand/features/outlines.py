"""Strokes redrawn at one size with one pen, as evenly spaced points around their outlines.

Pen width, ink and resolution are gone after this step.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.thinning import thin

SPACING = 25.0
"""Pixels between neighbouring strokes along a row, after rescaling."""
STEP = 2.0
"""Pixels between the points of an outline."""
_PEN = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class Outlines:
    """Closed curves, end to end in one array. A point is the complex number x + iy."""

    points: Array
    lengths: Array

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        """Without the cached indices, which are several times as large."""
        return Outlines, (self.points, self.lengths)

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def following(self) -> Array:
        """For each point, the index of the next on its curve."""
        index = np.arange(1, len(self.points) + 1)
        index[self.starts + self.lengths - 1] = self.starts
        return index

    @cached_property
    def preceding(self) -> Array:
        index = np.arange(-1, len(self.points) - 1)
        index[self.starts] = self.starts + self.lengths - 1
        return index

    def ahead(self, steps: int) -> Array:
        """For each point, the index of the one `steps` further round its curve (back, if negative)."""
        if steps == 0:
            return np.arange(len(self.points))
        if steps in (1, -1):
            return self.following if steps == 1 else self.preceding
        if steps not in self._jumps:
            half = int(steps / 2)
            self._jumps[steps] = self.ahead(half).take(self.ahead(steps - half))
        return self._jumps[steps]

    @cached_property
    def _jumps(self) -> dict[int, Array]:
        return {}

    def chords(self, start: int, end: int) -> Array:
        """For each point, the vector from `start` steps ahead of it to `end` steps ahead."""
        return self.points.take(self.ahead(end)) - self.points.take(self.ahead(start))

    def mapped(self, linear: Array) -> "Outlines":
        """Under a 2 x 2 map of (x, y)."""
        points = self.points.view(np.float32).reshape(-1, 2) @ linear.T.astype(np.float32)
        return Outlines(points.view(np.complex64).ravel(), self.lengths)

    def smoothed(self, passes: int) -> "Outlines":
        points = self.points
        for _ in range(passes):
            points = (points.take(self.preceding) + points.take(self.following) + points) * np.float32(1 / 3)
        return Outlines(points, self.lengths)

    def resampled(self, step: float) -> "Outlines":
        """The same curves with a point about every `step` pixels."""
        moves = self.chords(0, 1)
        distances = np.abs(moves) + np.float32(1e-4)
        reached = np.cumsum(distances, dtype=np.float64) - distances
        perimeters = np.add.reduceat(distances, self.starts, dtype=np.float64)
        counts = np.maximum(np.rint(perimeters / step).astype(np.intp), 1)
        along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 0.5
        wanted = np.repeat(reached[self.starts], counts) + along * np.repeat(perimeters / counts, counts)
        position = np.interp(wanted, np.r_[reached, perimeters.sum()], np.arange(len(reached) + 1.0))
        index = position.astype(np.intp)
        fraction = (position - index).astype(np.float32)
        return Outlines(self.points.take(index) + moves.take(index) * fraction, counts)

    def curves(self, chosen: Array) -> "Outlines":
        """The curves for which `chosen` is true."""
        return Outlines(self.points[np.repeat(chosen, self.lengths)], self.lengths[chosen])


def rescale(mask: Mask, scale: float, stroke_width: float) -> Mask:
    """Resize ink without breaking hairlines or leaving the steps of the old pixels."""
    level = np.clip(30 * stroke_width * scale, 50, 127)
    while scale < 0.6:
        mask, scale = cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), scale * 2
    height, width = mask.shape
    resized = cv2.resize(mask, (max(round(width * scale), 1), max(round(height * scale), 1)))
    cv2.blur(resized, (3, 3), dst=resized)
    return cv2.threshold(resized, level, 255, cv2.THRESH_BINARY, dst=resized)[1]


def trace(mask: Mask) -> Outlines:
    """The outlines of the ink's skeleton drawn with a pen of three pixels."""
    redrawn = cv2.dilate(thin(mask), _PEN)
    contours = cv2.findContours(redrawn, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        return Outlines(np.zeros(1, np.complex64), np.ones(1, np.intp))
    lengths = np.fromiter(map(len, contours), np.intp, len(contours))
    points = np.concatenate(contours).astype(np.float32).reshape(-1).view(np.complex64)
    return Outlines(points, lengths).smoothed(2)
