"""How the pen turns: joint histograms of the directions of three chords in a row along an outline."""

import numpy as np

from samehand.arrays import Array
from samehand.features.outlines import Outlines

CHORD_STEPS = (4, 7, 11)
BINS = 12
SIZE = len(CHORD_STEPS) * BINS**3
_FINE = 24
_APART = np.abs((np.arange(_FINE)[:, None] + 0.5) * BINS / _FINE - np.arange(BINS))
_SHARES = np.maximum(0, 1 - np.minimum(_APART, BINS - _APART)).astype(np.float32)
"""Counting in fine bins and then sharing each out is soft binning at an eighth of the work."""


def chord_counts(outlines: Outlines, band: Array, bands: int) -> Array:
    """Counts of shape (bands, chord lengths, bins), where `band` says to which each point belongs."""
    histograms = []
    for steps in CHORD_STEPS:
        turns = np.angle(outlines.chords(0, steps)) * np.float32(_FINE / 2 / np.pi) + np.float32(_FINE)
        first = turns.astype(np.intp) % _FINE
        second = first.take(outlines.ahead(steps))
        cell = ((band * _FINE + first) * _FINE + second) * _FINE + second.take(outlines.ahead(steps))
        counts = np.bincount(cell, minlength=bands * _FINE**3).astype(np.float32)
        counts = _SHARES.T @ (counts.reshape(-1, _FINE) @ _SHARES).reshape(-1, _FINE, BINS)
        histograms.append((_SHARES.T @ counts.reshape(bands, _FINE, -1)).reshape(bands, -1))
    return np.stack(histograms, axis=1)


def chord_vectors(counts: Array) -> Array:
    """The roots of each histogram's shares, as a unit row for each band."""
    totals = np.maximum(counts.sum(axis=-1, keepdims=True), 1) * len(CHORD_STEPS)
    return np.sqrt(counts / totals).reshape(len(counts), -1)
