"""Slant, spacing, proportions and loops, line by line. They are ratios, as scans differ in resolution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from samehand.cleaning.writing import Writing
from samehand.errors import TooLittleWritingError

LEAST_LINES = 3
"""Fewer known lines give no range."""
_HABITS = {
    "Slant": ("degrees to the right of upright", 0),
    "Word spacing": ("gap between words, in small-letter heights", 1),
    "Line spacing": ("baseline to baseline, in small-letter heights", 1),
    "Letter width": ("of a character, in small-letter heights", 2),
    "Tall strokes": ("ascenders to descenders, in small-letter heights", 1),
    "Loop roundness": ("1 for a circle, less for a narrow loop", 2),
}


@dataclass(frozen=True)
class Habit:
    name: str
    meaning: str
    decimals: int
    questioned: Sequence[float]
    """A value for each line."""
    known: Sequence[float]

    @property
    def typical(self) -> float:
        return float(np.median(self.questioned))

    @property
    def known_range(self) -> tuple[float, float]:
        """With many lines, the furthest twentieth on each side is left out: some are badly measured."""
        return (
            float(np.quantile(self.known, 0.05, method="nearest")),
            float(np.quantile(self.known, 0.95, method="nearest")),
        )

    @property
    def verdict(self) -> str:
        if len(self.known) < LEAST_LINES:
            return "too few known lines"
        low, high, typical = (round(value, self.decimals) for value in (*self.known_range, self.typical))
        return "below" if typical < low else "above" if typical > high else "within"


def line_values(writing: Writing) -> dict[str, list[float]]:
    # They load Numba, which only the workers need.
    from samehand.features.parts import parts_of
    from samehand.layout.spacing import line_gaps, word_gaps

    parts = parts_of(writing)
    try:
        layout = parts.layout
    except TooLittleWritingError:
        return {}
    body = layout.body_height
    roundness = np.array([loop.roundness for loop in parts.loops])
    values: dict[str, list[float]] = {name: [] for name in _HABITS}
    values["Line spacing"] = (line_gaps(layout, to_baseline=True) / body).tolist()
    longest = max(len(line.rows) for line in layout.lines)
    for number, (line, characters) in enumerate(zip(layout.lines, layout.characters_by_line, strict=True)):
        if len(line.rows) < longest / 3:  # A word or two says little of a habit.
            continue
        measured: dict[str, ArrayLike] = {
            "Slant": [word.slant for word in line.words],
            "Word spacing": word_gaps(replace(layout, lines=(line,))) / body,
            "Letter width": [(piece.box[2] - piece.box[0]) / body for piece in characters],
            "Tall strokes": [line.height / body],
            "Loop roundness": roundness[parts.loop_lines == number],
        }
        for name, found in measured.items():
            values[name] += [float(np.median(np.asarray(found)))] if np.size(found) else []
    return values


def habits(
    questioned: Sequence[dict[str, list[float]]], known: Sequence[dict[str, list[float]]]
) -> list[Habit]:
    """From each page's `line_values`: the habits that both sides show."""
    found = []
    for name, (meaning, decimals) in _HABITS.items():
        asked, reference = (
            [value for page in side for value in page.get(name, ())] for side in (questioned, known)
        )
        if asked and reference:
            found.append(Habit(name, meaning, decimals, asked, reference))
    return found
