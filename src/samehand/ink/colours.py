"""Tell a page's inks apart by hue, whatever the paper and the pressure of the pen."""

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.runs import Runs

TINT_BINS = 25
TINT_RANGE = 0.75
"""A tint is how unevenly an ink absorbs red, green and blue: 0 for black, about 0.5 for a vivid red."""
LEAST_SHARE = 0.004
OTHER_TINT = 0.17
MOST_INKS = 4
ROWS_SAMPLED = 140
_OPPONENTS = np.array([(1, -0.5, -0.5), (0, 0.866, -0.866)], np.float32).T


def find_colours(pixels: Array, mask: Mask, firm: Mask, paper: Array) -> tuple[Array, Array]:
    """`Ink.colours` and `Ink.colour_map`. `firm` and `paper` share one coarse grid."""
    colour_map = np.minimum(firm, 1)
    # Most pages have one ink, and a few rows are enough to see that.
    cell, absorbed = _sample(pixels, mask, firm, paper, max(1, min(mask.shape) // ROWS_SAMPLED) | 1)
    if not len(cell):
        return np.zeros((1, 3), np.uint8), colour_map
    kind = np.zeros(len(cell), np.intp)
    if pixels.ndim == 3 and len(centres := _commonest(_tints(absorbed, cell, firm.shape))) > 1:
        cell, absorbed = _sample(pixels, mask, firm, paper, max(1, len(mask) // len(firm) // 2))
        # Where two inks cross, each cell must mostly speak for itself.
        tints = 0.25 * _tints(absorbed, cell, firm.shape) + 0.75 * _tint(_pooled(absorbed, cell))
        kind = np.argmax(tints @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
        # A firm cell that no sample fell in takes the ink of its neighbours.
        sampled = np.zeros_like(colour_map)
        sampled.reshape(-1)[cell] = kind + 1
        nearby = cv2.dilate(sampled, np.ones((3, 3), np.uint8)).clip(1)
        colour_map *= np.where(sampled > 0, sampled, nearby)
    counts = np.bincount(kind).clip(1)
    means = np.stack([np.bincount(kind, channel) / counts for channel in absorbed.T], axis=1)
    return np.rint(255 * (1 - means)).astype(np.uint8), colour_map


def _sample(pixels: Array, mask: Mask, firm: Mask, paper: Array, row_step: int) -> tuple[Array, Array]:
    """For the firm strokes that some rows cross: their cells, and how much of each channel they absorb."""
    height, width = mask.shape
    runs = Runs.of(mask, row_step=row_step)
    rows, columns = runs.row, runs.middle
    cell = rows * firm.shape[0] // height * firm.shape[1] + columns * firm.shape[1] // width
    on_firm = np.flatnonzero(firm.reshape(-1).take(cell))
    cell, place = cell[on_firm], (rows * width + columns)[on_firm]
    seen = pixels.reshape(height * width, -1).take(place, axis=0).astype(np.float32)
    light = paper.reshape(-1).take(cell)[:, None] * _paper_colour(pixels, mask) + np.float32(1)
    return cell, np.broadcast_to((1 - seen / light).clip(0, 1), (len(seen), 3))


def _paper_colour(pixels: Array, mask: Mask) -> Array:
    """The paper's red, green and blue for a grey level of 1."""
    if pixels.ndim == 2:
        return np.ones(1, np.float32)
    step = max(1, min(mask.shape) // 20)
    sample = pixels[::step, ::step].reshape(-1, 3).astype(np.float32) + 1
    grey = sample @ np.array([0.299, 0.587, 0.114], np.float32)
    lighter = grey >= np.median(grey)
    return np.median(sample[lighter] / grey[lighter, None], axis=0)


def _tints(absorbed: Array, cell: Array, grid: tuple[int, ...]) -> Array:
    """Each sample's tint, pooled with its neighbours': scanners and JPEG fringe thin strokes with colour."""
    shape = (grid[0] // 2 + 1, grid[1] // 2 + 1)
    block = cell // grid[1] // 2 * shape[1] + cell % grid[1] // 2
    pooled = np.empty_like(absorbed)
    for channel in range(3):
        sums = np.bincount(block, absorbed[:, channel], shape[0] * shape[1]).astype(np.float32)
        pooled[:, channel] = cv2.GaussianBlur(sums.reshape(shape), (3, 3), 0.6).reshape(-1).take(block)
    return _tint(pooled)


def _pooled(absorbed: Array, cell: Array) -> Array:
    return np.stack([np.bincount(cell, channel).take(cell) for channel in absorbed.T], axis=1)


def _tint(absorbed: Array) -> Array:
    return absorbed @ _OPPONENTS / (absorbed @ np.ones(3, np.float32) + 1e-3)[:, None]


def _commonest(tints: Array) -> Array:
    """The separate peaks of the tints' histogram, highest first."""
    bin_width = 2 * TINT_RANGE / TINT_BINS
    bins = ((tints + TINT_RANGE) / bin_width).astype(np.intp).clip(0, TINT_BINS - 1)
    counts = np.bincount(bins[:, 0] * TINT_BINS + bins[:, 1], minlength=TINT_BINS**2).astype(np.float32)
    density: Array = cv2.boxFilter(counts.reshape(TINT_BINS, -1), -1, (3, 3), normalize=False)
    density += counts.reshape(TINT_BINS, -1)
    highest_near = cv2.dilate(density, np.ones((3, 3), np.uint8))
    peaks = np.argwhere((density == highest_near) & (density > LEAST_SHARE * len(tints)))
    centres: list[Array] = []
    for peak in sorted(peaks, key=lambda peak: -density[tuple(peak)]):
        centre = (peak + 0.5) * bin_width - TINT_RANGE
        if all(np.linalg.norm(centre - other) > OTHER_TINT for other in centres):
            centres.append(centre)
    return np.array(centres[:MOST_INKS], np.float32)
