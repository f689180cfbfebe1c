"""Ruled and squared paper, boxes and table lines: solid, dashed or faded, straight or gently bent.

A rule is told from a Bengali headline or an Arabic baseline by what no hand does: it keeps to one smooth
curve, within a pixel, across many words.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import linked_groups
from samehand.ink.runs import Runs, ranges

STRIP = 32
"""Sampled columns in a strip. Within one strip a rule is straight."""
TILTS = np.array([0, -1, 1, -2, 2, -3, 3, -4.5, 4.5]) * 1.5
"""The rises tried across a strip, in row bins, beside the page's own skew."""
LEAST_LENGTH = 110
"""In stroke widths: longer than any word."""
LEAST_COVER = 0.3
"""The share of a strip's columns in which a piece of rule must show."""


@dataclass(frozen=True, eq=False)
class _Crossings:
    """Where sampled columns cross thin marks."""

    x: Array
    y: Array
    thickness: Array


@dataclass(frozen=True, eq=False)
class _Line:
    x: Array
    y: Array
    thickness: float
    """The most that the bare rule measures across."""
    sure: bool
    """Whether it would be taken for a rule even if it were alone on the page."""


def erase_rules(mask: Mask, pen: float, skew: float) -> Mask:
    """A copy without rules. `pen` is the stroke width, and `skew` is within 45 degrees anticlockwise."""
    erased = mask.copy()
    slope = np.tan(np.radians(skew))
    # Both directions are found before either is erased: each would cut the other to pieces.
    across, down = _find(mask, pen, -slope), _find(mask.T, pen, slope)
    for view, lines in ((erased, across), (erased.T, down)):
        for line in lines:
            _erase(view, line, pen)
    if down:
        for line in across:
            _erase(erased, line, pen)  # What is left where two rules crossed.
    return erased


