"""A page part way through cleaning: what is still kept, and what has been set aside."""

from functools import cached_property

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import Components
from samehand.ink.measures import spacing_of_runs, width_of_runs
from samehand.ink.runs import Runs


class Sorting:
    """Owns `mask` and changes it in place. `parts` are always its components."""

    def __init__(self, mask: Mask, *, ruled: bool = False) -> None:
        self.mask = mask
        self.ruled = ruled
        self.parts = Components.of(mask)
        self.set_aside: list[tuple[str, Runs]] = []
        self.turned = 0.0
        self.from_ink: Array = np.eye(3)

    def drop(self, reason: str, chosen: Array) -> None:
        """Set whole components aside."""
        if chosen.any():
            self._erase(reason, self.parts.runs_of(chosen))
            self.parts = self.parts.only(~chosen)

    def cut(self, reason: str, runs: Runs | None) -> None:
        """Set pieces of components aside."""
        if runs:
            self._erase(reason, runs)
            self.parts = Components.of(self.mask)

    def turn(self, degrees: float) -> None:
        """Turn anticlockwise, on a canvas that still holds the whole sheet."""
        height, width = self.mask.shape
        rotation = cv2.getRotationMatrix2D((0, 0), degrees, 1).round(12)
        corners = rotation[:, :2] @ np.array([(0, width - 1, 0, width - 1), (0, 0, height - 1, height - 1)])
        rotation[:, 2] = -corners.min(axis=1)
        size = (np.ceil(np.ptp(corners, axis=1)).astype(int) + 1).tolist()

        def turned(mask: Mask) -> Mask:
            grey = cv2.warpAffine(mask, rotation, size)
            # Just under half, so that a stroke one pixel wide stays whole.
            return cv2.threshold(grey, 110, 255, cv2.THRESH_BINARY, dst=grey)[1]

        self._forget_measures()
        self.mask = turned(self.mask)
        self.parts = Components.of(self.mask)
        self.set_aside = [(reason, Runs.of(turned(runs.mask()))) for reason, runs in self.set_aside]
        self.turned = (self.turned + degrees + 180) % 360 - 180
        self.from_ink = np.vstack([rotation, (0, 0, 1)]) @ self.from_ink

    @cached_property
    def pen(self) -> float:
        """The stroke width."""
        return width_of_runs(self.parts.runs, self.mask)

    @cached_property
    def spacing(self) -> float:
        """The stroke spacing among letters alone, without the dashes and specks that may still be there."""
        runs, pen = self.parts.runs, self.pen
        sampled = np.flatnonzero(runs.row & 3 == 0) if len(runs) > 20_000 else np.arange(len(runs))
        letters = (self.parts.height > 2.5 * pen).take(self.parts.label.take(sampled))
        return min(spacing_of_runs(runs[sampled[letters]]) or 5 * pen, 25 * pen)

    def _erase(self, reason: str, runs: Runs) -> None:
        if len(runs) > 0.05 * len(self.parts.runs):
            self._forget_measures()
        runs.paint(self.mask, 0)
        self.set_aside.append((reason, runs))

    def _forget_measures(self) -> None:
        for measure in ("pen", "spacing"):
            vars(self).pop(measure, None)
