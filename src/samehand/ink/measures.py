"""The two lengths that set the scale of a piece of writing, whatever the resolution."""

import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.runs import Runs

WIDTH_SAMPLES = 700


def spacing_of_runs(runs: Runs) -> float:
    """The typical distance in pixels between the centres of neighbouring strokes along a row; 0 if none.

    It is the geometric mean of the middle half of the distances, which leaves out the gaps between words.
    """
    if len(runs) < 2:
        return 0.0
    gap = runs.start[1:] - runs.stop[:-1]
    # A gap far narrower than the pen is a flaw in one stroke, not the space between two.
    flaw = 0.3 * np.median(runs.length[:: len(runs) // WIDTH_SAMPLES + 1])
    doubled = np.diff(runs.start + runs.stop)[(runs.row[1:] == runs.row[:-1]) & (gap > flaw)]
    if not len(doubled):
        return 0.0
    counts = np.bincount(doubled)[1:]
    return float(np.exp(_midmean(np.log(np.arange(1, len(counts) + 1) / 2), counts)))


def width_of_runs(runs: Runs, mask: Mask) -> float:
    """A straight stroke that measures h along a row and v down a column is 1 / sqrt(1/h² + 1/v²) wide."""
    if not len(runs):
        return 0.0
    runs = runs[:: len(runs) // WIDTH_SAMPLES + 1]
    reach = int(min(2 * np.median(runs.length), 200)) + 3
    flat, place = mask.reshape(-1), runs.row * mask.shape[1] + runs.middle
    up, down = (ink_beyond(flat, place, step, reach) for step in (-mask.shape[1], mask.shape[1]))
    tall = np.where(np.maximum(up, down) < reach, up + down + 1, np.inf)
    widths = np.sort(1 / np.hypot(1 / runs.length, 1 / tall))
    return _midmean(widths, np.ones(len(widths)))


def ink_beyond(flat: Array, places: Array, step: int, limit: int) -> Array:
    """How many pixels of unbroken ink, up to `limit`, follow each place of a flat mask, `step` apart."""
    unbroken = np.full(len(places), 1, np.uint8)
    count, probes = np.zeros(len(places), np.uint16), places.copy()
    for _ in range(limit):
        probes += step
        unbroken &= flat.take(probes, mode="clip")
        count += unbroken
    return np.minimum(count, places // -step if step < 0 else (len(flat) - 1 - places) // step)


def _midmean(ascending: Array, counts: Array) -> float:
    """The mean of the values between the quartiles."""
    total = counts.sum()
    weights = np.diff(np.cumsum(counts).clip(total / 4, 3 * total / 4), prepend=total / 4)
    return float(weights @ ascending / weights.sum())
