"""Measure a method on a labelled collection."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from samehand.api import trials
from samehand.api.collections import describe_sources, sort_out
from samehand.api.describing import SourceOptions, Sources
from samehand.api.identify import questioned_hand
from samehand.api.model import Model, ModelSource, choose_model
from samehand.api.results import UNLISTED, Failure, Result
from samehand.api.runner import Runner
from samehand.api.saving import csv_lines, replacing
from samehand.arrays import Array
from samehand.errors import SamehandError
from samehand.evidence import metrics, wording
from samehand.gallery.records import DescribedDocument

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMES = {"top1": "Top-1", "top2": "Top-2", "top5": "Top-5", "map": "mAP", "eer": "EER", "cllr": "Cllr"}


@dataclass(frozen=True, kw_only=True)
class Evaluation(Result):
    """Rates are shares from 0 to 1. A pair is a questioned document and a known writer's pooled pages."""

    method: str
    writers: int
    questioned: int
    top1: float
    top2: float
    top5: float
    map: float
    """Mean average precision, in retrieving the writer's single documents."""
    eer: float
    cllr: float | None
    intervals: Mapping[str, tuple[float, float]]
    """At 95%, from resampling the questioned writers."""
    misleading_same: float | None
    """Same-writer pairs with an LR of 1/100 or less."""
    misleading_different: float | None
    """Different-writer pairs with an LR of 100 or more."""
    population: str | None
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    trial: trials.Trial = field(repr=False, compare=False, metadata=UNLISTED)

    def screen_rows(self) -> list[dict[str, Any]]:
        def shown(name: str, value: float) -> str:
            return f"{value:.3f}" if name == "cllr" else f"{value:.1%}"

        return [
            {
                "measure": _NAMES[name],
                "value": shown(name, getattr(self, name)),
                "95% interval": f"{shown(name, low)} to {shown(name, high)}",
            }
            for name, (low, high) in self.intervals.items()
        ]

    def remarks(self) -> tuple[str, ...]:
        remarks = [f"Method: {self.method}. {self.questioned} documents against {self.writers} writers."]
        if self.misleading_same is not None:
            remarks.append(
                f"Misleading LRs: {self.misleading_same:.2%} of same-writer pairs at 1/100 or less, and "
                f"{self.misleading_different:.2%} of different-writer pairs at 100 or more."
            )
        return (*remarks, *self.notes)

    def small_print(self) -> tuple[str, ...]:
        return (f"Reference population: {self.population}", wording.UNTESTED) if self.population else ()

    def plots(self) -> "dict[str, Figure]":
        """The `det` plot, and the `tippett` plot if there are likelihood ratios."""
        from samehand.evidence.plots import det_plot, tippett_plot

        figures = {"det": det_plot(*_sides(self.trial.scores, self.trial.same))}
        if self.cllr is not None:
            figures["tippett"] = tippett_plot(*_sides(self.trial.log10_lrs, self.trial.same))
        return figures

    def save_plots(self, folder: str | os.PathLike[str]) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, figure in self.plots().items():
            figure.savefig(Path(folder, f"{name}.png"), dpi=150)

    def save_scores(self, path: str | os.PathLike[str]) -> None:
        """Every pair, as CSV."""
        columns = ("path", "pages", "writer", "known_writer", "same_writer", "score", "log10_lr")
        with replacing(path) as file:
            file.writelines(csv_lines(columns, self._pairs()))

    def _pairs(self) -> Iterator[tuple[Any, ...]]:
        trial = self.trial
        for document, scores, log10_lrs in zip(trial.questioned, trial.scores, trial.log10_lrs, strict=True):
            pages = " ".join(str(page.origin.number) for page in document.pages)
            for writer, score, log10_lr in zip(
                trial.writers, scores.tolist(), log10_lrs.tolist(), strict=True
            ):
                if not np.isnan(score):
                    same, ratio = int(writer == document.writer), None if np.isnan(log10_lr) else log10_lr
                    yield document.path, pages, document.writer, writer, same, score, ratio


def _sides(values: Array, same: Array) -> tuple[Array, Array]:
    scored = ~np.isnan(values)
    return values[same & scored], values[~same & scored]


