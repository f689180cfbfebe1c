"""Printed and typed text, found a few letters at a time, since an answer may share its prompt's line."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.judge import cut_patch, judge
from samehand.ink.components import Components, enclose, linked_groups
from samehand.ink.runs import ranges

PATCH = (24, 80)
PATCH_HEIGHT = 2.1
"""In typical heights of the letters in it."""
STRETCH = 6.5
"""The length of line judged at once, in the same unit."""
FIRST_LOOK = 12
SURE = 5.0
UNMISTAKABLE = 7.0
"""Log odds. A page has print only if some is this plain, so the neatest hand keeps all its words."""
LEAST_SURE_LETTERS = 12
REGULAR = 2.0


@dataclass(frozen=True, eq=False)
class Stretches:
    """Components of like height that follow one another along a line, a word or so to each stretch."""

    of_part: Array
    phrase: Array
    """Stretches of one unbroken piece of line share a number."""
    letters: Array
    body: Array
    """The median height of the letters."""
    box: tuple[Array, Array, Array, Array]
    middle: Array
    regularity: Array
    """How many neighbouring letters have the same top and bottom, less what chance would give."""

    @classmethod
    def of(cls, parts: Components) -> "Stretches":
        first, second = _neighbours(parts)
        phrase = linked_groups(len(parts), first, second)
        sides = (parts.left, parts.top, parts.right, parts.bottom)
        left, _, right, _ = enclose(phrase, phrase.max() + 1, *sides)
        pieces = np.rint((right - left) / (STRETCH * _medians(phrase, parts.height))).astype(np.intp).clip(1)
        along = ((parts.left + parts.right) / 2 - left[phrase]) / (right - left)[phrase]
        piece = (np.cumsum(pieces) - pieces)[phrase] + (along * pieces[phrase]).astype(np.intp)
        _, member, stretch = np.unique(piece, return_index=True, return_inverse=True)
        tolerance = np.maximum(1, 0.05 * parts.height[first])
        agree = sum(np.abs(side[first] - side[second]) <= tolerance for side in (parts.top, parts.bottom))
        return cls(
            stretch,
            phrase[member],
            np.bincount(stretch),
            _medians(stretch, parts.height),
            enclose(stretch, len(member), *sides),
            _medians(stretch, parts.top + parts.bottom) / 2,
            np.bincount(stretch[first], agree - 0.5, len(member)),
        )

    def patches(self, mask: Mask, chosen: Array) -> Array:
        height = np.rint(PATCH_HEIGHT * self.body[chosen]).astype(np.intp)
        width = height * PATCH[1] // PATCH[0]
        left = (self.box[0][chosen] + self.box[2][chosen] - width) // 2
        top = np.rint(self.middle[chosen] - height / 2).astype(np.intp)
        boxes = np.stack([left, top, width, height], axis=1).tolist()
        return np.stack([cut_patch(mask, x, y, across, down, PATCH) for x, y, across, down in boxes])

    def legible(self) -> Array:
        """The stretches that are large enough to judge."""
        return np.flatnonzero((self.body >= 6) & (self.box[2] - self.box[0] >= 1.5 * self.body))


def printed(mask: Mask, parts: Components) -> Array:
    """Which components of a level page are print."""
    stretches = Stretches.of(parts)
    legible = stretches.legible()
    odds = np.zeros(len(stretches.body))
    judged = np.zeros(len(odds), bool)

    def look_at(chosen: Array) -> None:
        if len(chosen := chosen[~judged[chosen]]):
            odds[chosen] = np.diff(judge("print", stretches.patches(mask, chosen)))[:, 0]
            judged[chosen] = True

    most_regular = legible[np.argsort(-stretches.regularity[legible], kind="stable")[:FIRST_LOOK]]
    look_at(most_regular[stretches.regularity[most_regular] >= REGULAR])
    if stretches.letters[odds >= UNMISTAKABLE].sum() < LEAST_SURE_LETTERS:
        return np.zeros(len(parts), bool)
    look_at(legible[stretches.regularity[legible] >= REGULAR])
    if np.count_nonzero(odds >= SURE) > len(legible) / 4:
        look_at(legible)
    else:
        look_at(legible[_near_rows(stretches, odds >= SURE, len(mask), reach=4)[legible]])

    weight = (stretches.box[2] - stretches.box[0]) * judged
    of_phrase = np.bincount(stretches.phrase, weight * odds.clip(-6, 6)) / np.bincount(
        stretches.phrase, weight
    ).clip(1)
    evidence = odds + of_phrase[stretches.phrase]
    # A neat word here and there may pass for print, but real print has plainer print on its line.
    is_print = (evidence > 3) & _near_rows(stretches, evidence > 2 * SURE, len(mask), reach=2.5)
    if weight[is_print].sum() > 0.85 * weight.sum() and len(legible) < 1.1 * np.count_nonzero(judged):
        is_print = evidence > 0  # The page is nearly all print, so the doubt goes the other way.
    return is_print[stretches.of_part] | _in_line(
        parts, stretches, is_print, (odds > -3) & (judged | ~np.isin(np.arange(len(odds)), legible))
    )


def _near_rows(stretches: Stretches, chosen: Array, height: int, *, reach: float) -> Array:
    """Which stretches lie within so many letter heights above or below one of the chosen."""
    rows = np.zeros(height + 1, bool)
    for middle, body in zip(stretches.middle[chosen].tolist(), stretches.body[chosen].tolist(), strict=True):
        rows[max(0, int(middle - reach * body)) : int(middle + reach * body)] = True
    return rows[stretches.middle.astype(np.intp)]


def _in_line(parts: Components, stretches: Stretches, is_print: Array, may_be: Array) -> Array:
    """Dots, punctuation and short words that lie within a printed line, or just past its end."""
    left, top, right, bottom = (side[is_print] for side in stretches.box)
    body = stretches.body[is_print]
    rest = np.flatnonzero(~is_print[stretches.of_part])
    rest = rest[np.argsort(parts.top[rest], kind="stable")]
    first, last = np.searchsorted(parts.top[rest], np.stack([top - 0.6 * body, bottom]))
    line, part = np.repeat(np.arange(len(body)), last - first), rest[ranges(first, last - first)]
    gap = np.maximum(left[line] - parts.right[part], parts.left[part] - right[line])
    near = (gap < 3.5 * body[line]) & (parts.bottom[part] <= bottom[line] + 0.6 * body[line])
    line, part = line[near], part[near]
    found = np.zeros(len(parts), bool)
    found[part[may_be[stretches.of_part[part]]]] = True
    # What looks handwritten must have print on both sides.
    before, after = np.zeros((2, len(parts)), bool)
    before[part[left[line] < parts.left[part]]] = True
    after[part[right[line] > parts.right[part]]] = True
    return found | (before & after)


def _neighbours(parts: Components) -> tuple[Array, Array]:
    """Pairs of components of like height that follow each other closely along a row."""
    row, label, height = parts.runs.row, parts.label, parts.height
    step = np.flatnonzero((row[1:] == row[:-1]) & (label[1:] != label[:-1]) & (row[1:] & 3 == 0))
    first, second = np.divmod(np.unique(label[step] * len(parts) + label[step + 1]), len(parts))
    lower, higher = np.minimum(height[first], height[second]), np.maximum(height[first], height[second])
    shared = np.minimum(parts.bottom[first], parts.bottom[second]) - np.maximum(
        parts.top[first], parts.top[second]
    )
    close = parts.left[second] - parts.right[first] < 1.3 * lower
    alike = (higher < 2 * lower) & (shared > 0.55 * lower) & close
    return first[alike], second[alike]


def _medians(group: Array, values: Array) -> Array:
    counts = np.bincount(group)
    return values[np.lexsort((values, group))][np.cumsum(counts) - counts + counts // 2]
