"""Greys back from a black-and-white scan that shows them as dots, as a copier's photo mode does."""

import cv2
import numpy as np

from samehand.arrays import Array

_LONE_SHARE = 0.05
"""Dithered pages have about 0.2 lone dots for each black pixel, and thresholded pages under 0.02."""
_SMOOTHING = 1.0
"""In pixels. More would close the loops of small letters."""
_ROW_STEP = 16


def without_dither(pixels: Array) -> Array:
    """A dithered page, smoothed. Any other page as it is."""
    return cv2.GaussianBlur(pixels, (0, 0), _SMOOTHING) if _is_dithered(pixels) else pixels


def _is_dithered(pixels: Array) -> bool:
    for step in (8 * _ROW_STEP, _ROW_STEP):  # A glance settles nearly every grey page.
        if (pixels[::step, ::step] % 255).any():
            return False
    plane = pixels if pixels.ndim == 2 else pixels[:, :, 0]
    rows, above, below = plane[1:-1:_ROW_STEP], plane[:-2:_ROW_STEP], plane[2::_ROW_STEP]
    unlike_left = rows[:, 1:] != rows[:, :-1]
    lone = ((rows != above) & (rows != below))[:, 1:-1] & unlike_left[:, :-1] & unlike_left[:, 1:]
    white = np.count_nonzero(rows)
    return bool(np.count_nonzero(lone) > _LONE_SHARE * min(white, rows.size - white))
