"""The papers' features are kept as sums for each line, so a group of lines is described by adding."""

import numpy as np

from samehand.arrays import Array


def counts_by_line(lines: Array, bins: Array, line_count: int, bin_count: int) -> Array:
    return np.bincount(lines * bin_count + bins, minlength=line_count * bin_count).reshape(-1, bin_count)


def even_bins(values: Array, low: float, high: float, bin_count: int) -> Array:
    """The bin of each value. Values out of range go to the bins at the ends."""
    return np.clip(np.floor((values - low) / (high - low) * bin_count + 1e-9), 0, bin_count - 1).astype(int)


def shares(counts: Array) -> Array:
    """Each row as a probability distribution; an empty row stays empty."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-9)
