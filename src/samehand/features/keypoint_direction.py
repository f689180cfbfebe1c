"""Direction and curvature at keypoints: F_DC of paper A, section 5.3, and f18 to f21 of paper B."""

import numpy as np

from samehand.arrays import Array
from samehand.features.parts import Parts
from samehand.features.sums import counts_by_line, even_bins, shares
from samehand.ink.graph import StrokeGraph

BINS = 200


def direction(start: Array, end: Array) -> tuple[Array, Array]:
    """Paper A's eqs. 2 and 3, for points as (column, row): the cosine is down, the sine across."""
    across, down = (end - start).T
    length = np.hypot(across, down)
    return down / length, across / length


def curvature(before: Array, at: Array, after: Array) -> tuple[Array, Array]:
    """Paper A's eqs. 4 and 5: the cosine and sine of the turn at the middle point."""
    (cos_in, sin_in), (cos_out, sin_out) = direction(before, at), direction(at, after)
    return cos_out * cos_in + sin_out * sin_in, sin_out * cos_in - cos_out * sin_in


def keypoint_direction_sums(parts: Parts, bins: int = BINS) -> Array:
    """For each line, four histograms over -1 to 1: the cosine and sine of direction, and of curvature."""
    graph, count = parts.graph, len(parts.layout.lines)
    edges = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]]
    strokes, turns = _left_to_right(graph, edges), _left_to_right(graph, _turns(edges))
    measured = [(strokes[0], value) for value in direction(*strokes)]
    measured += [(turns[1], value) for value in curvature(*turns)]
    return np.hstack(
        [
            counts_by_line(parts.line_of(at), even_bins(value, -1, 1, bins), count, bins)
            for at, value in measured
        ]
    )


def keypoint_direction_vectors(sums: Array) -> Array:
    return np.hstack([shares(histogram) for histogram in np.split(sums, 4, axis=1)])


def _turns(edges: Array) -> Array:
    """Keypoints before, at and after, for every two edges that meet."""
    ends = np.concatenate([edges, edges[:, ::-1]])
    at, other = ends[np.argsort(ends[:, 0], kind="stable")].T
    turns = [np.zeros((0, 3), int)]
    for apart in range(1, int(np.bincount(at).max(initial=0))):
        first = np.flatnonzero(at[apart:] == at[:-apart])
        turns.append(np.column_stack([other[first], at[first], other[first + apart]]))
    return np.concatenate(turns)


def _left_to_right(graph: StrokeGraph, chains: Array) -> Array:
    """The points of each chain of keypoints. A scan does not show which way the pen went, so we choose."""
    points = graph.keypoints[chains]
    across, down = (points[:, -1] - points[:, 0]).T
    backwards = (across < 0) | ((across == 0) & (down < 0))
    points[backwards] = points[backwards, ::-1]
    return points.transpose(1, 0, 2)
