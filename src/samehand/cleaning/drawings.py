"""Marks far larger than words: framing lines, underlines, diagrams and stamps."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samehand.arrays import Array
from samehand.ink.components import Components
from samehand.ink.runs import Runs, ranges

LONG_LINE = 9.0
"""In stroke spacings: further than the pen goes in any letter without meeting or turning back on itself."""
THREADY = 9
"""Stroke widths between strokes."""
CELLS_PER_SPACING = 3
WINDOW = 7
LONE_STROKE = 2.4
"""How many windows' widths of cells one stroke fills at most, as it crosses a window."""
STRAIGHT = 0.62
"""How far, in cells, its ink strays from a straight line there."""
STAMP_SIDE = 2.5
"""In heights of a word."""


def long_lines(parts: Components, pen: float, spacing: float) -> Runs | None:
    """Long strokes that run alone. Words that such a line touches are cut free and stay."""
    large = parts.size >= LONG_LINE * spacing
    # A long word has many strokes for its length. Only a tall or a bare component is worth tracing.
    travel = 2.2 * max(0.4, pen / spacing)
    if spacing > THREADY * pen:
        travel = 0.2  # A hasty hand draws whole words out into one wavy line.
    large &= (parts.height > 5 * spacing) | (parts.total() < travel * parts.width)
    if not large.any():
        return None
    runs = parts.runs_of(large)
    cell = max(spacing / CELLS_PER_SPACING, 1.5 * pen, 2)
    rows, columns = np.repeat(runs.row, runs.length), ranges(runs.start, runs.length)
    shape = (int(runs.shape[0] / cell) + 1, int(runs.shape[1] / cell) + 1)
    place = (rows / cell).astype(np.intp) * shape[1] + (columns / cell).astype(np.intp)
    ink = np.bincount(place, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    lone = _lone_cells(np.minimum(ink / (0.6 * pen * cell), 1))
    # A line goes on beyond each stroke that crosses it.
    pieces = Components.of(cv2.dilate(lone, np.ones((3, 3), np.uint8)))
    line_cells = pieces.runs_of((pieces.size - 2) * cell >= LONG_LINE * spacing).mask()
    on_line = line_cells.reshape(-1).take(place) > 0
    # What is left of a component that was mostly line is the corners and knots of a drawing.
    label = np.repeat(parts.label[large.take(parts.label)], runs.length)
    on_line |= (np.bincount(label, on_line, len(parts)) > 0.75 * parts.area).take(label)
    if not on_line.any():
        return None
    found = np.zeros(runs.shape, np.uint8)
    found[rows[on_line], columns[on_line]] = 255
    return Runs.of(found)


def _lone_cells(filled: Array) -> Array:
    """The cells around which the ink is a single, fairly straight stroke."""
    rows, columns = np.divmod(np.flatnonzero(filled > 0), filled.shape[1])
    windows = sliding_window_view(np.pad(filled, WINDOW // 2), (WINDOW, WINDOW))[rows, columns]
    y, x = np.indices((WINDOW, WINDOW), np.float32).reshape(2, -1) - WINDOW // 2
    total = windows.sum(axis=(1, 2))
    mean_x, mean_y, xx, xy, yy = (
        np.stack([x, y, x * x, x * y, y * y]) @ windows.reshape(len(rows), -1).T / total
    )
    xx, xy, yy = xx - mean_x**2, xy - mean_x * mean_y, yy - mean_y**2
    across = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    lone = np.zeros(filled.shape, np.uint8)
    lone[rows, columns] = (total <= LONE_STROKE * WINDOW) & (across < STRAIGHT**2)
    return lone


def dashes(parts: Components, pen: float, spacing: float) -> Array:
    """Level strokes that stand alone and outrun any hyphen or t-bar: underlines and ends of rules."""
    flat = (parts.height <= 2.5 * pen) | (parts.total() <= 1.3 * parts.height)
    bare = parts.area < 1.7 * pen * parts.width
    return flat & bare & (parts.width >= 4 * np.maximum(spacing, parts.height))


def stamps(parts: Components, word_height: float) -> Array:
    """Large, compact, heavily inked components, with all that lies inside them."""
    shorter = np.minimum(parts.width, parts.height)
    cover = parts.area / (parts.width * parts.height)
    wordlike = (parts.height > 0.7 * word_height) & (parts.width > word_height)
    usual_cover = np.median(cover[wordlike]) if wordlike.any() else 1.0
    engraved = (parts.holes >= 60) & (shorter > 0.6 * STAMP_SIDE * word_height)
    compact = ((shorter > STAMP_SIDE * word_height) | engraved) & (parts.size < 2 * shorter)
    found = np.zeros(len(parts), bool)
    for index in np.flatnonzero(compact & (parts.holes >= 15)).tolist():
        inside = parts.centred_in(index) & (parts.size <= parts.size[index])
        # Lines of writing that touch have paper between them, so they cover less than a word does.
        if parts.area[inside].sum() > max(0.2, 0.9 * usual_cover) * parts.width[index] * parts.height[index]:
            found |= inside
    return found
