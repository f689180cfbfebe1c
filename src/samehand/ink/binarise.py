"""Part ink from paper. Darkness is always a share of the local paper's brightness, from 0 to 255."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.measures import spacing_of_runs
from samehand.ink.paper import resized
from samehand.ink.runs import Runs

FAINTEST_INK = 14
SURELY_INK = 0.58
"""Of the darkness at the heart of a typical stroke."""
POSSIBLY_INK = 0.21
"""The same, for a pixel that is darker than its surroundings: a hairline, or a stroke that fades."""
FIRM_INK = 0.55
"""The same, for a mark that must stand by itself. Show-through and smudges stay below it."""
ALWAYS_FIRM = 80
"""Pencil beside black print reaches this darkness."""
SURROUNDINGS = 1.0
"""Between the two, a pixel must be this dark beside the mean around it, which keeps narrow loops open."""
GRAINY_FROM = 2.4
"""Strokes of this breadth in pixels are smoothed. Narrower ones would be lost."""
SMALL_PICTURE = 2400
"""In a shorter picture, smoothing closes loops unless the strokes are half as broad again."""
BAND = 64
"""Rows that stay in the processor's cache between two passes."""
ROWS_SAMPLED = 160


@dataclass(frozen=True, eq=False)
class Binarised:
    mask: Mask
    firm: Mask
    """On the paper's grid: the cells in which some mark is dark enough to be ink on this side."""
    threshold: float
    """The darkness above which a pixel is surely ink."""


@dataclass(frozen=True)
class _Strokes:
    darkness: float
    breadth: float
    """Of a typical stroke along a row, in pixels."""
    spacing: float
    grain: float
    """The darkness that blank paper reaches through noise and texture."""
    bilevel: bool


