"""The paper under the ink: how bright it is at each place, and whether the page is a negative."""

import cv2
import numpy as np

from samehand.arrays import Array

PAPER_CELLS = 300
"""The paper is judged on a copy of one to two times this many cells along its longer side."""
WIDEST_STROKE = 9
"""In cells. Anything dark and broader than this is shadow or border, and not ink."""


def resized(image: Array, like: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(image, (like.shape[1], like.shape[0]), interpolation=interpolation)


def halved(image: Array) -> Array:
    """Means of 2 x 2 pixels. An odd side is stretched, so that all levels cover the same ground."""
    height, width = image.shape[:2]
    return cv2.resize(image, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_LINEAR)


def pyramid(grey: Array) -> list[Array]:
    """The page, its half, its quarter and so on, down to the size at which the paper is judged."""
    levels = [grey]
    while len(levels) < 3 or max(levels[-1].shape) >= 2 * PAPER_CELLS:
        levels.append(halved(levels[-1]))
    return levels


def without_ink(small: Array) -> Array:
    """A closing: it lifts out strokes but keeps the edges of shadows and of the sheet where they are."""
    return cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((WIDEST_STROKE, WIDEST_STROKE), np.uint8))


def is_negative(small: Array) -> bool:
    """Ink covers less than paper does, so a neighbourhood's mean lies nearer to its paper than to its ink."""
    window = np.ones((15, 15), np.uint8)
    mean = cv2.blur(small, window.shape)
    darker = cv2.subtract(mean, cv2.erode(small, window))[::3, ::3].astype(np.float32)
    lighter = cv2.subtract(cv2.dilate(small, window), mean)[::3, ::3].astype(np.float32)
    return bool(np.square(lighter).sum() > 1.15 * np.square(darker).sum())
