"""The pruned skeleton, as paths between stroke ends and branches (paper A, section 3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from samehand.arrays import Array, Mask
from samehand.ink.thinning import NEIGHBOURS, thin


@dataclass(frozen=True, eq=False)
class Skeleton:
    mask: Mask
    points: Array
    """Column and row of every path's pixels, path after path. A branch recurs in each of its paths."""
    starts: Array
    """Path `i` is `points[starts[i]:starts[i + 1]]`. A ring ends on the pixel where it starts."""
    degrees: Array
    """For each of `points`, its neighbours on the skeleton: 1 at an end, 3 or more at a branch."""
    stroke_width: float
    stroke_width_deviation: float

    @property
    def stroke_length(self) -> int:
        """The skeleton's pixel count, which is paper A's measure of how far the pen went."""
        return int(cv2.countNonZero(self.mask))


def pruned_skeleton(mask: Mask) -> Skeleton:
    """Thin the ink, and drop the spurs that are shorter than half the mean stroke width."""
    ink = np.pad(mask, 1)
    image = thin(ink)
    flat, width = image.reshape(-1), image.shape[1]
    steps = np.array([row * width + column for row, column in NEIGHBOURS])
    pixels = np.flatnonzero(flat > 0)
    # From a stroke's middle, the nearest paper is half its width away, and about a quarter pixel more.
    depth = cv2.distanceTransform(ink, cv2.DIST_L2, 5).reshape(-1)
    widths = 2 * depth[pixels].astype(float) - 0.5 if len(pixels) else np.zeros(1)

    path, starts, degrees = _trace(flat, _without_corners(flat, pixels, steps), steps)
    lengths = np.diff(starts)
    first, last = degrees[starts[:-1]], degrees[starts[1:] - 1]
    spurs = (np.minimum(first, last) == 1) & (np.maximum(first, last) > 2) & (lengths - 1 < widths.mean() / 2)
    flat[path[np.repeat(spurs, lengths) & (degrees < 3)]] = 0

    path, starts, degrees = _trace(flat, _without_corners(flat, pixels, steps), steps)
    points = np.column_stack([path % width - 1, path // width - 1]).astype(np.int32)
    return Skeleton(
        image[1:-1, 1:-1].copy(), points, starts, degrees, float(widths.mean()), float(widths.std())
    )


@njit(cache=True)
def _without_corners(image: Array, pixels: Array, steps: Array) -> Array:
    """Clear the inner corners of staircases, which would count as branches. Gives the pixels left."""
    ring = np.zeros(8, np.bool_)
    for pixel in pixels:
        for side in range(8):
            ring[side] = image[pixel + steps[side]] > 0
        corner, arcs = False, 0
        for side in range(0, 8, 2):
            corner |= ring[side] and ring[(side + 2) % 8]
            arcs += not ring[side] and (ring[side + 1] or ring[(side + 2) % 8])
        if corner and arcs == 1:
            image[pixel] = 0
    return pixels[image[pixels] > 0]


@njit(cache=True)
def _trace(image: Array, pixels: Array, steps: Array) -> tuple[Array, Array, Array]:
    degree = np.zeros(len(image), np.uint8)
    for pixel in pixels:
        for step in steps:
            degree[pixel] += image[pixel + step] > 0
    walked = np.zeros(len(image), np.bool_)
    path, starts = [np.int64(0)][:0], [0]
    # Ends and branches first: what they leave unwalked is rings.
    for rings in (False, True):
        for origin in pixels:
            if walked[origin] or (degree[origin] == 2) != rings:
                continue
            walked[origin] = True
            for first_step in steps:
                previous, at = origin, origin + first_step
                if not image[at] or walked[at]:
                    continue
                path.append(origin)
                while degree[at] == 2 and not walked[at]:
                    path.append(at)
                    walked[at] = True
                    for step in steps:
                        if image[at + step] and at + step != previous:
                            previous, at = at, at + step
                            break
                path.append(at)
                starts.append(len(path))
    visited = np.array(path)
    return visited, np.array(starts), degree[visited]
