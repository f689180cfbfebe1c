"""Fit a method, and its calibration, to a labelled collection."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from samehand.api import trials
from samehand.api.collections import describe_sources, sort_out
from samehand.api.describing import SourceOptions, Sources, batches
from samehand.api.findings import ratio_text
from samehand.api.fitting import fit, resumable
from samehand.api.model import Model, choose_model
from samehand.api.results import UNLISTED, Failure, Result
from samehand.api.runner import Runner
from samehand.api.saving import check_writable, replacing
from samehand.api.weighing import Hand, hands_of
from samehand.arrays import Array
from samehand.errors import SamehandError
from samehand.evidence import metrics
from samehand.evidence.calibrating import fit_calibration
from samehand.evidence.calibration import Calibration
from samehand.evidence.wording import CONCLUSIVE
from samehand.gallery.records import DescribedDocument, pages_of
from samehand.methods import registry

FOLDS = 3
LEAST_WRITERS = 12
"""With two documents each. Fewer leave too few held-out pairs to say anything."""
MOST_HELD_OUT = 1000
"""Documents scored in a fold, so that time and memory do not grow with the square of the collection."""


@dataclass(frozen=True)
class HeldOut:
    """Single documents against each other, by writers whom the fit had not seen."""

    top1: float
    eer: float


@dataclass(frozen=True, kw_only=True)
class Training(Result):
    method: str
    writers: int
    pages: int
    calibrated: bool
    held_out: HeldOut | None
    """None if too few writers have two documents."""
    shipped: HeldOut | None
    """The shipped model on the same pairs, when it is the default model that is adapted."""
    adapted: bool | None
    """Whether adapting the default model gained, and was kept. None for other methods."""
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    model: Model = field(repr=False, compare=False, metadata=UNLISTED)

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {"on held-out writers": name, "top-1": f"{figures.top1:.1%}", "EER": f"{figures.eer:.2%}"}
            for name, figures in (
                ("shipped model", self.shipped),
                ("fitted to this collection", self.held_out),
            )
            if figures
        ]

    def remarks(self) -> tuple[str, ...]:
        return (f"Method: {self.method}. {self.pages} pages by {self.writers} writers.", *self.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as file:
            file.write(self.model.to_bytes())


def train(
    sources: Sources,
    output: str | os.PathLike[str] | None = None,
    *,
    method: str | None = None,
    options: Mapping[str, Any] | None = None,
    population: str | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    **how: Unpack[SourceOptions],
) -> Training:
    """Fit a method to labelled writing, or with no `method`, adapt the default model to it.

    The calibration and the figures come from writers who were held out of a fit. The model itself is
    then fitted on everyone.

    Args:
        output: Where to save the model. A network's training resumes from checkpoints beside it.
        population: Who the writers are, in words. Every result of this model will name it.
    """
    untrained, runner = choose_model(method, None, options), runner or Runner()
    if output is not None:
        check_writable(output)
    documents, failures = sort_out(describe_sources(sources, untrained, runner, labelled=True, **how))
    documents, _ = trials.distinct(documents)
    with resumable(untrained, None if output is None else Path(output)) as checkpoints:
        training = _Trainer(untrained, documents, runner, seed, checkpoints).train(population, failures)
        if output is not None:
            training.save(output)
    return training


@dataclass(frozen=True, eq=False)
class _Scored:
    """Held-out documents (rows) against each other, and then against pools of them.

    Pairs from different folds, and pairs that share a document, are NaN.
    """

    all_scores: Array
    traits: Array
    writers: Array

    @property
    def scores(self) -> Array:
        return self.all_scores[:, : len(self.all_scores)]

    @property
    def same(self) -> Array:
        writers = self.writers[: len(self.all_scores)]
        return np.equal.outer(writers, writers)

    def calibration(self, population: str) -> Calibration:
        rows, writers = len(self.all_scores), self.writers.tolist()
        sides = self.traits[:rows], self.traits, writers[:rows], writers
        return fit_calibration(self.all_scores, *sides, population=population)

    def figures(self) -> HeldOut:
        scored, same = ~np.isnan(self.scores), self.same
        firsts = metrics.true_ranks(self.scores, same)[(same & scored).any(axis=1)] == 1
        eer = metrics.equal_error_rate(self.scores[same & scored], self.scores[~same & scored])
        return HeldOut(float(firsts.mean()), eer)

    def disorder(self) -> float:
        """The share of same-writer and different-writer pairs that are in the wrong order: 1 - AUC."""
        scored = ~np.isnan(self.scores)
        different = np.sort(self.scores[~self.same & scored])
        return 1 - float(np.searchsorted(different, self.scores[self.same & scored]).mean()) / len(different)


@dataclass(frozen=True)
class _Trainer:
    untrained: Model
    documents: Sequence[DescribedDocument]
    runner: Runner
    seed: int
    checkpoints: Path | None

    def train(self, population: str | None, failures: Sequence[Failure]) -> Training:
        adapting = self.untrained.method.name == registry.DEFAULT
        writers = len({document.writer for document in self.documents})
        folds = self._folds()
        too_few = f"at least {LEAST_WRITERS} writers with two documents each (--per-page splits long ones)"
        if adapting and not folds:
            raise SamehandError(
                f"Adapting the default model takes {too_few}, to measure the gain on. Until there are that "
                "many, use the shipped model."
            )
        notes, calibration, held_out, shipped, adapted = [], None, None, None, None
        if folds:
            scored = self._scored(
                [self._fit_without(fold, number) for number, fold in enumerate(folds, 1)], folds
            )
            held_out = scored.figures()
            if adapting:
                before = self._scored([self.untrained] * len(folds), folds)
                shipped = before.figures()
                adapted = held_out.top1 >= shipped.top1 and scored.disorder() < before.disorder()
                scored = scored if adapted else before
                notes.append(
                    "Adapting gained on the held-out writers, and is kept."
                    if adapted
                    else "Adapting gave no gain on the held-out writers, so the shipped scores are kept."
                )
            described = (
                population or f"The {writers} writers of the collection that this model was trained on."
            )
            try:
                calibration = scored.calibration(described)
                notes += _calibration_notes(calibration)
            except SamehandError as error:
                notes.append(f"It is not calibrated, and gives no likelihood ratios. {error}")
        else:
            notes.append(f"It is not calibrated, and gives no likelihood ratios: that takes {too_few}.")
        if adapted is False:
            model = Model(registry.create(options=self.untrained.method.options), None, {})
        else:
            model = self._fit(self.documents, "all", "Fitting")
        return Training(
            method=model.label,
            writers=writers,
            pages=len(pages_of(self.documents)),
            calibrated=calibration is not None,
            held_out=held_out,
            shipped=shipped,
            adapted=adapted,
            notes=tuple(notes),
            failures=tuple(failures),
            model=replace(model, calibration=calibration),
        )

    def _folds(self) -> list[list[DescribedDocument]]:
        """The documents of each set of held-out writers. None if too few writers have two."""
        counts = Counter(document.writer or "" for document in self.documents)
        paired = sorted(writer for writer, count in counts.items() if count > 1)
        if len(paired) < LEAST_WRITERS:
            return []
        order = np.random.default_rng(self.seed).permutation(paired).tolist()
        # A network takes too long to fit three more times.
        groups = (
            [order[::2]]
            if registry.is_network(self.untrained.method.name)
            else [order[n::FOLDS] for n in range(FOLDS)]
        )
        return [
            [document for document in self.documents if document.writer in group]
            for group in map(set, groups)
        ]

    def _fit(self, documents: Sequence[DescribedDocument], name: str, label: str) -> Model:
        checkpoints = self.checkpoints and self.checkpoints / name
        if checkpoints:
            checkpoints.mkdir(mode=0o700, exist_ok=True)
        return fit(
            self.untrained, documents, self.runner, seed=self.seed, checkpoints=checkpoints, label=label
        )

    def _fit_without(self, fold: Sequence[DescribedDocument], number: int) -> Model:
        held_out = set(fold)
        rest = [document for document in self.documents if document not in held_out]
        return self._fit(rest, f"fold-{number}", f"Fitting without held-out set {number}")

    def _scored(self, models: Sequence[Model], folds: Sequence[Sequence[DescribedDocument]]) -> _Scored:
        singles, pools = [], []
        for model, documents in zip(models, map(_at_most, folds), strict=True):
            singles += [Hand(model, [document]) for document in documents]
            # Known writing is usually pooled, which raises strangers' scores too.
            for writer in hands_of(model, documents):
                pairs = [pair for pair in batches(writer.documents, 2) if len(pair) == 2]
                pools += [Hand(model, pair) for pair in pairs if len(writer.documents) > 2]
        known = singles + pools
        scores = np.full((len(singles), len(known)), np.nan)
        fold_of = {document: number for number, fold in enumerate(folds) for document in fold}
        for number, model in enumerate(models):
            columns = [place for place, hand in enumerate(known) if fold_of[hand.documents[0]] == number]
            rows = [place for place in columns if place < len(singles)]
            sides = ([known[place].description for place in side] for side in (rows, columns))
            scores[np.ix_(rows, columns)] = model.method.compare_all(*sides)
        row_of = {hand.documents[0]: row for row, hand in enumerate(singles)}
        for column, hand in enumerate(known):
            scores[[row_of[document] for document in hand.documents], column] = np.nan
        return _Scored(
            scores, np.stack([hand.traits for hand in known]), np.array([hand.writer for hand in known])
        )


def _calibration_notes(calibration: Calibration) -> list[str]:
    bounds = {"different": calibration.lowest, "same": calibration.highest}
    return [
        "Its likelihood ratios are calibrated on this collection's held-out writers, and bounded at "
        f"{' and '.join(map(ratio_text, bounds.values()))}.",
        *(
            f"With so few pairs it can never conclude `{conclusion}`. Label more writing for that."
            for conclusion, bound in bounds.items()
            if abs(bound) < CONCLUSIVE
        ),
    ]


def _at_most(documents: Sequence[DescribedDocument]) -> list[DescribedDocument]:
    each = max(2, MOST_HELD_OUT // len({document.writer for document in documents}))
    taken: Counter[str | None] = Counter()
    kept = []
    for document in sorted(documents, key=lambda document: document.writer or ""):
        taken[document.writer] += 1
        if taken[document.writer] <= each:
            kept.append(document)
    return kept[:MOST_HELD_OUT]
