"""Find the sheet among desk, binder and scanner lid, and see it square on."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import Components
from samehand.ink.paper import resized, without_ink

EDGE_STEP = 0.13
"""A change of brightness by this share within three cells is an edge. Most shadows are softer."""
DIMMEST_PAPER = 0.35
"""Beside the main stretch of paper, as a share of its brightness."""
OTHER_HUE = 0.15
"""A difference in the shares of red, green and blue that tells a desk from shaded paper."""
SQUARE_ENOUGH = 0.008
"""The slope of a side, below which resampling would cost more than it gains."""


@dataclass(frozen=True, eq=False)
class Sheet:
    inside: Mask
    """Which cells of the reduced page are paper that may carry writing."""
    corners: Array | None = None
    """Clockwise from top left, in page pixels, when all four are in view and the sheet is not square on."""


def find_sheet(pixels: Array, small: Array, paper: Array) -> Sheet:
    """`small` is the reduced grey page, and `paper` the same without its ink."""
    everything = Sheet(np.full(small.shape, 255, np.uint8))
    darkest, brightest = cv2.minMaxLoc(paper)[:2]
    if darkest > 0.8 * brightest:
        return everything
    ground = without_ink(cv2.blur(resized(pixels, small), (2, 2))) if pixels.ndim == 3 else paper
    count, stretch = cv2.connectedComponents(_even(ground), connectivity=4)
    if count == 1:
        return everything
    stretch_of = stretch[::2, ::2].ravel()
    area = np.bincount(stretch_of, minlength=count).clip(1)
    brightness = np.bincount(stretch_of, paper[::2, ::2].ravel(), count) / area + 1
    shade = cv2.subtract(cv2.convertScaleAbs(paper, alpha=0.92, beta=-3), small)
    marks = np.bincount(stretch_of, shade[::2, ::2].ravel(), count)
    main = 1 + int(np.argmax(((marks + area) * brightness)[1:]))
    # A dimmer stretch is shaded paper if it is large and written on, and otherwise the ground.
    shaded = (area > 0.1 * area[main]) & (marks / brightness > 0.1 * marks[main] / brightness[main])
    is_paper = (brightness > 0.85 * brightness[main]) | (
        shaded & (brightness > DIMMEST_PAPER * brightness[main])
    )
    is_paper &= area > 0.03 * area[main]
    is_paper[0] = False
    found = is_paper.astype(np.uint8).take(stretch)
    if ground.ndim == 3:
        found = _of_papers_hue(ground, found, stretch == main)
    outline = cv2.convexHull(
        np.vstack(cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    )
    inside = cv2.fillConvexPoly(np.zeros_like(small), outline, (255,))
    inside[paper < 0.7 * DIMMEST_PAPER * brightness[main]] = 0
    corners = _corners(outline, small.shape)
    if corners is not None:
        corners = (corners + 0.5) * np.divide(pixels.shape[:2], small.shape)[::-1] - 0.5
    return Sheet(cv2.erode(inside, np.ones((5, 5), np.uint8)), corners)


def square_on(corners: Array) -> tuple[Array, tuple[int, int]]:
    """The homography that makes a rectangle of the sheet, and that rectangle's width and height."""
    top, right, bottom, left = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    width, height = round((top + bottom) / 2), round((left + right) / 2)
    rectangle = np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)], np.float32)
    return cv2.getPerspectiveTransform(corners.astype(np.float32), rectangle), (width, height)


def _of_papers_hue(ground: Array, found: Mask, main: Array) -> Mask:
    """Glare or a soft shadow can hide the sheet's edge from `_even`, but not the colour of the desk."""
    shares = ground.astype(np.float32) + 8
    shares /= (shares @ np.ones(3, np.float32))[..., None]
    usual = np.median(shares[::4, ::4][main[::4, ::4]], axis=0) if main[::4, ::4].any() else shares[main][0]
    alike: Array = found & (np.abs(shares - usual) @ np.ones(3, np.float32) < OTHER_HUE)
    pieces = Components.of(cv2.morphologyEx(alike, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)))
    return pieces.runs_of(pieces.area > 0.1 * pieces.area.max()).mask() if len(pieces) else found


def _even(ground: Array) -> Mask:
    window = np.ones((3, 3), np.uint8)
    high = cv2.dilate(ground, window)
    step = cv2.subtract(high, cv2.erode(ground, window))
    if ground.ndim == 3:
        red, _, blue = cv2.split(ground)
        warmth = cv2.morphologyEx(cv2.addWeighted(red, 0.5, blue, -0.5, 128), cv2.MORPH_GRADIENT, window)
        step, high = (np.maximum.reduce(cv2.split(image)) for image in (step, high))
        step = cv2.max(step, cv2.convertScaleAbs(warmth, alpha=3.5))  # Shade seldom changes hue abruptly.
    return (step <= cv2.convertScaleAbs(high, alpha=EDGE_STEP, beta=2)).view(np.uint8)


def _corners(outline: Array, shape: tuple[int, ...]) -> Array | None:
    if len(outline) < 4:
        return None
    rough = cv2.approxPolyDP(outline, 0.02 * cv2.arcLength(outline, True), True)
    if len(rough) != 4 or cv2.contourArea(rough) < 0.1 * shape[0] * shape[1]:
        return None
    corners = cv2.approxPolyN(outline.astype(np.float32), 4).reshape(-1, 2)
    # A side that runs along the frame is where the picture ends, and says nothing of perspective.
    middles = (corners + np.roll(corners, -1, axis=0)) / 2
    if (middles < 2).any() or (middles > np.array(shape[::-1]) - 3).any():
        return None
    if len(corners) != 4 or cv2.contourArea(outline) < 0.96 * cv2.contourArea(corners):
        return None
    around = corners - corners.mean(axis=0)
    corners = corners[np.argsort(np.arctan2(around[:, 1], around[:, 0]))]
    sides = np.abs(np.roll(corners, -1, axis=0) - corners)
    if sides[0, 0] < sides[0, 1]:
        corners = np.roll(corners, 1, axis=0)
    return corners if (sides.min(axis=1) > SQUARE_ENOUGH * sides.max(axis=1)).any() else None
