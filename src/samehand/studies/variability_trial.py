"""Fit one method on one training set, and test it on each style (paper A, sections 9.2 and 9.3)."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.evidence.metrics import equal_error_rate, error_curve
from samehand.methods import registry
from samehand.methods.base import Description, Method, Sample
from samehand.methods.network import NetworkMethod, NetworkSettings
from samehand.studies.measures import balanced_pairs, top_accuracy

MEASURES = ("top-1", "top-2", "top-5", "verification", "verification at best", "verification at EER")
"""In per cent. Verification is a balanced accuracy: at the threshold chosen on validation pairs, at the best
one for the test pairs (eq. 12), and where their two errors are equal (section 8.1)."""
_LEAST_PAIRS = 2000
"""Of each kind. Few samples are each paired several times, so that the luck of the draw does not show."""


@dataclass(frozen=True, eq=False)
class Trial:
    method: str
    options: dict[str, str]
    training: Sequence[Sample]
    validation: Sequence[Sample]
    """Of the training styles alone: the premise is that no other is known."""
    tests: Mapping[str, Sequence[Sample]] = field(default_factory=dict)
    seed: int = 0
    checkpoints: Path | None = None
    earlier: Arrays | None = None

    def fitted(self) -> Method:
        method = registry.create(self.method, self.options)
        if not method.ranks_by_compare or method.compare_needs_fit:
            method.fit(
                self.training,
                NetworkSettings(self.seed, self.checkpoints, None, self.validation, self.earlier),
            )
        return method


def pretrained(trial: Trial) -> Arrays:
    return {
        key: array for key, array in trial.fitted().fitted_arrays().items() if key.startswith("front.trunk.")
    }


def measured(trial: Trial) -> Arrays:
    """The `MEASURES` under each test's name, and for a network the `epochs` that its front ran."""
    method, random = trial.fitted(), np.random.default_rng(trial.seed)
    known = _known_writing(method, trial.training)
    writers = {writer: column for column, writer in enumerate(known)}

    def compared(samples: Sequence[Sample]) -> tuple[Array, Array]:
        scores = method.compare_all([sample.description for sample in samples], list(known.values()))
        return scores, np.array([writers[sample.writer] for sample in samples])

    threshold = best_threshold(*_pairs(*compared(trial.validation), random))
    results = {}
    for name, samples in trial.tests.items():
        ranked = None if method.ranks_by_compare else method.rank([sample.description for sample in samples])
        scores, truth = compared(samples)
        ranked = scores if ranked is None else ranked[:, [method.writers.index(writer) for writer in writers]]
        same, different = _pairs(scores, truth, np.random.default_rng(trial.seed))
        results[name] = np.array(
            [
                *(top_accuracy(ranked, truth, top) for top in (1, 2, 5)),
                balanced_accuracy(same, different, threshold),
                balanced_accuracy(same, different, best_threshold(same, different)),
                100 * (1 - equal_error_rate(same, different)),
            ]
        )
    if isinstance(method, NetworkMethod):
        results["epochs"] = np.array([len(method.network.losses.get("front", [0])) - 1])
    return results


def balanced_accuracy(same: Array, different: Array, threshold: float) -> float:
    """Equations 9 to 12 at one threshold, for scores in which higher is more alike."""
    return 50 * float((same >= threshold).mean() + (different < threshold).mean())


def best_threshold(same: Array, different: Array) -> float:
    """Midway between the two scores that it parts."""
    scores = np.unique(np.concatenate([same, different]))
    between = np.concatenate([[-np.inf], (scores[1:] + scores[:-1]) / 2, [np.inf]])
    return float(between[np.add(*error_curve(same, different)).argmin()])


def _known_writing(method: Method, training: Sequence[Sample]) -> dict[str, Description]:
    """Each writer's training pages pooled, as `verify` has them: without variants, which add no writing."""
    halves: dict[str, dict[str, Description]] = defaultdict(dict)
    for sample in training:
        halves[sample.writer].setdefault(sample.group, sample.description)
    return {writer: method.pool(list(own.values())) for writer, own in sorted(halves.items())}


def _pairs(scores: Array, truth: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The scores of equally many same-writer and different-writer pairs."""
    rows = np.tile(np.arange(len(truth)), math.ceil(_LEAST_PAIRS / len(truth)))
    questioned, known, same = balanced_pairs(truth[rows], np.arange(scores.shape[1]), random)
    paired = scores[rows[questioned], known]
    return paired[same], paired[~same]
