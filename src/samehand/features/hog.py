"""Histograms of oriented gradients around keypoints: f17 of paper B, after Dalal and Triggs (2005)."""

import cv2
import numpy as np
from numba import njit

from samehand.arrays import Array, Mask
from samehand.features.codebook import unit

ORIENTATIONS = 8
CELLS = 2
"""On each side of the window."""
_CELL = 6
"""Pixels on a cell's side, once the ink is scaled."""


def keypoint_hogs(mask: Mask, keypoints: Array, window: float) -> Array:
    """For each (column, row), the L2-normalised histograms of a window that is `window` pixels on a side."""
    scale = CELLS * _CELL / window
    # Halving by area and then a small linear step is several times quicker than one step by area.
    small, shrunk = np.pad(mask, CELLS * _CELL * int(np.ceil(1 / scale))), 1.0
    margin = (small.shape[0] - mask.shape[0]) // 2
    while scale / shrunk < 0.6:
        even = small[: len(small) // 2 * 2, : small.shape[1] // 2 * 2]
        small, shrunk = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), shrunk / 2
    small = cv2.GaussianBlur(cv2.resize(small, None, fx=scale / shrunk, fy=scale / shrunk), (0, 0), 0.8)
    corners = np.rint((keypoints + margin + 0.5) * scale - CELLS * _CELL / 2).astype(np.int64)
    strength, angle = cv2.cartToPolar(cv2.Sobel(small, cv2.CV_32F, 1, 0), cv2.Sobel(small, cv2.CV_32F, 0, 1))
    return unit(_histograms(strength, angle, corners, CELLS, _CELL))


@njit(cache=True)
def _histograms(strength: Array, angle: Array, corners: Array, cells: int, cell: int) -> Array:
    hogs = np.zeros((len(corners), cells * cells * ORIENTATIONS), np.float32)
    for index in range(len(corners)):
        for down in range(cells * cell):
            for across in range(cells * cell):
                row, column = corners[index, 1] + down, corners[index, 0] + across
                if strength[row, column] > 0:
                    first = (down // cell * cells + across // cell) * ORIENTATIONS
                    turn = angle[row, column] * ORIENTATIONS / (2 * np.pi)
                    past = turn - int(turn)
                    hogs[index, first + int(turn) % ORIENTATIONS] += strength[row, column] * (1 - past)
                    hogs[index, first + (int(turn) + 1) % ORIENTATIONS] += strength[row, column] * past
    return hogs
