"""Ruled and squared paper, boxes and table lines: solid, dashed or faded, straight or gently bent.

A rule is told from a Bengali headline or an Arabic baseline by what no hand does: it keeps to one smooth
curve, within a pixel, across many words.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.rule_erasing import Rule, erase
from samehand.ink.components import linked_groups
from samehand.ink.runs import Runs

STRIP = 26
"""Sampled columns in a strip. Within one strip a rule is straight."""
TILTS = np.array([0, -1.5, 1.5, -3, 3, -4.5, 4.5, -6.5, 6.5], np.float32)
"""The rises tried across a strip, in units of the tolerance, beside the page's own skew."""
LEAST_COVER = 0.3
"""The share of a strip's columns in which a piece of rule must show."""
LEAST_LENGTH = 110
"""In stroke widths: longer than any word."""


def erase_rules(mask: Mask, pen: float, skew: float) -> Mask | None:
    """A copy without its rules, if it has any. `pen` is the stroke width; `skew` is degrees anticlockwise."""
    slope = float(np.tan(np.radians(skew)))
    # Both directions are found before either is erased: each would cut the other to pieces.
    level, upright = _find(cv2.transpose(mask), pen, -slope), _find(mask, pen, slope)
    if not level and not upright:
        return None
    erased = mask.copy()
    erase(erased, level, pen, upright=False)
    if upright:
        erase(erased, upright, pen, upright=True)
        erase(erased, level, pen, upright=False)  # What is left where two rules crossed.
    return erased


@dataclass(frozen=True, eq=False)
class _Crossings:
    """Where every `step`th column crosses a thin mark, in the order of `level`."""

    columns: Mask
    """The page, a column to each row."""
    pen: float
    slope: float
    step: int
    x: Array
    level: Array
    """The mark's row, less what the page's skew accounts for."""
    thickness: Array
    free: Array
    """False once a rule has claimed the crossing."""

    @property
    def tolerance(self) -> float:
        return max(1.0, self.pen / 4)


