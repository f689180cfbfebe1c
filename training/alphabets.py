"""Edit a hand's Latin letters in the ways in which other alphabets differ from them.

No training page is in Greek or Cyrillic. These edits teach the model to notice such a change.
"""

from collections.abc import Mapping

import cv2
import numpy as np
from trajectories import Strokes, drawn, rounded

from samehand.arrays import Array, Mask
from samehand.features.outlines import SPACING

TURNS = {"half_turned": (-1, -1), "mirrored": (-1, 1), "upended": (1, -1)}
EDITS = ("lowered", "tailed", "accented", "barred", *(f"some_{way}" for way in TURNS))
_WORD = 300
"""Pixels of stroke."""


def _heights(strokes: Strokes) -> list[Array]:
    """Above the spine of the line: about 1 at the top of the middle zone, and -1 at its foot."""
    points, cell = np.concatenate(strokes), 3
    columns, rows = (points.real / cell).astype(int), (points.imag / cell).astype(int)
    density = np.zeros((rows.max() + 1, columns.max() + 1), np.float32)
    np.add.at(density, (rows, columns), 1)
    reach, blank = SPACING / cell, cv2.BORDER_CONSTANT
    spines = cv2.GaussianBlur(density, (0, 0), sigmaX=2 * reach, sigmaY=reach / 4, borderType=blank) ** 4
    offsets = np.arange(-13, 14, dtype=np.float32)[:, None]
    moment, mass = (
        cv2.filter2D(spines, -1, by, borderType=blank)[rows, columns] for by in (offsets, offsets**0)
    )
    heights = moment / mass
    return np.split(heights / np.quantile(np.abs(heights), 0.75), np.cumsum(list(map(len, strokes)))[:-1])


def _turned(stroke: Array, heights: Array, way: str) -> tuple[Array, Array]:
    across, down = TURNS[way]
    pivot = complex(stroke.real.mean(), stroke.imag[np.abs(heights).argmin()])
    return pivot + across * (stroke - pivot).real + 1j * down * (stroke - pivot).imag, down * heights


def _tailed(stroke: Array, heights: Array, length: int) -> tuple[Array, Array]:
    """A stroke that ends going down, near the foot of the line, goes on below it."""
    if len(stroke) <= 10 or not -1.3 < heights[-1] < -0.3 or (last := stroke[-1] - stroke[-7]).imag <= 4:
        return stroke, heights
    heading = last / abs(last) + 1j
    tail = stroke[-1] + heading / abs(heading) * np.arange(1, length + 1)
    return np.r_[stroke, tail], np.r_[heights, np.full(length, -2)]


def _dashes(starts: Array, length: float, rise: float, random: np.random.Generator) -> Strokes:
    ways = (
        length * random.uniform(0.7, 1.3, len(starts)) * np.exp(-1j * random.normal(rise, 0.15, len(starts)))
    )
    return list(np.linspace(starts, starts + ways, 8).T)


def relettered(strokes: Strokes, edits: Mapping[str, float], random: np.random.Generator) -> Mask:
    """Each of `EDITS` has a strength from 0 to 1."""
    kept, tops = [], []
    lowered = random.random(1000) < edits["lowered"]
    for stroke, heights in zip(strokes, _heights(strokes), strict=True):
        if heights.min() > 1 and len(stroke) < 12 and edits["accented"]:
            continue
        for way in TURNS:
            if 25 < len(stroke) < 140 and random.random() < 0.4 * edits[f"some_{way}"]:
                stroke, heights = _turned(stroke, heights, way)
        if random.random() < 0.8 * edits["tailed"]:
            stroke, heights = _tailed(stroke, heights, int(SPACING * random.uniform(0.5, 1)))
        left = (heights < 1.25) | ~lowered.take((stroke.real / (3 * SPACING)).astype(int), mode="wrap")
        runs = np.flatnonzero(np.diff(np.r_[0, left, 0])).reshape(-1, 2)
        kept += [rounded(stroke[start:stop], 1) for start, stop in runs]
        tops.append(stroke[(heights > 0.7) & (heights < 1)])
    top, words = np.concatenate(tops), sum(map(len, strokes)) / _WORD
    accents = random.choice(top, int(1.5 * words * edits["accented"]))
    accents -= 1j * random.uniform(7, 14, len(accents))
    kept += _dashes(accents, random.uniform(3, 12), random.normal(1.2, 0.3), random)
    kept += _dashes(random.choice(top, int(1.5 * words * edits["barred"])) - 5, 0.7 * SPACING, 0.1, random)
    return drawn(kept, random)
