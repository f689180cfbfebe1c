"""Train on some styles of each writer, and test on the same or another (paper A, section 9)."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from samehand.arrays import Arrays
from samehand.errors import SamehandError
from samehand.methods import registry
from samehand.methods.network import NetworkMethod
from samehand.pages.document import Document
from samehand.studies.study import Findings, Request, Table, some
from samehand.studies.variability_plan import STYLE_OF, Plan
from samehand.studies.variability_samples import HalfPage, chosen_documents, samples_of, split_halves
from samehand.studies.variability_tables import THREE, nine_tuple, radar, ranked_rows
from samehand.studies.variability_trial import MEASURES, Trial, measured, pretrained
from samehand.studies.workspace import Workspace

COLLECTION, REFERENCE, MERGED = "The collection", "The reference", "Both, merged"
_OTHER = {COLLECTION: REFERENCE, REFERENCE: COLLECTION}
_TITLES = {
    "top-1": ("identification", "Identification, top-1"),
    "verification": ("verification", "Verification, at the threshold chosen on validation pairs"),
    "top-2": ("identification-top-2", "Identification, top-2"),
    "top-5": ("identification-top-5", "Identification, top-5"),
    "verification at best": ("verification-best", "Verification, at the test pairs' best threshold (eq. 12)"),
    "verification at EER": ("verification-eer", "Verification, as 100 less the test pairs' equal error rate"),
}
_KEY = (
    "s, m and f are slow, medium and fast. ss is trained and tested on slow writing, sfv is the mean of "
    "slow against fast and fast against slow, and smf/s is trained on all three and tested on slow. Figures "
    "are in per cent, and the rank is by Borda count."
)


@dataclass(frozen=True)
class Experiment:
    method: str
    writers: str = COLLECTION
    pretrained: bool = False
    """On all of the other collection."""

    @property
    def title(self) -> str:
        return (
            f"{self.writers}, pre-trained on {_OTHER[self.writers].lower()}"
            if self.pretrained
            else self.writers
        )


def check(request: Request) -> None:
    plan = Plan.of(request)
    collections = _collections(request, plan)
    if request.reference:
        own, others = (
            {document.writer or "" for document in documents} for documents in collections.values()
        )
        if shared := sorted(own & others):
            raise SamehandError(
                f"The collection and the reference both have the writer {some(shared)}. Pre-training and "
                "merging take different people: drop them from one, or rename them if they are others."
            )
        both = [document for documents in collections.values() for document in documents]
        chosen_documents(both, replace(plan, writers=None), MERGED)
    for name, options in plan.methods.items():
        if isinstance(method := registry.create(name, options), NetworkMethod):
            method.check_weights()


def run(request: Request, workspace: Workspace) -> Findings:
    study = _Study(Plan.of(request), workspace)
    notes = [_KEY]
    for what, documents in _collections(request, study.plan).items():
        study.halves[what], left_out = split_halves(documents, study.plan, workspace, what)
        if left_out:
            notes.append(f"Left out, because a page of theirs cannot be used: {some(left_out, 50)}.")
    splits = {
        what: {
            role: [half.name for half in halves if half.role == role]
            for role in ("training", "validation", "test")
        }
        for what, halves in study.halves.items()
    }
    experiments = [Experiment(name) for name in study.plan.methods]
    if request.reference:
        study.halves[MERGED] = [*study.halves[COLLECTION], *study.halves[REFERENCE]]
        experiments = [
            Experiment(name, writers, earlier)
            for name in study.plan.methods
            for writers in study.halves
            for earlier in (False, True)
            if not earlier or (writers != MERGED and study.trains_trunk(name))
        ]
        notes.append("Only a network whose trunk is trained can be pre-trained.")
    study.measure(experiments)

    nine = {
        measure: {
            study.label(name): study.accuracies(Experiment(name), measure) for name in study.plan.methods
        }
        for measure in _TITLES
    }
    tables = [Table(name, title, ranked_rows(nine[measure])) for measure, (name, title) in _TITLES.items()]
    if request.reference:
        for measure in ("top-1", "verification"):
            name, title = _TITLES[measure]
            rows = [study.three_tuple(experiment, measure) for experiment in experiments]
            tables.append(Table(f"{name}-with-reference", f"{title}: pre-trained and merged", rows))
    tables.append(Table("sizes", "What each method had", [study.sizes(name) for name in study.plan.methods]))
    tables.append(Table("set-ups", "Every set-up", study.set_ups(), in_summary=False))
    figures = {
        f"{_TITLES[own][0]}.png": radar(nine[own], _TITLES[own][1]) for own in ("top-1", "verification")
    }
    headline = [
        {"measure": own, **row} for own in ("top-1", "verification") for row in ranked_rows(nine[own])
    ]
    return Findings("Writers across styles of their own writing", tables, headline, splits, figures, notes)


def _collections(request: Request, plan: Plan) -> dict[str, list[Document]]:
    given = {COLLECTION: request.documents} | ({REFERENCE: request.reference} if request.reference else {})
    return {what: chosen_documents(documents, plan, what) for what, documents in given.items()}


@dataclass
class _Study:
    plan: Plan
    workspace: Workspace
    halves: dict[str, list[HalfPage]] = field(default_factory=dict)
    results: dict[tuple[Experiment, str], Arrays] = field(default_factory=dict)
    """For each experiment and training set."""

    def label(self, name: str) -> str:
        return getattr(registry.create(name, self.plan.methods[name]), "label", name)

    def trains_trunk(self, name: str) -> bool:
        method = registry.create(name, self.plan.methods[name])
        return isinstance(method, NetworkMethod) and not method.chosen.frozen

    def measure(self, experiments: Sequence[Experiment]) -> None:
        earlier = {repr(own): self._pretraining(own) for own in experiments if own.pretrained}
        trunks = self.workspace.cells(pretrained, earlier, "Pre-training")
        # The longest first, so that no core waits long for the last.
        longest_first = sorted(self.plan.training, key=len, reverse=True)
        trials = {
            (own, training): self._trial(own, training, trunks.get(repr(own)))
            for own in experiments
            for training in longest_first
            # The 3-tuple needs no training set of several styles.
            if own == Experiment(own.method) or len(training) == 1
        }
        cells = self.workspace.cells(measured, {repr(key): trial for key, trial in trials.items()}, "Set-ups")
        self.results = {key: cells[repr(key)] for key in trials if repr(key) in cells}
        shutil.rmtree(self.workspace.folder / "networks", ignore_errors=True)

    def _trial(self, experiment: Experiment, training: str, earlier: Arrays | None = None) -> Trial:
        name, halves = experiment.method, self.halves[experiment.writers]
        return Trial(
            name,
            self.plan.methods[name],
            samples_of(halves, name, "training", training),
            samples_of(halves, name, "validation", training),
            {style: samples_of(halves, name, "test", style) for style in self.plan.testing},
            self.plan.seed,
            self.workspace.folder / "networks",
            earlier,
        )

    def _pretraining(self, experiment: Experiment) -> Trial:
        """On the other collection's writers, none of whom is tested with what this learns."""
        other, styles = _OTHER[experiment.writers], "".join(STYLE_OF)
        trial = self._trial(Experiment(experiment.method, other), styles)
        tested = samples_of(self.halves[other], experiment.method, "test", styles)
        return replace(trial, training=[*trial.training, *tested], tests={})

    def accuracies(self, experiment: Experiment, measure: str) -> dict[str, float | None]:
        return nine_tuple(
            {
                (training, style): float(result[style][MEASURES.index(measure)])
                for (own, training), result in self.results.items()
                if own == experiment
                for style in self.plan.testing
            }
        )

    def _writer_count(self, what: str) -> int:
        return len({half.writer for half in self.halves[what]})

    def three_tuple(self, experiment: Experiment, measure: str) -> dict[str, Any]:
        accuracies = self.accuracies(experiment, measure)
        return {
            "method": self.label(experiment.method),
            "experiment": experiment.title,
            "writers": self._writer_count(experiment.writers),
            **{name: accuracies[name] for name in THREE},
        }

    def sizes(self, name: str) -> dict[str, Any]:
        options = self.plan.methods[name]
        row = {
            "method": self.label(name),
            "writers": self._writer_count(COLLECTION),
            "variants": self.plan.variants,
        }
        if isinstance(method := registry.create(name, options), NetworkMethod):
            epochs = [
                int(result["epochs"][0])
                for (own, _), result in self.results.items()
                if own == Experiment(name)
            ]
            row |= {"patches": method.chosen.patches, "least epochs": min(epochs), "most epochs": max(epochs)}
        return row | {"options": " ".join(f"{key}={value}" for key, value in options.items())}

    def set_ups(self) -> list[dict[str, Any]]:
        order = self.plan.training.index
        return [
            {
                "method": self.label(experiment.method),
                "experiment": experiment.title,
                "training": training,
                "test": style,
                **dict(zip(MEASURES, self.results[experiment, training][style].tolist(), strict=True)),
            }
            for experiment in dict.fromkeys(own for own, _ in self.results)
            for training in sorted(
                (training for own, training in self.results if own == experiment), key=order
            )
            for style in self.plan.testing
        ]
