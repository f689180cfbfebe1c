"""The direction in which lines of writing, or rules, run."""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.ink.runs import Runs

GRID = 256
ANGLES = 360
NATURAL_SKEW = 3.0
"""Degrees. Lines that rise or fall by less are left as the writer made them."""


def line_strengths(runs: Runs, scale: float) -> Array:
    """How strongly the ink falls into lines at each of `ANGLES` directions, anticlockwise over half a turn.

    A ray of the power spectrum is the spectrum of the projection across it, so one transform tries every
    direction. `scale` is a length, such as the stroke spacing, below which detail says nothing about lines.
    """
    x, y = runs.middle - runs.start.min(), runs.row - runs.row[0]
    cell = max(scale / 3, (max(x.max(), y[-1]) + 1) / (GRID - 1))
    # Dither, or the rows that were sampled would beat against the grid and pass for level lines.
    dither = np.arange(len(runs)) * 40503 & 255
    place = (y / cell + dither / 256).astype(np.intp) * GRID + (x / cell).astype(np.intp)
    weight = np.minimum(runs.length, 2 * cell)
    density = np.bincount(place, weight, GRID * GRID).astype(np.float32).reshape(GRID, GRID)
    real, imaginary = cv2.split(cv2.dft(density, flags=cv2.DFT_COMPLEX_OUTPUT))
    power = real * real + imaginary * imaginary
    rays = cv2.remap(power, _RAY_X, _RAY_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    # The longest waves show the outline of the block of text, and not its lines.
    waves = GRID * cell / _RADII
    return rays @ (_RADII * np.exp(-np.square(waves / (12 * scale)))).astype(np.float32)


def nearest_skew(strengths: Array) -> float:
    """The strongest direction, in degrees anticlockwise from the nearer of rows and columns."""
    best = int(np.argmax(strengths))
    near = best + np.arange(-6, 7)
    weights = (strengths.take(near, mode="wrap") - 0.7 * strengths[best]).clip(0) + 1e-9
    return float((180 / ANGLES * (weights @ near) / weights.sum() + 45) % 90 - 45)


def askew(strengths: Array) -> float:
    """The skew if it is plain and large enough to correct, and otherwise 0."""
    skew = nearest_skew(strengths)
    square = strengths.reshape(2, -1).take(np.arange(-4, 5), axis=1).max()
    # In a few words, the slant of the strokes can outweigh the line that they stand on.
    plain = abs(skew) < 8 or strengths.max() > 2.5 * square
    return skew if plain and abs(skew) >= NATURAL_SKEW else 0.0


_RADII = np.arange(2, GRID // 2, dtype=np.float32)
_TURNS = np.arange(ANGLES, dtype=np.float32)[:, None] * np.float32(np.pi / ANGLES)
_RAY_X, _RAY_Y = _RADII * np.sin(_TURNS), _RADII * np.cos(_TURNS)
