"""Questioned writing against known writing. Every verb's scores and likelihood ratios come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from samehand.api.agreement import odd_pages
from samehand.api.describing import batches
from samehand.api.model import Model, default_method
from samehand.arrays import Array
from samehand.errors import TooLittleWritingError
from samehand.evidence import wording
from samehand.features import capitals
from samehand.gallery.records import DescribedDocument, DescribedPage, pages_of
from samehand.gallery.sketches import likeness, sketch_of
from samehand.methods.base import Description

Conclusion: TypeAlias = Literal["same", "different", "inconclusive", "duplicate", "not-comparable"]
Copies: TypeAlias = Mapping[str, DescribedPage]
"""Under the digest of each known page that repeats a questioned sheet, that known page."""

LEAST_WHEN_UNSURE = 0.1 - wording.CONCLUSIVE
"""A page that may be the wrong way up looks like anyone's but its writer's, so it excludes nobody."""
UNSURE_ORIENTATION = (
    "It is not certain which way up the writing is, so support for different writers is held down. "
    "Check the page with `samehand inspect`."
)
CAPITALS = (
    "Block capitals against joined writing cannot exclude a writer. Collect known writing in the style of "
    "the questioned writing."
)


class Hand:
    """Documents that are taken to be by one person, pooled."""

    def __init__(self, model: Model, documents: Sequence[DescribedDocument]) -> None:
        self.model = model
        self.documents = documents
        self.writer = documents[0].writer
        self.pages = pages_of(documents)
        self.prepared: Description | None = None
        self.capitals = [page.reading.capitals for page in self.pages]
        sure = sum(page.reading.orientation_sure for page in self.pages)
        self.orientation_sure = 2 * sure >= len(self.pages)

    @cached_property
    def description(self) -> Description:
        return self.model.method.pool([page.description for page in self.pages])

    @cached_property
    def traits(self) -> Array:
        return self.model.method.traits(self.description)

    @cached_property
    def baseline(self) -> Description:
        if self.model.key is None:
            return self.description
        return default_method().pool([page.reading.baseline for page in self.pages])

    @cached_property
    def sketch(self) -> bytes:
        if len(self.pages) == 1:
            return self.pages[0].reading.sketch
        return sketch_of(default_method().vector(self.baseline))

    @cached_property
    def odd_pages(self) -> list[DescribedPage]:
        return odd_pages(self.pages)

    @cached_property
    def shortage(self) -> str | None:
        """How much more writing is needed, if there is too little."""
        try:
            default_method().check_amount(self.baseline)
        except TooLittleWritingError as error:
            return str(error)
        return None

    def without(self, copies: Copies) -> "Hand | None":
        documents = [
            DescribedDocument(document.path, document.writer, pages, document.skipped, document.columns)
            for document in self.documents
            if (pages := tuple(page for page in document.pages if page.digest not in copies))
        ]
        return Hand(self.model, documents) if documents else None

    def nearest_to(self, questioned: "Hand") -> DescribedDocument:
        if len(self.documents) == 1:
            return self.documents[0]
        owners = [document for document in self.documents for _ in document.pages]
        return owners[int(likeness(questioned.sketch, [page.reading.sketch for page in self.pages]).argmax())]


def hands_of(model: Model, documents: Sequence[DescribedDocument]) -> list[Hand]:
    """A hand for each writer, and one for each unlabelled document."""
    groups: dict[str | int, list[DescribedDocument]] = {}
    for place, document in enumerate(documents):
        groups.setdefault(place if document.writer is None else document.writer, []).append(document)
    return [Hand(model, group) for group in groups.values()]


def prepare(model: Model, hands: Sequence[Hand]) -> None:
    """Work out once each hand's side of a comparison, for hands that are compared again and again."""
    if prepared := getattr(model.method, "prepared", None):
        for batch in batches(hands, 128):
            for hand, description in zip(batch, prepared([hand.description for hand in batch]), strict=True):
                hand.prepared = description


@dataclass(frozen=True)
class Finding:
    score: float
    log10_lr: float | None
    conclusion: Conclusion
    support: str | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