def _find(columns: Mask, pen: float, slope: float) -> list[Rule]:
    step = max(1, min(round(1.25 * pen), len(columns) // (6 * STRIP)))
    runs = Runs.of(columns[::step])
    thin = runs[np.flatnonzero(runs.length <= (1.6 * pen + 2) * np.hypot(1, slope))]
    if len(thin) < STRIP:
        return []
    level = ((thin.start + thin.stop - 1) / 2 - slope * step * thin.row).astype(np.float32)
    chains = _chains(thin.row, level / np.float32(max(1.0, pen / 4)))
    if not chains:
        return []
    order = np.argsort(level)
    x, free = thin.row[order] * step, np.ones(len(thin), bool)
    crossings = _Crossings(columns, pen, slope, step, x, level[order], thin.length[order], free)
    traced = (_trace(crossings, column * step, height * crossings.tolerance) for column, height in chains)
    rules = [rule for rule in traced if rule is not None]
    # The feet of type, or of letters written along a ruler, line up like a dashed rule but never stand alone.
    broken = [rule for rule in rules if not rule.solid]
    if len(broken) > len(rules) / 2:
        tried = broken[:: len(broken) // 5 + 1]
        if sum(_shows_alone(crossings, rule) for rule in tried) < 0.4 * len(tried):
            rules = [rule for rule in rules if rule.solid or _shows_alone(crossings, rule)]
    sure = [len(rule.x) for rule in rules if rule.sure]
    if len(sure) < 3:
        return [rule for rule in rules if rule.sure]
    # On ruled paper less will do. A rule that is thickly written on is known by its length.
    rules = [rule for rule in rules if rule.sure or rule.clear or len(rule.x) > 0.75 * np.median(sure)]
    return rules + list(_hidden(crossings, [rule for rule in rules if len(rule.x) > 0.75 * max(sure)]))


def _hidden(crossings: _Crossings, rules: list[Rule]) -> Iterator[Rule]:
    """Look again wherever evenly spaced rules skip a place or two: dense writing can hide a dashed one."""
    left, right = max(rule.x[0] for rule in rules), min(rule.x[-1] for rule in rules)
    if len(rules) < 4 or right <= left:
        return
    x = np.linspace(left, right, 9)
    levels = np.stack([rule.y[x.astype(np.intp) - rule.x[0]] - crossings.slope * x for rule in rules])
    levels = levels[np.argsort(levels[:, 4])]
    gaps = np.diff(levels[:, 4])
    pitches = gaps / max(np.percentile(gaps, 30), 1)
    for upper, lower, pitch in zip(levels, levels[1:], pitches, strict=False):
        if 1.8 < pitch < 3.2 and abs(pitch - round(pitch)) < 0.15:
            for level in np.linspace(upper, lower, round(pitch) + 1)[1:-1]:
                if (rule := _trace(crossings, x, level, expected=True)) is not None:
                    yield rule


def _chains(column: Array, level: Array) -> list[tuple[Array, Array]]:
    """Straight pieces within strips, joined end to end: the columns and levels of each chain, best first."""
    lowest = level.min() - 8
    strip = column // STRIP
    along = (column - strip * STRIP).astype(np.float32) / STRIP - (STRIP - 1) / (2 * STRIP)
    level = level - lowest
    shape = (int(strip[-1]) + 1, int(level.max()) + 10)
    origin = strip * shape[1]
    votes = np.empty((len(TILTS), *shape), np.uint8)
    for counts, tilt in zip(votes, TILTS, strict=True):
        counts.reshape(-1)[:] = np.bincount(
            origin + (level - tilt * along).astype(np.intp), minlength=counts.size
        )
    votes[:, :, :-1] += votes[:, :, 1:]
    best = votes.max(axis=0)
    is_peak = (best >= round(LEAST_COVER * STRIP)) & (best == cv2.dilate(best, np.ones((1, 7), np.uint8)))
    is_peak[:, 1:] &= best[:, 1:] != best[:, :-1]
    key = np.flatnonzero(is_peak)
    if len(key) < 3:
        return []
    strip, row = np.divmod(key, shape[1])
    tilt = TILTS[votes[:, strip, row].argmax(axis=0)].astype(float)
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
    members = (chain == index for index in promising[np.argsort(-support[promising], kind="stable")])
    return [((strip[own] + 0.5) * STRIP - 0.5, row[own] + 1 + lowest) for own in members]


def _trace(
    crossings: _Crossings, chain_x: Array, chain_level: Array, *, expected: bool = False
) -> Rule | None:
    """Fit a curve to the crossings along a chain, and judge whether it is a rule."""
    step, pen, tolerance = crossings.step, crossings.pen, crossings.tolerance
    strip = STRIP * step
    band = np.array([chain_level.min() - 6 * tolerance, chain_level.max() + 6 * tolerance], np.float32)
    first, last = crossings.level.searchsorted(band)
    near = first + np.flatnonzero(crossings.free[first:last] | expected)
    x, level = crossings.x[near], crossings.level[near]
    centre, half = (chain_x[0] + chain_x[-1]) / 2, (chain_x[-1] - chain_x[0] + strip) / 2
    terms = 2 + (half > 2.5 * strip) + (half > 5 * strip)
    powers = _powers((x - centre) / half, terms)
    beyond = np.abs(x - centre) - half
    on = (np.abs(level - np.interp(x, chain_x, chain_level)) <= 2 * tolerance) & (beyond <= 0)
    for reach in (1.5, 3.0):
        if np.count_nonzero(on) < STRIP:
            return None
        fitted = powers * on
        curve = cv2.solve(fitted @ powers.T, (fitted @ level)[:, None], flags=cv2.DECOMP_SVD)[1][:, 0]
        miss = np.abs(level - curve @ powers)
        on = (miss <= 1.1 * tolerance) & (beyond <= reach * strip)

    # Stray hits past the rule's ends are not part of it.
    found = np.sort(x[on])
    dense = np.flatnonzero(found[4:] - found[:-4] <= 14 * step)
    if len(dense) < STRIP * (0.5 if expected else 1.2):
        return None
    left, right = found[dense[0]], found[dense[-1] + 4]
    within = (x >= left) & (x <= right)
    on &= within
    count = np.count_nonzero(on)
    seen, length = count * step, right - left + step
    precision = count / np.count_nonzero(within & (miss <= 4 * tolerance))
    width, height = crossings.columns.shape
    columns = np.arange(max(0, left - 2 * step), min(width, right + 2 * step))
    rows = curve @ _powers((columns - centre) / half, terms) + crossings.slope * columns
    sampled_rows = np.rint(rows[::step]).astype(np.intp)
    inked = np.count_nonzero(crossings.columns.take(columns[::step] * height + sampled_rows, mode="clip"))
    solid = inked >= 0.9 * len(sampled_rows)
    least = LEAST_LENGTH * max(pen, 2)
    # In a cutting of squared paper, a rule may be short but runs from edge to edge.
    long_enough = length >= min(least, max(0.9 * width, 25 * pen))
    exact = precision >= 0.88 and seen >= max(least, 0.25 * length)
    sure = exact or (solid and long_enough and seen >= 0.35 * length)
    if not sure and not expected and precision < 0.5:
        return None
    crossings.free[near[on]] = False
    thickness = np.sort(crossings.thickness[near[on]])
    widest = min(thickness[count * 9 // 10], thickness[count // 2] * 1.3 + 1)
    return Rule(columns, rows, widest, bool(solid), bool(precision >= (0.6 if solid else 0.75)), bool(sure))


def _shows_alone(crossings: _Crossings, rule: Rule) -> bool:
    """Whether the rule somewhere runs for the length of a few letters with nothing near it."""
    pen = max(crossings.pen, 2)
    every = round(2 * pen)
    offsets = np.arange(-round(6 * pen), round(6 * pen) + 1)
    rows = (np.rint(rule.y[::every, None]).astype(np.intp) + offsets).clip(0, crossings.columns.shape[1] - 1)
    inked = crossings.columns[rule.x[::every, None], rows] > 0
    present = inked[:, np.abs(offsets) <= 1].any(axis=1)
    clear = ~inked[:, np.abs(offsets) > rule.thickness + 1].any(axis=1)
    window = np.ones(8)
    alone = (np.convolve(clear, window, "valid") == len(window)) & (
        np.convolve(present, window, "valid") >= 3
    )
    return bool(np.count_nonzero(alone) >= 3)


def _powers(values: Array, terms: int) -> Array:
    powers = np.ones((terms, len(values)))
    for term in range(1, terms):
        np.multiply(powers[term - 1], values, out=powers[term])
    return powers