def evaluate(
    sources: Sources | None = None,
    *,
    known: Sources | None = None,
    questioned: Sources | None = None,
    method: str | None = None,
    model: ModelSource | None = None,
    options: Mapping[str, Any] | None = None,
    runner: Runner | None = None,
    **how: Unpack[SourceOptions],
) -> Evaluation:
    """Measure `questioned` against `known`, or each document of `sources` against all the others."""
    if (known is None) != (questioned is None) or (sources is None) == (known is None):
        raise SamehandError("Give one SOURCE for leave-one-out, or both --known and --questioned.")
    chosen, runner = choose_model(method, model, options), runner or Runner()
    failures: list[Failure] = []
    notes = []

    def read(side: Sources) -> list[DescribedDocument]:
        documents, failed = sort_out(describe_sources(side, chosen, runner, labelled=True, **how))
        documents, dropped = trials.distinct(documents)
        failures.extend(failed)
        if dropped:
            notes.append(f"Pages that repeat a sheet were counted once: {dropped}.")
        return documents

    if sources is not None:
        documents = read(sources)
        _check_writers(documents, documents if len({d.writer for d in documents}) < len(documents) else [])
        trial = trials.leave_one_out(chosen, documents, runner)
    else:
        assert known is not None and questioned is not None
        references, asked = read(known), read(questioned)
        _check_writers(references, asked)
        copies = trials.copies_in(references, asked)
        if any(copies):
            notes.append(
                f"Documents that were not scored against their own duplicates: {sum(map(bool, copies))}."
            )
        trial = trials.held_apart(chosen, references, asked, copies, runner)
    hands = [questioned_hand(chosen, document) for document in trial.questioned]
    failures += [hand for hand in hands if isinstance(hand, Failure)]
    enough = np.array([not isinstance(hand, Failure) for hand in hands])
    return measure(chosen, trial.only(enough), notes, failures)


def _check_writers(known: Sequence[DescribedDocument], questioned: Sequence[DescribedDocument]) -> None:
    writers = {document.writer for document in known}
    if len(writers) < 2:
        raise SamehandError("Evaluating takes known writing of two writers or more. Check the labels.")
    if not any(document.writer in writers for document in questioned):
        raise SamehandError(_NOTHING_TO_FIND)


_NOTHING_TO_FIND = (
    "No questioned document has other writing by its own writer to be found. Give two different documents "
    "of a writer, or split long ones with --per-page."
)


def measure(
    model: Model, trial: trials.Trial, notes: Sequence[str] = (), failures: Sequence[Failure] = ()
) -> Evaluation:
    notes, same = list(notes), trial.same
    findable = (same & ~np.isnan(trial.scores)).any(axis=1)
    if not findable.any() or not len(_sides(trial.scores, same)[1]):
        raise SamehandError(_NOTHING_TO_FIND)
    if not findable.all():
        notes.append(
            f"Documents whose writer has no other known writing: {(~findable).sum()}. They count only among "
            "the different-writer pairs."
        )
    if seen := sum(map(model.was_taught, trial.questioned)):
        notes.append(
            f"The model was trained on {seen} of the questioned documents, so these figures flatter it."
        )
    bootstrap = metrics.WriterBootstrap([document.writer or "" for document in trial.questioned])
    ranks = metrics.true_ranks(trial.scores, same)
    estimates = {f"top{n}": bootstrap.share(np.where(findable, ranks <= n, np.nan)) for n in (1, 2, 5)}
    estimates["map"] = bootstrap.share(
        metrics.average_precisions(trial.document_scores, trial.same_document_writer)
    )
    estimates["eer"] = bootstrap.equal_error_rate(trial.scores, same)
    same_lrs, different_lrs = _sides(trial.log10_lrs, same)
    calibrated = bool(len(same_lrs) and len(different_lrs))
    if calibrated:
        estimates["cllr"] = bootstrap.cllr(trial.log10_lrs, same)
        if unweighed := int((np.isnan(trial.log10_lrs) & ~np.isnan(trial.scores)).sum()):
            notes.append(
                f"Pairs with no LR, as not comparable or too little writing: {unweighed}. Cllr omits them."
            )
    values: dict[str, Any] = {"cllr": None} | {name: estimate.value for name, estimate in estimates.items()}
    return Evaluation(
        method=model.label,
        writers=len(trial.writers),
        questioned=len(trial.questioned),
        **values,
        intervals={name: (estimate.low, estimate.high) for name, estimate in estimates.items()},
        misleading_same=float(np.mean(same_lrs <= -wording.CONCLUSIVE)) if calibrated else None,
        misleading_different=float(np.mean(different_lrs >= wording.CONCLUSIVE)) if calibrated else None,
        population=model.calibration.population if model.calibration else None,
        notes=tuple(notes),
        failures=tuple(failures),
        trial=trial,
    )