class Weighing:
    """Each questioned hand (rows) against each known hand (columns).

    `scores` may be given by a method that ranks in another way than it compares. `log10_lrs` holds NaN
    where there is none.
    """

    def __init__(
        self,
        model: Model,
        questioned: Sequence[Hand],
        known: Sequence[Hand],
        copies: Sequence[Copies],
        scores: Array | None = None,
    ) -> None:
        self.model, self.questioned, self.known, self.copies = model, questioned, known, copies
        self._reduced: dict[tuple[int, int], Hand | None] = {}
        self.scores, self.log10_lrs = self._weigh(questioned, known, scores)
        columns: dict[str, list[int]] = {}
        for column, hand in enumerate(known if any(copies) else ()):
            for page in hand.pages:
                columns.setdefault(page.digest, []).append(column)
        for row, repeated in enumerate(copies):
            for column in {column for digest in repeated for column in columns.get(digest, ())}:
                self._leave_out_copies(row, column, rescore=scores is None)

    def _leave_out_copies(self, row: int, column: int, *, rescore: bool) -> None:
        rest = self._reduced[row, column] = self.known[column].without(self.copies[row])
        self.log10_lrs[row, column] = np.nan
        if rest is not None:
            given = None if rescore else self.scores[row : row + 1, column : column + 1]
            score, log10_lr = self._weigh([self.questioned[row]], [rest], given)
            self.scores[row, column], self.log10_lrs[row, column] = score.item(), log10_lr.item()

    def _weigh(
        self, questioned: Sequence[Hand], known: Sequence[Hand], given: Array | None
    ) -> tuple[Array, Array]:
        calibration = self.model.calibration
        compared = given
        if compared is None or calibration is not None:
            sides = ([hand.prepared or hand.description for hand in side] for side in (questioned, known))
            compared = self.model.method.compare_all(*sides)
        scores = np.array(compared if given is None else given, np.float64)
        if calibration is None:
            return scores, np.full(scores.shape, np.nan)
        traits = (np.stack([hand.traits for hand in side]) for side in (questioned, known))
        log10_lrs = np.array(calibration.log10_lr(compared, *traits), np.float64)
        sure = np.outer(
            [hand.orientation_sure for hand in questioned], [hand.orientation_sure for hand in known]
        )
        log10_lrs[~sure & (log10_lrs < LEAST_WHEN_UNSURE)] = LEAST_WHEN_UNSURE
        log10_lrs[:, [bool(hand.shortage) for hand in known]] = np.nan
        in_capitals = (
            [min(hand.capitals) >= capitals.CAPITALS for hand in side] for side in (questioned, known)
        )
        for row, column in np.argwhere(np.logical_or.outer(*in_capitals)):
            if capitals.not_comparable(questioned[row].capitals, known[column].capitals):
                log10_lrs[row, column] = np.nan
        return scores, log10_lrs

    def compared_with(self, row: int, column: int) -> Hand | None:
        """The known hand less its copies of the questioned sheets. None if it has nothing else."""
        return self._reduced.get((row, column), self.known[column])

    def evidential_scores(self) -> Array:
        """The scores, with NaN where the known hand is nothing but a copy of the questioned one."""
        scores = self.scores.copy()
        for place, rest in self._reduced.items():
            if rest is None:
                scores[place] = np.nan
        return scores

    def log10_lr(self, row: int, column: int) -> float | None:
        value = float(self.log10_lrs[row, column])
        return None if np.isnan(value) else value

    def conclusion(self, row: int, column: int) -> Conclusion:
        known = self.compared_with(row, column)
        if known is None:
            return "duplicate"
        if capitals.not_comparable(self.questioned[row].capitals, known.capitals):
            return "not-comparable"
        return wording.conclusion(self.log10_lr(row, column))

    def finding(self, row: int, column: int) -> Finding:
        questioned, known = self.questioned[row], self.compared_with(row, column)
        log10_lr, conclusion = self.log10_lr(row, column), self.conclusion(row, column)
        notes = [copy_note(page) for page in self.known[column].pages if page.digest in self.copies[row]]
        cautions = [wording.UNTESTED]
        if conclusion == "not-comparable":
            notes.append(CAPITALS)
        if known and known.shortage:
            notes.append(f"The known writing is too little for a likelihood ratio. {known.shortage}")
        if self.model.calibration is None:
            cautions.append(uncalibrated(self.model))
        elif known and log10_lr is not None:
            cautions[:0] = self.model.calibration.cautions(questioned.traits, known.traits)
            if log10_lr < 0 and not (questioned.orientation_sure and known.orientation_sure):
                notes.append(UNSURE_ORIENTATION)
        support = None if log10_lr is None else wording.support(log10_lr)
        return Finding(
            float(self.scores[row, column]), log10_lr, conclusion, support, tuple(notes), tuple(cautions)
        )


def copy_note(page: DescribedPage) -> str:
    return f"{page.label} is a duplicate: another capture of a questioned sheet. It is not evidence."


def uncalibrated(model: Model) -> str:
    name = model.method.name
    return (
        f"The method {name} has no calibration here, so it gives scores and no likelihood ratio. "
        f"`samehand train --method {name}` makes one from a labelled collection."
    )