def binarise(levels: list[Array], paper: Array, inside: Mask) -> Binarised:
    """`levels` is the page's pyramid. `paper` and `inside` have the size of its last level."""
    grey = levels[0]
    paper = cv2.bitwise_and(paper, inside)
    strokes = _sample_strokes(grey, paper, inside)
    if strokes is None:
        return Binarised(np.zeros_like(grey), np.zeros_like(paper), 128)
    if strokes.bilevel:
        mask = cv2.compare(grey, resized(paper // 2, grey, cv2.INTER_NEAREST), cv2.CMP_LT)
        return Binarised(mask, inside, 128)

    # The threshold varies no faster than the strokes do, so it is worked out on a reduced copy.
    level = int(np.clip(np.log2(strokes.breadth / 1.2), 0, len(levels) - 1))
    reduced = levels[level]
    local_paper = resized(paper, reduced)
    shade = cv2.subtract(local_paper, reduced)
    possibly = max(POSSIBLY_INK * strokes.darkness, strokes.grain)
    surely = max(SURELY_INK * strokes.darkness, possibly)
    # Pencil is broader than its dark cores show, and would be eaten if it filled its own surroundings.
    reach = np.clip(strokes.spacing / 4, 1.2 * strokes.breadth, 2.2 * strokes.breadth)
    window = 2 * round(reach / 2**level) + 1
    needed = cv2.blur(shade, (window, window))
    cv2.addWeighted(needed, SURROUNDINGS, local_paper, 0.4 * possibly / 255, 0, dst=needed)
    cv2.max(needed, cv2.convertScaleAbs(local_paper, alpha=possibly / 255), dst=needed)
    cv2.min(needed, cv2.convertScaleAbs(local_paper, alpha=surely / 255), dst=needed)
    limit = resized(cv2.subtract(local_paper, needed), grey)
    grainy = strokes.breadth >= GRAINY_FROM * (1.5 if max(grey.shape) < SMALL_PICTURE else 1)
    mask = _darker_when_smoothed(grey, limit) if grainy else cv2.compare(grey, limit, cv2.CMP_LT, dst=limit)

    firmly = max(min(FIRM_INK * strokes.darkness, ALWAYS_FIRM), 1.3 * possibly)
    cell = -(-len(reduced) // len(paper))
    peak = resized(cv2.dilate(shade, np.ones((cell, cell), np.uint8)), paper, cv2.INTER_NEAREST_EXACT)
    firm = cv2.compare(peak, cv2.convertScaleAbs(paper, alpha=0.9 * firmly / 255), cv2.CMP_GT)
    return Binarised(mask, firm, surely)


def _darker_when_smoothed(grey: Array, limit: Array) -> Mask:
    """Smoothing joins the grains of pencil and of a dry ballpoint. The mask overwrites `limit`."""
    for top in range(0, len(grey), BAND):
        above, band = min(top, 1), limit[top : top + BAND]
        smooth = cv2.GaussianBlur(grey[top - above : top + BAND + 1], (3, 3), 0)
        cv2.compare(smooth[above : above + BAND], band, cv2.CMP_LT, dst=band)
    return limit


def _sample_strokes(grey: Array, paper: Array, inside: Mask) -> _Strokes | None:
    """Measure the strokes where a few rows cross them, or None if nothing stands out from the paper."""
    rows = np.arange(0, len(grey), max(1, min(grey.shape) // ROWS_SAMPLED) | 1)
    sample, cells = grey[rows], rows * len(paper) // len(grey)
    local_paper = resized(paper[cells], sample)
    darkness = _darkness(sample, local_paper)
    on_sheet = resized(inside[cells], sample[:, ::3], cv2.INTER_NEAREST)
    counts = cv2.calcHist([darkness[:, ::3].copy()], [0], on_sheet, [256], [0, 256]).ravel()
    # Ink lies on one side only, so the lighter half of the pixels shows the paper's own noise.
    low, middle = np.searchsorted(np.cumsum(counts), np.array([0.16, 0.6]) * counts.sum())
    grain = max(FAINTEST_INK, middle + 2.5 * (middle - low))
    marks = Runs.of(darkness > grain)
    if len(marks) < 4:
        return None
    peaks = _peaks(darkness, marks)
    written = _look_written(grey, rows[marks.row], marks, np.maximum(peaks / 3, grain), local_paper)
    if np.count_nonzero(written) >= 20:
        peaks = peaks[written]
        marks[~written].paint(darkness, 0)
    # Weighing by the square keeps a lot of faint texture or show-through from passing for the ink.
    weights = np.cumsum(np.bincount(peaks, minlength=256) * np.square(np.arange(256) - grain))
    typical = float(np.searchsorted(weights, 0.4 * weights[-1]))
    cores = Runs.of(darkness > max(0.4 * typical, 0.9 * grain))
    breadth = float(np.mean(np.sort(cores.length)[: 3 * len(cores) // 4 + 1]))
    bilevel = not cv2.countNonZero(cv2.inRange(sample, (1,), (254,)))
    return _Strokes(typical, breadth, spacing_of_runs(cores), grain, bilevel)


def _look_written(grey: Array, rows: Array, marks: Runs, least: Array, local_paper: Array) -> Array:
    """Specks and rules would mislead. Writing has more ink a little aside and below, and soon bends."""
    step = max(2, max(grey.shape) // 1000)
    lightest = local_paper[marks.row, marks.middle] * (1 - least / 255)

    def inked(drop: int, columns: Array) -> Array:
        places = (rows + drop) * grey.shape[1] + columns
        return grey.reshape(-1).take(places, mode="clip").min(axis=0) < lightest

    aside = step * np.arange(1, 4)[:, None]
    own = marks.middle + np.arange(-1, 2)[:, None]
    straight = inked(10 * step, own) & inked(-10 * step, own)
    return inked(3 * step, np.vstack([marks.start - 1 - aside, marks.stop + aside])) & ~straight


def _darkness(grey: Array, paper: Array) -> Array:
    return cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, 1), scale=255)


def _peaks(darkness: Array, marks: Runs) -> Array:
    """Between one mark and the next all is lighter, so each maximum may run on to the next start."""
    return np.maximum.reduceat(darkness.reshape(-1), marks.row * darkness.shape[1] + marks.start)
