"""SIFT keypoints of the ink (Lowe, 2004), and their upright descriptors."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array, Mask

_BORDER = 16
_MOST_PIXELS = 36_000_000
"""In the pyramid's first octave, at 60 bytes each. A larger block of writing starts an octave higher."""


@dataclass(frozen=True, eq=False)
class SiftKeypoints:
    points: Array
    """Column and row on the page."""
    _image: Array
    _keypoints: list[cv2.KeyPoint]

    def upright_descriptors(self) -> Array:
        """128 bytes for each keypoint. They are not turned, because direction tells writers apart."""
        if not self._keypoints:
            return np.zeros((0, 128), np.uint8)
        return np.asarray(cv2.SIFT.create().compute(self._image, self._keypoints)[1]).astype(np.uint8)


def sift_keypoints(mask: Mask) -> SiftKeypoints:
    left, top, width, height = cv2.boundingRect(mask)
    # OpenCV doubles its input. Halving it first starts the pyramid at the scan's own scale; the octave
    # below that costs three times all the others, and on a binary image finds the pixels' staircases.
    shrink = 2
    while width * height * 4 > _MOST_PIXELS * shrink**2:
        shrink *= 2
    padding = ((_BORDER, _BORDER + -height % shrink), (_BORDER, _BORDER + -width % shrink))
    cropped = np.pad(mask[top : top + height, left : left + width], padding)
    image = cv2.resize(cropped, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    # A keypoint comes once for each of its orientations.
    keypoints = list({keypoint.pt: keypoint for keypoint in cv2.SIFT.create().detect(image)}.values())
    for keypoint in keypoints:
        keypoint.angle = 0
    points = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2) * shrink
    return SiftKeypoints(np.rint(points).astype(np.int32) + np.array([left, top]) - _BORDER, image, keypoints)
