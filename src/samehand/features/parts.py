"""The layout, stroke graph and loops of a page, found once for all the features that need them."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from samehand.arrays import Array
from samehand.cleaning.writing import Writing
from samehand.features.contours import Contours, Loop, find_loops
from samehand.ink.graph import StrokeGraph, stroke_graph
from samehand.ink.sift import SiftKeypoints, sift_keypoints
from samehand.ink.skeleton import Skeleton, pruned_skeleton
from samehand.layout.layout import Layout, find_layout


class Parts:
    def __init__(self, writing: Writing) -> None:
        # Holding the writing itself would keep it in the cache for ever.
        self._mask, self.ink, self._turned = writing.mask, writing.ink, writing.turned

    @cached_property
    def layout(self) -> Layout:
        return find_layout(self._mask)

    @cached_property
    def skeleton(self) -> Skeleton:
        return pruned_skeleton(self.layout.mask)

    @cached_property
    def sift(self) -> SiftKeypoints:
        return sift_keypoints(self.layout.mask)

    @cached_property
    def graph(self) -> StrokeGraph:
        return stroke_graph(self.layout.mask, sift_points=self.sift.points, skeleton=self.skeleton)

    @cached_property
    def contours(self) -> Contours:
        return Contours.of(self.layout.mask)

    @cached_property
    def loops(self) -> list[Loop]:
        return find_loops(self.contours, least_area=(0.08 * self.layout.text_height) ** 2)

    @cached_property
    def loop_lines(self) -> Array:
        """The index of each loop's line."""
        return self.line_of(np.array([loop.outline[0] for loop in self.loops], int).reshape(-1, 2))

    @property
    def skews(self) -> Array:
        """Each line's skew in degrees against the sheet's edge, before cleaning levelled the page."""
        return np.array([line.skew for line in self.layout.lines]) - ((self._turned + 45) % 90 - 45)

    def line_of(self, points: Array) -> Array:
        """The index of the line for each (column, row) on the lines' ink."""
        return self.layout.line_map[points[:, 1], points[:, 0]].astype(int) - 1


_PARTS: WeakKeyDictionary[Writing, Parts] = WeakKeyDictionary()


def parts_of(writing: Writing) -> Parts:
    """The same `Parts` for as long as the `Writing` lives."""
    return _PARTS.setdefault(writing, Parts(writing))
