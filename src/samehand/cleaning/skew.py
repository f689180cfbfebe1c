"""The direction in which lines of writing, or rules, run."""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.ink.runs import Runs

GRID = 256
ANGLES = 360


def line_strengths(runs: Runs, scale: float) -> Array:
    """How strongly the ink falls into lines at each of `ANGLES` directions, anticlockwise over half a turn.

    A ray of the power spectrum is the spectrum of the projection across it, so one transform tries every
    direction. `scale` is a length, such as the stroke spacing, below which detail says nothing about lines.
    """
    x, y = runs.middle - runs.start.min(), runs.row - runs.row[0]
    cell = max(scale / 3, (max(x.max(), y[-1]) + 1) / GRID)
    place = (y / cell).astype(np.intp) * GRID + (x / cell).astype(np.intp)
    weight = np.minimum(runs.length, 2 * cell)
    density = np.bincount(place, weight, GRID * GRID).astype(np.float32).reshape(GRID, GRID)
    real, imaginary = cv2.split(cv2.dft(density, flags=cv2.DFT_COMPLEX_OUTPUT))
    power = real * real + imaginary * imaginary
    rays = cv2.remap(power, _RAY_X, _RAY_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    # The longest waves show the outline of the block of text, and not its lines.
    waves = GRID * cell / _RADII
    return rays @ (_RADII * np.exp(-np.square(waves / (12 * scale)))).astype(np.float32)


def strongest_direction(strengths: Array, *, around: float = 0.0, within: float = 90.0) -> float:
    """In degrees anticlockwise, no further than `within` from `around`."""
    step = 180 / ANGLES
    tried = round(around / step) + np.arange(-round(within / step), round(within / step) + 1)
    best = tried[np.argmax(strengths.take(tried, mode="wrap"))]
    near = best + np.arange(-6, 7)
    weights = (strengths.take(near, mode="wrap") - 0.7 * strengths[best % ANGLES]).clip(0) + 1e-9
    return float(step * (weights @ near) / weights.sum())


_RADII = np.arange(2, GRID // 2, dtype=np.float32)
_TURNS = np.arange(ANGLES, dtype=np.float32)[:, None] * np.float32(np.pi / ANGLES)
_RAY_X, _RAY_Y = _RADII * np.sin(_TURNS), _RADII * np.cos(_TURNS)
