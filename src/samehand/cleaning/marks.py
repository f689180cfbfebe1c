"""Components that are not words: struck-out words, scribbles and doodles.

Adak, Chaudhuri and Blumenstein know a struck-out word by a long, nearly straight path through it, or by a
dense scribble. Cheap measures of both pick the suspects here. A small network then looks at each, because a
Bengali headline, an Arabic baseline and a long t-bar are straight paths too.
"""

import numpy as np

from samehand.arrays import Array
from samehand.cleaning.judge import judge, shrink
from samehand.ink.components import Components

PATCH = (32, 64)
WORD, STRUCK_OUT, DOODLE = range(3)
LEAST_WIDTH = 1.5
"""In stroke spacings. A narrower mark costs little if it stays."""
SUSPECT = -2.5
"""The log odds against being a word, by the measures alone, at which a mark is looked at."""
SURE = 1.4
"""The sum of those and the network's log odds at which it is removed."""
USUAL_SUSPICION = -3.5


def classify_marks(parts: Components, pen: float, spacing: float) -> Array:
    """`WORD`, `STRUCK_OUT` or `DOODLE` for each component of an upright page."""
    kinds = np.full(len(parts), WORD)
    wide = wide_marks(parts, pen, spacing)
    measures = mark_measures(parts, pen, spacing)
    suspicion = _odds_against_word(judge("suspects", measures=measures[wide]))
    if not (suspicion > SUSPECT).any():
        return kinds
    # Where most words look a little struck out, it is the hand, and more is needed.
    needed = SURE + np.clip(2 * (np.median(suspicion) - USUAL_SUSPICION), 0, 4)
    suspects, suspicion = wide[suspicion > SUSPECT], suspicion[suspicion > SUSPECT]
    verdicts = judge("marks", mark_patches(parts, suspects), measures[suspects])
    odds = _odds_against_word(verdicts)
    # One crossed letter, such as a t or an A, is much like a struck-out word of one letter.
    sure = (odds > 0) & (odds + suspicion > needed + 2 * (parts.width[suspects] < 3 * spacing))
    for index, verdict in zip(suspects[sure], verdicts[sure], strict=True):
        kinds[_within(parts, index, spacing)] = np.argmax(verdict)
    return kinds


def wide_marks(parts: Components, pen: float, spacing: float) -> Array:
    return np.flatnonzero((parts.width >= LEAST_WIDTH * spacing) & (parts.height >= 2.5 * pen))


def mark_patches(parts: Components, chosen: Array) -> Array:
    return np.stack([shrink(picture, PATCH) for picture in parts.pictures(chosen)])


def mark_measures(parts: Components, pen: float, spacing: float) -> Array:
    """Each component's size, density and level strokes, beside what is usual on its page."""
    width, height, area = parts.width, parts.height, parts.area
    length = parts.runs.length
    level = np.flatnonzero(length > 2.5 * pen)
    label, length, row = parts.label[level], length[level], parts.runs.row[level]
    longest = np.zeros(len(parts), length.dtype)
    np.maximum.at(longest, label, length)
    level_ink = np.bincount(label, length, len(parts))
    straight_ink = np.bincount(label, length * (length > 6 * pen), len(parts))
    depth = (row + 0.5 - parts.top[label]) / height[label]
    mean_depth = np.bincount(label, length * depth, len(parts)) / (level_ink + 1)
    spread = np.bincount(label, length * np.square(depth - mean_depth[label]), len(parts)) / (level_ink + 1)
    ratios = [
        width / spacing,
        height / spacing,
        area / (width * pen),
        area / (width * height),
        area / (parts.total() * pen),
        (parts.holes + 0.5) * spacing / width,
        (longest + pen) / width,
        level_ink / (width * pen) + 0.1,
        straight_ink / (width * pen) + 0.1,
    ]
    own = np.column_stack([*np.log(ratios), 2 * mean_depth, 4 * np.sqrt(spread)])
    weight = np.sqrt(area) * ((width >= LEAST_WIDTH * spacing) + 0.01)
    usual = weight @ own / weight.sum()
    return np.column_stack([own, own - usual, np.full(len(parts), np.log(pen / spacing))])


def _odds_against_word(verdicts: Array) -> Array:
    return np.logaddexp(verdicts[:, STRUCK_OUT], verdicts[:, DOODLE]) - verdicts[:, WORD]


def _within(parts: Components, index: int, spacing: float) -> Array:
    """A mark with the loose pieces in its box, such as the dots of a struck-out word."""
    loose = parts.centred_in(index) & (parts.size < LEAST_WIDTH * spacing)
    return loose | (np.arange(len(parts)) == index)
