"""The directions of the strokes around a point, sampled on rings from the pen's width to a whole letter."""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.features.outlines import Outlines

DIRECTIONS = 4
RINGS = ((0.0, 1, 0), (3.5, 8, 0), (7.0, 12, 1), (12.0, 12, 1), (19.0, 12, 2), (30.0, 12, 2), (47.0, 12, 3))
"""Radius in pixels, samples, and the level of the pyramid: further rings see less sharply."""
_CELL = 2
_MARGIN = 16
_UNIT = 4096


def _direction_pyramid(outlines: Outlines, cells: Array) -> list[Array]:
    """How much stroke runs each way at each place, blurred ever more."""
    tangents = outlines.chords(-1, 1)
    direction = np.angle(tangents) * np.float32(DIRECTIONS / np.pi) + np.float32(2 * DIRECTIONS)
    lower = direction.astype(np.intp)
    share = ((direction - lower) * _UNIT).astype(np.uint16)
    columns, rows = (cells.real + 0.5).astype(np.intp), (cells.imag + 0.5).astype(np.intp)
    base = np.zeros((rows.max() + _MARGIN, columns.max() + _MARGIN, DIRECTIONS), np.uint16)
    places = (rows * base.shape[1] + columns) * DIRECTIONS
    np.add.at(base.reshape(-1), places + lower % DIRECTIONS, _UNIT - share)
    np.add.at(base.reshape(-1), places + (lower + 1) % DIRECTIONS, share)
    levels: list[Array] = [base]
    while len(levels) <= RINGS[-1][2]:
        levels.append(cv2.pyrDown(levels[-1]))
    cv2.GaussianBlur(base, (3, 3), 0, dst=base)
    return levels


def neighbourhoods(outlines: Outlines, chosen: Array) -> Array:
    """A row for each chosen point: the root of the stroke density in each direction, ring by ring."""
    corner = np.complex64(complex(outlines.points.real.min(), outlines.points.imag.min()))
    cells = (outlines.points - corner) * np.float32(1 / _CELL) + np.complex64(complex(_MARGIN, _MARGIN))
    levels = _direction_pyramid(outlines, cells)
    centres = cells.take(chosen)[:, None]
    densities = np.empty((len(chosen), ring_columns(0, len(RINGS) - 1).stop), np.float32)
    for number, (radius, samples, level) in enumerate(RINGS):
        shrink = np.float32(0.5**level)
        offsets = (radius / _CELL * np.exp(2j * np.pi * np.arange(samples) / samples)).astype(np.complex64)
        # The same places in the same order, but in long rows, on which OpenCV is quicker.
        places = (centres * shrink + offsets * shrink).view(np.float32).reshape(samples, -1, 2)
        ring = cv2.remap(levels[level], places, None, cv2.INTER_LINEAR)
        # Blurring thins a stroke out, so the further rings are turned up to count as much.
        gain = np.float32(1.7**level * 4 / _UNIT)
        np.multiply(ring.reshape(len(chosen), -1), gain, out=densities[:, ring_columns(number, number)])
    return cv2.sqrt(densities, dst=densities)


def ring_columns(first: int, last: int) -> slice:
    """The columns of the rings from `first` to `last`."""
    edges = np.cumsum([0] + [samples * DIRECTIONS for _, samples, _ in RINGS])
    return slice(int(edges[first]), int(edges[last + 1]))
