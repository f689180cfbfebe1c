"""The handwriting of one page, with everything else taken away."""

from dataclasses import dataclass, field
from functools import cached_property, reduce

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink import measures
from samehand.ink.ink import Ink
from samehand.ink.runs import Runs

REASONS = ("rules", "borders", "noise", "print", "drawings", "struck-out", "second hand")
"""Why ink may be set aside."""
ROWS_SAMPLED = 800


@dataclass(frozen=True, eq=False)
class Writing:
    mask: Mask
    """The whole sheet, upright, at the scan's own scale and stroke width."""
    ink: Ink
    notes: tuple[str, ...] = ()
    """What a user should know about how the page was read."""
    orientation_sure: bool = True
    words: int = 0
    """An estimate, from the number of strokes."""
    turned: float = 0.0
    """The degrees anticlockwise by which the ink was turned to make it upright and level."""
    from_ink: Array = field(default_factory=lambda: np.eye(3))
    """The rotation from (x, y, 1) in the ink's mask to this mask."""
    set_aside: tuple[tuple[str, Runs], ...] = ()
    """What `removed` is drawn from."""
    ruled: bool = False
    """Whether rules were erased. They are the ink that is neither kept nor in `set_aside`."""

    @classmethod
    def of(cls, mask: Mask) -> "Writing":
        """A mask that is known to hold upright handwriting alone, as black on white."""
        histogram = np.zeros(256, np.float32)
        histogram[0] = cv2.countNonZero(mask)
        histogram[255] = mask.size - histogram[0]
        return cls(mask, Ink(mask, histogram, 127))

    @cached_property
    def runs(self) -> Runs:
        return Runs.of(self.mask)

    @cached_property
    def _sampled_runs(self) -> Runs:
        sampled = np.zeros(len(self.mask), bool)
        sampled[:: max(1, min(self.mask.shape) // ROWS_SAMPLED)] = True
        return self.runs[np.flatnonzero(sampled.take(self.runs.row))]

    @cached_property
    def spacing(self) -> float:
        """The typical distance between neighbouring strokes along a row, in pixels."""
        return measures.spacing_of_runs(self._sampled_runs)

    @cached_property
    def stroke_width(self) -> float:
        return measures.width_of_runs(self._sampled_runs, self.mask)

    @property
    def removed(self) -> dict[str, Mask]:
        """For each of `REASONS` that applied, the ink that it took away, in the frame of `mask`."""
        layers: dict[str, Mask] = {}
        for reason, runs in self.set_aside:
            runs.paint(layers.setdefault(reason, np.zeros(self.mask.shape, np.uint8)), 255)
        if self.ruled:
            known = reduce(np.maximum, (layer for why, layer in layers.items() if why != "rules"), self.mask)
            ink = self.ink.mask
            if self.turned:
                # Resampling moves the edges of strokes a little, and those slivers are no rules.
                ink = cv2.warpAffine(ink, self.from_ink[:2], self.mask.shape[::-1], flags=cv2.INTER_NEAREST)
                known = cv2.dilate(known, np.ones((3, 3), np.uint8))
            layers["rules"] = cv2.subtract(ink, known)
        return layers

    @property
    def from_page(self) -> Array:
        """The homography from (x, y, 1) in the page's pixels to the mask's."""
        return self.from_ink @ self.ink.from_page

    def align(self, pixels: Array) -> Array:
        """The page's pixels in the frame of `mask`, to draw overlays on."""
        if pixels.shape[:2] == self.mask.shape and np.array_equal(self.from_page, np.eye(3)):
            return pixels
        return cv2.warpPerspective(pixels, self.from_page, self.mask.shape[::-1], borderValue=(255, 255, 255))
