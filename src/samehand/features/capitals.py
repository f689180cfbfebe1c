"""Tell block capitals from ordinary writing, since the one cannot exclude a writer of the other.

Capitals stand apart, all between one top line and one baseline, and few of them close a loop.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.cleaning.writing import Writing
from samehand.ink.components import Components

CAPITALS = 0.65
"""The score from which writing is taken for block capitals."""
_ORDINARY, _CLEAR_GAP = 0.6, 0.15
"""The other side must score under the first, and lower by the second, or one even hand could be on both."""
_USUAL = 0.45
_SPACING = 12.0
"""Pixels between neighbouring strokes, after rescaling."""
_SAMPLE_SPACINGS = (60, 120)
"""The height and width of the part that is looked at: about eight lines."""
_MOST_PIECES = 500


def capitals_score(writing: Writing) -> float:
    """About 0.4 for ordinary writing in any script, and from `CAPITALS` to 1 for block capitals."""
    if not writing.spacing:
        return _USUAL
    pieces = Components.of(_sample(writing))
    letters = pieces.height > _SPACING / 2
    letters[np.flatnonzero(letters)[_MOST_PIECES:]] = False
    if letters.sum() < 3:
        return _USUAL
    pieces = pieces.only(letters)
    short, tall = np.percentile(pieces.height, (20, 85))
    apart = np.average(pieces.width < 1.5 * pieces.height, weights=pieces.area)
    loops_per_stroke = np.minimum(pieces.holes, 6).sum() / (pieces.total() / pieces.height).sum()
    evenness = (_share_level(pieces) + short / tall) / 2
    score = evenness - np.clip(0.5 - apart, 0, 0.15) - np.clip(0.6 * (loops_per_stroke - 0.17), 0, 0.08)
    # A few words can be even by chance.
    return float(_USUAL + (score - _USUAL) * len(pieces) / (len(pieces) + 10))


def not_comparable(questioned: Sequence[float], known: Sequence[float]) -> bool:
    """From each page's score: whether one side is all in block capitals, and the other has none."""
    return any(
        min(capitals) >= CAPITALS and max(other) < min(_ORDINARY, min(capitals) - _CLEAR_GAP)
        for capitals, other in ((questioned, known), (known, questioned))
    )


def _sample(writing: Writing) -> Mask:
    """The writing round its middle, rescaled."""
    step = max(round(writing.spacing / 3), 1)
    coarse = writing.mask[::step, ::step]
    window = []
    for axis, spacings in enumerate(_SAMPLE_SPACINGS):
        ink = np.cumsum(np.count_nonzero(coarse, axis=1 - axis))
        middle, reach = step * np.searchsorted(ink, ink[-1] / 2), round(spacings * writing.spacing / 2)
        window.append(slice(max(middle - reach, 0), middle + reach))
    part = writing.mask[tuple(window)]
    size = [max(round(side * _SPACING / writing.spacing), 1) for side in part.shape[::-1]]
    return cv2.threshold(cv2.resize(part, size), 64, 255, cv2.THRESH_BINARY)[1]


def _share_level(pieces: Components) -> float:
    """How often a piece has the top and bottom of the next one on its line."""
    x, y = ((pieces.left + pieces.right) / 2).astype(np.float32), (pieces.top + pieces.bottom) / np.float32(2)
    ahead: Array = x - x[:, None]
    on_line = np.abs(y - y[:, None]) < 0.6 * np.maximum(pieces.height, pieces.height[:, None])
    distances = np.where((ahead > 0) & on_line, ahead, np.inf)
    following = distances.argmin(axis=1)
    near = distances.min(axis=1) < (pieces.width + pieces.width[following]) / 2 + 3 * _SPACING
    steps = np.abs(pieces.top - pieces.top[following]) + np.abs(pieces.bottom - pieces.bottom[following])
    level = steps < 0.35 * np.maximum(pieces.height, pieces.height[following])
    weights = near * (np.minimum(pieces.width, pieces.width[following]) + _SPACING)
    return float(weights @ level / max(weights.sum(), 1))