def _find(mask: Mask, pen: float, slope: float) -> list[_Line]:
    step = max(1, min(round(pen), mask.shape[1] // (6 * STRIP)))
    tolerance = _tolerance(pen)
    columns = mask.T[::step] if mask.T.flags.c_contiguous else cv2.transpose(_every(mask, step))
    runs = Runs.of(columns)
    thin = runs[np.flatnonzero(runs.length <= (1.6 * pen + 2) * np.hypot(1, slope))]
    if len(thin) < STRIP:
        return []
    crossings = _Crossings(thin.row * step, (thin.start + thin.stop - 1) / 2, thin.length)
    level = crossings.y - slope * crossings.x
    order = np.argsort(level.astype(np.float32))
    ascending = level[order]
    lines: list[_Line] = []
    taken = np.zeros(len(thin), bool)
    for x, height in _chains(thin.row, level / tolerance):
        x, height = x * step, height * tolerance
        first, last = np.searchsorted(ascending, (height.min() - 3 * pen, height.max() + 3 * pen))
        near = order[first:last]
        line = _trace(mask, crossings, near, taken, x, height + slope * x, step, pen)
        if line is not None:
            lines.append(line)
    ruled_paper = sum(line.sure for line in lines) >= 3
    return [line for line in lines if line.sure or ruled_paper]


def _tolerance(pen: float) -> float:
    return max(1.0, pen / 4)


def _every(mask: Mask, step: int) -> Mask:
    return np.ascontiguousarray(mask[:, ::step])


def _chains(column: Array, level: Array) -> list[tuple[Array, Array]]:
    """Straight pieces within strips, joined end to end: the columns and levels of each chain, best first."""
    lowest = level.min() - 8
    level = level - lowest
    strip, along = column // STRIP, (column % STRIP + 0.5) / STRIP - 0.5
    shape = (int(strip[-1]) + 1, int(level.max()) + 10)
    place, along = strip * shape[1] + level, along
    votes = np.empty((len(TILTS), *shape), np.uint8)
    for counts, tilt in zip(votes, TILTS, strict=True):
        counts.reshape(-1)[:] = np.bincount((place - tilt * along).astype(np.intp), minlength=counts.size)
    votes[:, :, :-1] += votes[:, :, 1:]
    best = votes.max(axis=0)
    is_peak = (best >= LEAST_COVER * STRIP) & (best == cv2.dilate(best, np.ones((1, 7), np.uint8)))
    is_peak[:, 1:] &= best[:, 1:] != best[:, :-1]
    strip, row = np.divmod(np.flatnonzero(is_peak), shape[1])
    if len(strip) < 3:
        return []
    tilt = TILTS[votes[:, strip, row].argmax(axis=0)]
    key = strip * shape[1] + row
    firsts, seconds = [], []
    for apart in (1, 2, 3):
        other = np.searchsorted(key, key + apart * (shape[1] + tilt) - 4).clip(max=len(key) - 1)
        rise = key[other] - key - apart * shape[1]
        joined = (np.abs(rise - apart * (tilt + tilt[other]) / 2) <= 2) & (np.abs(tilt - tilt[other]) <= 3)
        firsts.append(np.flatnonzero(joined))
        seconds.append(other[joined])
    chain = linked_groups(len(key), np.concatenate(firsts), np.concatenate(seconds))
    support = np.bincount(chain, best[strip, row])
    promising = np.flatnonzero((np.bincount(chain) >= 3) & (support >= 1.7 * STRIP))
    members = [chain == index for index in promising[np.argsort(-support[promising], kind="stable")]]
    return [((strip[own] + 0.5) * STRIP - 0.5, row[own] + 1 + lowest) for own in members]


def _trace(
    mask: Mask, crossings: _Crossings, near: Array, taken: Array, x: Array, y: Array, step: int, pen: float
) -> _Line | None:
    """Fit a curve to the crossings along a chain, and judge it. The crossings of a rule become `taken`."""
    strip, tolerance = STRIP * step, _tolerance(pen)
    near = near[~taken[near]]
    near_x, near_y = crossings.x[near], crossings.y[near]
    centre, half = (x[0] + x[-1]) / 2, (x[-1] - x[0] + strip) / 2
    terms = 2 + (half > 2.5 * strip) + (half > 5 * strip)
    powers = np.vander((near_x - centre) / half, terms)
    on = (np.abs(near_y - np.interp(near_x, x, y)) <= 2 * tolerance) & (np.abs(near_x - centre) <= half)
    for reach in (1.5, 3.0):
        if np.count_nonzero(on) < STRIP:
            return None
        fitted = powers[on]
        curve = np.linalg.solve(fitted.T @ fitted + 1e-9 * np.eye(terms), fitted.T @ near_y[on])
        miss = np.abs(near_y - powers @ curve)
        on = (miss <= 1.1 * tolerance) & (np.abs(near_x - centre) <= half + reach * strip)
    found = np.sort(near_x[on])
    if len(found) < 1.5 * STRIP:
        return None
    # Stray hits beyond the rule's ends are not part of it.
    dense = np.flatnonzero(found[4:] - found[:-4] <= 14 * step)
    if not len(dense):
        return None
    left, right = found[dense[0]], found[dense[-1] + 4]
    within = (near_x >= left) & (near_x <= right)
    on &= within
    count, length = np.count_nonzero(on), (right - left) / step + 1
    precision = count / np.count_nonzero(within & (miss <= 4 * tolerance))
    columns = np.arange(max(0, left - 2 * step), min(mask.shape[1], right + 2 * step))
    rows = np.polyval(curve, (columns - centre) / half)
    inked = np.mean(mask[np.rint(rows[::step]).astype(np.intp).clip(0, len(mask) - 1), columns[::step]] > 0)
    # In a narrow cutting, such as one paragraph of squared paper, a rule is short but runs from edge to edge.
    long_enough = min(LEAST_LENGTH * max(pen, 2), max(0.9 * mask.shape[1], 25 * pen))
    solid = inked >= 0.9 and length * step >= long_enough and count >= 0.35 * length
    exact = precision >= 0.88 and count * step >= LEAST_LENGTH * max(pen, 2) and count >= 0.25 * length
    if DEBUG is not None:
        DEBUG.append((length / STRIP, count / length, precision, inked, solid, exact))
    if not (solid or exact or precision >= 0.75 or (inked >= 0.95 and precision >= 0.6)):
        return None
    taken[near[on]] = True
    thickness = np.sort(crossings.thickness[near[on]])
    usual = thickness[count // 2]
    return _Line(columns, rows, min(thickness[count * 9 // 10], usual * 1.3 + 1), bool(solid or exact))


DEBUG = None


def _erase(mask: Mask, line: _Line, pen: float) -> None:
    """Erase the columns where the rule is bare. Strokes that cross or touch it keep their part of it."""
    reach = int(line.thickness + pen / 4) + 3
    rows = (np.rint(line.y).astype(np.intp)[:, None] + np.arange(-reach, reach + 1)).clip(0, len(mask) - 1)
    runs = Runs.of(mask[rows, line.x[:, None]])
    off_centre = np.abs((runs.start + runs.stop - 1) / 2 - reach - (line.y - np.rint(line.y))[runs.row])
    on_rule = off_centre <= np.maximum(runs.length / 2, max(1.5, pen / 3))
    runs, off_centre = runs[on_rule], off_centre[on_rule]
    excess = np.zeros(len(line.x))
    excess[runs.row] = runs.length - line.thickness
    # Where the two never agree for long, the rule is merely rough.
    thick = excess > 0
    rough = Runs.of(thick[None])
    if len(rough):
        worst = np.maximum.reduceat(excess, rough.start)
        slight = rough[worst <= max(1, pen / 4)]
        thick[ranges(slight.start, slight.length)] = False
        # A curve that sinks into the rule and rises again, like the foot of a "u", runs along it between.
        strokes = rough[worst > max(1, pen / 4)]
        sinks, rises = strokes.stop[:-1], strokes.start[1:]
        gentle = np.maximum(excess[sinks - 1], excess[rises]) <= max(1, pen / 3)
        along = gentle & (rises - sinks <= 4 * pen)
        thick[ranges(sinks[along], (rises - sinks)[along])] = True
    bare = runs[~thick[runs.row]]
    column = np.repeat(bare.row, bare.length)
    mask[rows[column, ranges(bare.start, bare.length)], line.x[column]] = 0
