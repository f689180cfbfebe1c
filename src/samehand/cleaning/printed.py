"""Printed text: letters that stand on one line and reach one of two heights, more exactly than any hand."""

import numpy as np

from samehand.arrays import Array
from samehand.ink.components import Components, enclose, linked_groups

LEAST_LETTERS = 8
DEBUG = None


def printed(parts: Components) -> Array:
    """Which components of a level page are print."""
    first, second = _neighbours(parts)
    phrase = linked_groups(len(parts), first, second)
    letters = np.bincount(phrase)
    x, height = (parts.left + parts.right) / 2, parts.height
    body = _medians(phrase, height)
    tolerance = np.maximum(1.0, 0.05 * body)[phrase]

    weight = np.ones(len(parts))
    for slack in (4.0, 2.0, 1.2):
        drop = parts.bottom - _baselines(phrase, x, parts.bottom, weight)
        weight = (np.abs(drop - _medians(phrase, drop)[phrase]) <= slack * tolerance) + 1e-6
    drop = parts.bottom - _baselines(phrase, x, parts.bottom, weight)
    standing = np.abs(drop) <= 0.9 * tolerance
    rise = height - drop
    short = _medians(phrase, rise, 0.3)[phrase]
    tall = _medians(phrase, rise, 0.85)[phrase]
    reaching = np.minimum(np.abs(rise - short), np.abs(rise - tall)) <= 0.9 * tolerance
    exact = np.bincount(phrase, standing & reaching) / letters
    if DEBUG is not None:
        DEBUG.extend((n, e, b) for n, e, b in zip(letters, exact, body) if n >= 6)
    sure = (letters >= LEAST_LETTERS) & (exact >= 0.6 + 3 / letters) & (body >= 7)
    if letters[sure].sum() < 2 * LEAST_LETTERS:
        return np.zeros(len(parts), bool)
    # Once the page is known to carry print, less evidence will do.
    same_type = (np.abs(body[:, None] / np.unique(body[sure]) - 1) < 0.15).any(axis=1)
    likely = (letters >= 4) & (exact >= np.where(same_type, 0.5, 0.8))
    chosen = sure | likely
    left, top, right, bottom = (
        side[chosen]
        for side in enclose(phrase, len(letters), parts.left, parts.top, parts.right, parts.bottom)
    )
    # Dots, punctuation and short words in line with the print go with it.
    reach, margin = 3 * body[chosen], 0.35 * body[chosen]
    in_line = (parts.top[:, None] >= top - margin) & (parts.bottom[:, None] <= bottom + margin)
    beside = (parts.right[:, None] >= left - reach) & (parts.left[:, None] <= right + reach)
    return chosen[phrase] | (in_line & beside).any(axis=1)


def _neighbours(parts: Components) -> tuple[Array, Array]:
    """Pairs of components of like height that follow each other closely along a row."""
    runs, label, height = parts.runs, parts.label, parts.height
    step = np.flatnonzero((runs.row[1:] == runs.row[:-1]) & (label[1:] != label[:-1]))
    first, second = np.divmod(np.unique(label[step] * len(parts) + label[step + 1]), len(parts))
    lower, higher = np.minimum(height[first], height[second]), np.maximum(height[first], height[second])
    shared = np.minimum(parts.bottom[first], parts.bottom[second]) - np.maximum(
        parts.top[first], parts.top[second]
    )
    close = parts.left[second] - parts.right[first] < 1.5 * lower
    alike = (higher < 2 * lower) & (shared > 0.6 * lower) & close
    return first[alike], second[alike]


def _medians(group: Array, values: Array, share: float = 0.5) -> Array:
    counts = np.bincount(group)
    return values[np.lexsort((values, group))][np.cumsum(counts) - counts + (share * counts).astype(np.intp)]


def _baselines(group: Array, x: Array, y: Array, weight: Array) -> Array:
    """At each point, the height of the straight line fitted to its group."""
    total = np.bincount(group, weight)
    x = x - (np.bincount(group, weight * x) / total)[group]
    slope = np.bincount(group, weight * x * y) / (np.bincount(group, weight * x * x) + 1e-3)
    return (np.bincount(group, weight * y) / total)[group] + slope[group] * x
