"""Keypoints on the strokes, and the graph of the strokes between them (paper A, section 5.3)."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numba import njit
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from samehand.arrays import Array, Mask
from samehand.ink.sift import sift_keypoints
from samehand.ink.skeleton import Skeleton, pruned_skeleton


class KeypointKind(IntEnum):
    END = 1
    BRANCH = 2
    BEND = 3
    SIFT = 4


@dataclass(frozen=True, eq=False)
class StrokeGraph:
    skeleton: Skeleton
    keypoints: Array
    """Column and row of each keypoint."""
    kinds: Array
    """The `KeypointKind` of each keypoint."""
    edges: Array
    """For each stroke between two keypoints, their indices. Two strokes may join the same two."""
    spans: Array
    """For each edge, where its first and last pixel are in `skeleton.points`."""

    def path(self, edge: int) -> Array:
        """Column and row of the edge's skeleton pixels, in order, with both keypoints."""
        first, last = self.spans[edge]
        return self.skeleton.points[first : last + 1]


def stroke_graph(
    mask: Mask, *, sift_points: Array | None = None, skeleton: Skeleton | None = None
) -> StrokeGraph:
    """Cut the pruned skeleton at its ends, branches and bends, and at the SIFT keypoints on the ink.

    `sift_points` and `skeleton` spare finding those again. An empty `sift_points` leaves SIFT out.
    """
    skeleton = skeleton or pruned_skeleton(mask)
    points, starts = skeleton.points, skeleton.starts
    kinds = np.zeros(len(points), np.uint8)
    # A bend is where the stroke leaves its chord by more than the skeleton's own wobble.
    kinds[_bends(points, starts, max(1.2, skeleton.stroke_width / 4))] = KeypointKind.BEND
    kinds[skeleton.degrees == 1] = KeypointKind.END
    kinds[skeleton.degrees > 2] = KeypointKind.BRANCH
    if len(points):
        _add_sift(kinds, skeleton, mask, sift_keypoints(mask).points if sift_points is None else sift_points)

    marked = np.flatnonzero(kinds)
    places = points[marked, 1].astype(np.int64) * mask.shape[1] + points[marked, 0]
    _, first_mark, node = np.unique(places, return_index=True, return_inverse=True)
    same_path = ~np.isin(marked[1:], starts)
    spans = np.column_stack([marked[:-1], marked[1:]])[same_path]
    edges = np.column_stack([node[:-1], node[1:]])[same_path]

    # Branch pixels that touch are one crossing.
    touching = (spans[:, 1] - spans[:, 0] == 1) & (kinds[spans] == KeypointKind.BRANCH).all(axis=1)
    links = coo_array((np.ones(touching.sum()), tuple(edges[touching].T)), shape=(len(first_mark),) * 2)
    merged = connected_components(links, directed=False)[1]
    kept = marked[first_mark[np.unique(merged, return_index=True)[1]]]
    return StrokeGraph(skeleton, points[kept], kinds[kept], merged[edges[~touching]], spans[~touching])


def _add_sift(kinds: Array, skeleton: Skeleton, mask: Mask, sift_points: Array) -> None:
    """Move each SIFT keypoint on the ink to the skeleton, unless it repeats a keypoint nearby."""
    sift_points = sift_points.reshape(-1, 2).astype(int)
    on_page = sift_points[((sift_points >= 0) & (sift_points < mask.shape[::-1])).all(axis=1)]
    on_ink = on_page[mask[on_page[:, 1], on_page[:, 0]] > 0]
    tree = KDTree(skeleton.points, balanced_tree=False, compact_nodes=False)
    distances, nearest = tree.query(on_ink)
    reach = max(2, round(skeleton.stroke_width))
    for index in np.unique(nearest[distances <= reach]).tolist():
        if not kinds[max(0, index - reach) : index + reach + 1].any():
            kinds[index] = KeypointKind.SIFT


@njit(cache=True)
def _bends(points: Array, starts: Array, tolerance: float) -> Array:
    """The corners of each path's Douglas-Peucker polygon, with the path's first and last pixel."""
    corner = np.zeros(len(points), np.bool_)
    pending = [(starts[path], starts[path + 1] - 1) for path in range(len(starts) - 1)]
    while pending:
        first, last = pending.pop()
        corner[first] = corner[last] = True
        chord_x, chord_y = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
        length = np.hypot(chord_x, chord_y)
        furthest, distance = -1, tolerance
        for index in range(first + 1, last):
            x, y = points[index, 0] - points[first, 0], points[index, 1] - points[first, 1]
            away = abs(x * chord_y - y * chord_x) / length if length else np.hypot(x, y)
            if away > distance:
                furthest, distance = index, away
        if furthest >= 0:
            pending.append((first, furthest))
            pending.append((furthest, last))
    return corner
