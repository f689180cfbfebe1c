"""Make one writer's page vary as real writing does: other words, other letters, another pen and scanner."""

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.thinning import thin


class Passages:
    """Cuts runs of whole strokes from a page that is already at the model's scale."""

    def __init__(self, mask: Mask) -> None:
        _, self.labels, stats, centres = cv2.connectedComponentsWithStats(mask)
        self.order = 1 + np.argsort(centres[1:, 1])
        self.boxes = stats[:, :4]
        lengths = np.bincount(self.labels[thin(mask) > 0], minlength=len(stats))
        self.reached = np.cumsum(lengths[self.order])

    def cut(self, length: float, position: float) -> Mask:
        """About `length` pixels of stroke, from the top (position 0) to the bottom (1) of the page."""
        length = min(length, 0.6 * self.reached[-1])
        start = position * (self.reached[-1] - length)
        first, last = np.searchsorted(self.reached, [start, start + length])
        chosen = self.order[first : last + 1]
        left, top = self.boxes[chosen, :2].min(axis=0)
        right, bottom = (self.boxes[chosen, :2] + self.boxes[chosen, 2:]).max(axis=0)
        shade = np.zeros(len(self.boxes), np.uint8)
        shade[chosen] = 255
        return np.pad(shade.take(self.labels[top:bottom, left:right]), 8)


def random_affine(random: np.random.Generator, *, widen: float = 0.0, lean: float = 0.0) -> Array:
    angle, shear = random.normal(0, 0.022), random.normal(-lean, 0.04)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(random.normal(widen, 0.04))
    return rotation @ np.array([[stretch, shear], [0, 1 / stretch]])


def recaptured(mask: Mask, random: np.random.Generator) -> Mask:
    """The same strokes askew, blurred and ragged, perhaps with a broader pen or a coarser scanner."""
    if random.random() < 0.3:
        mask = cv2.dilate(
            mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(random.integers(2, 5)),) * 2)
        )
    affine = random_affine(random) * random.uniform(0.5, 1.3)
    height, width = mask.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ affine.T
    size = np.ptp(corners, axis=0).astype(int) + 1
    blurred = cv2.GaussianBlur(mask, (0, 0), random.uniform(0.5, 1.3))
    grey = cv2.warpAffine(blurred, np.c_[affine, -corners.min(axis=0)], (int(size[0]), int(size[1])))
    grain = cv2.GaussianBlur(random.standard_normal(grey.shape, np.float32), (0, 0), random.uniform(0.6, 1.5))
    inked = (grey > 12) & (grey + grain * random.uniform(0, 120) > random.uniform(70, 140))
    return inked * np.uint8(255)


def some_letters(mask: Mask, random: np.random.Generator) -> Mask:
    """Mostly the tall, or the narrow, or the dense ones: another language uses other letters."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    widths, heights, areas = stats[1:, 2:].T
    forms = np.log(np.c_[heights, widths, areas / (widths + heights)])
    forms = (forms - forms.mean(axis=0)) / (forms.std(axis=0) + 1e-6)
    taste = random.standard_normal(3)
    kept = forms @ taste / np.linalg.norm(taste) + random.normal(0, 0.5, len(forms)) < 0.6
    return (np.r_[False, kept] * np.uint8(255)).take(labels)
