"""Word slant from the Wigner-Ville distribution of vertical projections (paper B, II-A 3).

The idea is that of Kavallieratou, Fakotakis and Kokkinakis (2001): shear the word through a range of angles,
and keep the one whose projection has the most intense distribution.
"""

import numpy as np
from numba import njit

from samehand.arrays import Array
from samehand.layout.pieces import Piece

_STEP = 2.0
_ANGLES = np.arange(-60, 60 + _STEP, _STEP)
_SHEARS = np.tan(np.radians(_ANGLES))


def slant(word: Piece, text_height: float) -> float:
    """Degrees from the page's vertical; positive leans to the right."""
    lags = max(1, round(text_height / 12))
    intensity = _intensities(word.rows, word.columns, _SHEARS, np.hanning(2 * lags + 3)[lags + 1 : -1])
    best = int(np.clip(intensity.argmax(), 1, len(_ANGLES) - 2))
    before, peak, after = intensity[best - 1 : best + 2]
    curvature = before - 2 * peak + after
    if np.ptp(intensity) <= 1e-9 * peak:
        return 0.0
    between = np.clip((before - after) / (2 * curvature), -1, 1) if curvature < 0 else 0
    return float(_ANGLES[best] + _STEP * between)


@njit(cache=True, fastmath=True)
def wigner_ville_crest(signal: Array, window: Array) -> Array:
    """At each place n, the greatest intensity of W(n, f) = sum_k window[|k|] x[n+k] x[n-k] exp(-4 pi i f k).

    No term is negative for a projection, so the greatest is at f = 0 and needs no Fourier transform.
    """
    crest = window[0] * signal * signal
    for lag in range(1, len(window)):
        for place in range(lag, len(signal) - lag):
            crest[place] += 2 * window[lag] * signal[place + lag] * signal[place - lag]
    return crest


@njit(cache=True, fastmath=True)
def _intensities(rows: Array, columns: Array, shears: Array, window: Array) -> Array:
    # A projection is the running sum of where runs of ink start and stop, and those are few.
    edges = [(0.0, 0.0, 0.0)][:0]
    left, last = columns.min(), len(rows) - 1
    for pixel in range(len(rows)):
        row, column = float(rows[pixel] - rows[0]), float(columns[pixel] - left)
        if pixel == 0 or rows[pixel - 1] != rows[pixel] or columns[pixel - 1] != columns[pixel] - 1:
            edges.append((row, column, 1.0))
        if pixel == last or rows[pixel + 1] != rows[pixel] or columns[pixel + 1] != columns[pixel] + 1:
            edges.append((row, column + 1, -1.0))
    height, width = rows[last] - rows[0], columns.max() - left
    intensities = np.zeros(len(shears))
    for index, shear in enumerate(shears):
        # A quarter pixel, so that the upright word is blurred by interpolation as the sheared ones are.
        offset = len(window) + max(0.0, -shear * height) + 0.25
        changes = np.zeros(int(width + abs(shear) * height) + 2 * len(window) + 4)
        for row, column, sign in edges:
            place = column + shear * row + offset
            changes[int(place)] += sign * (1 - (place - int(place)))
            changes[int(place) + 1] += sign * (place - int(place))
        for intensity in wigner_ville_crest(np.cumsum(changes), window):
            intensities[index] += intensity * intensity
    return intensities
