"""All that a report shows of one comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from samehand.api.compare import INLINE_DOCUMENTS, Comparison
from samehand.api.model import default_method
from samehand.api.runner import Runner
from samehand.api.weighing import Hand
from samehand.cleaning.writing import Writing
from samehand.report.charts import Axis
from samehand.report.exhibits import Exhibit, Exhibits
from samehand.report.habits import Habit, habits, line_values
from samehand.report.pictures import PagePicture, page_picture
from samehand.report.reasons import Influence, Pair, shape_pairs
from samehand.report.verdicts import verdict

PAGES_SHOWN = 6
"""Of each side. All pages are compared and listed, however many are drawn and measured."""
PAGES_EXPLAINED = 3


@dataclass(frozen=True, eq=False)
class ShownPage:
    exhibit: Exhibit
    words: int
    picture: PagePicture
    line_values: dict[str, list[float]]
    writing: Writing | None
    """Of a page whose part in the score is explained."""


def _shown(task: tuple[Exhibit, int, bool]) -> ShownPage:
    """For a worker."""
    exhibit, words, explained = task
    writing, scan = exhibit.read()
    return ShownPage(
        exhibit, words, page_picture(writing, scan), line_values(writing), writing if explained else None
    )


class Side:
    def __init__(self, hand: Hand, other: Hand, exhibits: Exhibits) -> None:
        self.hand, self._other = hand, other
        self.exhibits = [exhibits.of(page) for page in hand.pages]
        self.shown: list[ShownPage] = []
        self.words = round(default_method().amount(hand.baseline))

    def to_show(self) -> list[tuple[Exhibit, int, bool]]:
        return [
            (
                self.exhibits[place],
                round(default_method().amount(page.reading.baseline)),
                place < PAGES_EXPLAINED,
            )
            for place, page in enumerate(self.hand.pages[:PAGES_SHOWN])
        ]

    @cached_property
    def influences(self) -> list[Influence]:
        method, other = self.hand.model.method, self._other.description
        return [Influence(method, page.writing, other) for page in self.shown if page.writing]


@dataclass(frozen=True)
class Placing:
    """Where a score falls among those of pairs whose writers are known."""

    reference: Any
    axis: Axis
    same_as_low: float
    """The share of same-writer pairs that scored this or less."""
    different_as_high: float


class Evidence:
    def __init__(self, comparison: Comparison, exhibits: Exhibits, runner: Runner) -> None:
        self.result = comparison
        self.verdict = verdict(comparison.conclusion, comparison.log10_lr)
        asked, known = comparison.questioned_hand, comparison.known_hand
        self.model = asked.model
        self.questioned, self.known = Side(asked, known, exhibits), Side(known, asked, exhibits)
        own, others = self.questioned.to_show(), self.known.to_show()
        shown = list(runner.map(_shown, own + others, "Drawing", inline_up_to=INLINE_DOCUMENTS))
        self.questioned.shown, self.known.shown = shown[: len(own)], shown[len(own) :]
        self.is_weighed = comparison.conclusion not in ("duplicate", "not-comparable")
        self.is_explained = self.is_weighed and hasattr(self.model.method, "influence")

    @property
    def exhibits(self) -> Sequence[Exhibit]:
        return [*self.questioned.exhibits, *self.known.exhibits]

    @cached_property
    def placing(self) -> Placing | None:
        calibration, score = self.model.calibration, self.result.score
        if calibration is None or self.result.log10_lr is None:
            return None
        reference = calibration.reference(self.questioned.hand.traits, self.known.hand.traits)
        if reference is None:
            return None
        same, different = np.asarray(reference.same_scores), np.asarray(reference.different_scores)
        axis = Axis.over([score, *same, *different])
        return Placing(reference, axis, float(np.mean(same <= score)), float(np.mean(different >= score)))

    @cached_property
    def pairs(self) -> tuple[list[Pair], list[Pair]]:
        return shape_pairs(self.questioned.influences, self.known.influences)

    @cached_property
    def habits(self) -> list[Habit]:
        return habits(*([page.line_values for page in side.shown] for side in (self.questioned, self.known)))
