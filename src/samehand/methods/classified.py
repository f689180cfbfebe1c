"""What the papers' handcrafted methods share: a page is its lines' sums, and classifiers name the writer."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samehand.arrays import Array, Arrays, prefixed, under
from samehand.errors import SamehandError
from samehand.methods.base import Description, FitSettings, Method, Sample
from samehand.methods.choices import Choices
from samehand.methods.classifiers.committee import (
    CLASSIFIERS,
    committee_confidences,
    fit_committee,
)
from samehand.methods.classifiers.examples import Training
from samehand.methods.classifiers.fusion import RULES, fuse

FOLDS = 5
MOST_EXAMPLES = 20_000
"""The SVM's kernel matrix of this many takes 1.6 GB."""
CLASSIFIER_OPTIONS = ("classifier", "fusion", "hidden", "epochs")


@dataclass(frozen=True, eq=False)
class LineGroups:
    """The examples that some samples are cut into."""

    sums: Array
    labels: Array
    folds: Array
    groups: Array
    """A number for each `Sample.group`."""


class ClassifiedMethod(Method):
    def __init__(self, name: str, options: dict[str, str], *, classifier: str) -> None:
        super().__init__(name, options)
        self.choices = Choices(name, options)
        chosen = self.choices.one_of("classifier", [*CLASSIFIERS, "fused"], classifier)
        self.classifiers = tuple(CLASSIFIERS) if chosen == "fused" else (chosen,)
        self.fusion = self.choices.one_of("fusion", RULES, "sum")
        self.training = Training(
            hidden=self.choices.number("hidden", 1, 2000, 0) or None,
            epochs=self.choices.number("epochs", 1, 30000, Training.epochs),
        )
        self._fitted: Arrays = {}

    @abstractmethod
    def inputs(self, sums: Array) -> Array:
        """What the classifiers see of each row of sums."""

    @abstractmethod
    def cut(self, description: Description, wanted: int) -> Array:
        """The sums of groups of the description's lines; `wanted` of them would be enough to fit on."""

    def pool(self, descriptions: Sequence[Description]) -> Description:
        return {
            key: np.concatenate([description[key] for description in descriptions]) for key in descriptions[0]
        }

    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        self.fit_identifier(samples, settings.seed)

    def fit_identifier(self, samples: Sequence[Sample], seed: int) -> None:
        self.writers, examples = self.line_groups(samples)
        if "svm" in self.classifiers and len(examples.labels) > MOST_EXAMPLES:
            raise SamehandError(
                f"These pages make {len(examples.labels):,} examples, and an SVM takes at most "
                f"{MOST_EXAMPLES:,}. Use fewer pages, or --option classifier=knn."
            )
        fitted = self._fit_committee(self.inputs(examples.sums), examples.labels, examples.folds, seed)
        self._fitted |= prefixed("identifier", fitted)

    def line_groups(self, samples: Sequence[Sample]) -> tuple[tuple[str, ...], LineGroups]:
        """The writers, and their examples. Folds follow pages, or the lines of a writer's only page."""
        per_writer = Counter(sample.writer for sample in samples)
        if len(per_writer) < 2:
            raise SamehandError(f"Fitting {self.name} takes labelled pages of two writers or more. Add some.")
        label = {writer: number for number, writer in enumerate(sorted(per_writer))}
        group = {
            name: number for number, name in enumerate(dict.fromkeys(sample.group for sample in samples))
        }
        own_groups: dict[str, dict[str, int]] = {writer: {} for writer in label}
        for sample in samples:
            own_groups[sample.writer].setdefault(sample.group, len(own_groups[sample.writer]))
        rows, per_class = [], min(10, max(1, MOST_EXAMPLES // 2 // len(label)))
        for sample in samples:
            own, pieces = (
                own_groups[sample.writer],
                self.cut(sample.description, -(-per_class // per_writer[sample.writer])),
            )
            for index, sums in enumerate(pieces):
                if len(own) > 1:
                    fold = own[sample.group] % FOLDS
                else:
                    fold = index % FOLDS if per_writer[sample.writer] == 1 and len(pieces) > 1 else -1
                rows.append((sums, label[sample.writer], fold, group[sample.group]))
        return tuple(label), LineGroups(*map(np.array, zip(*rows, strict=True)))

    def writer_confidences(self, sums: Array) -> Array:
        """Classifiers x rows of sums x writers."""
        return committee_confidences(self.classifiers, self._part("identifier"), self.inputs(sums))

    def rank(self, questioned: Sequence[Description]) -> Array:
        """The mean of the fused confidences of each description's groups of lines."""
        if not questioned:
            return np.zeros((0, len(self.writers)))
        pieces = [self.cut(description, 1) for description in questioned]
        confidences = fuse(list(self.writer_confidences(np.concatenate(pieces))), self.fusion)
        return means_over(confidences, [len(own) for own in pieces])

    def fitted_arrays(self) -> Arrays:
        return dict(self._fitted)

    def restore(self, arrays: Arrays) -> None:
        self._fitted = dict(arrays)

    def _fit_committee(self, vectors: Array, labels: Array, folds: Array, seed: int) -> Arrays:
        return fit_committee(self.classifiers, vectors, labels, folds, replace(self.training, seed=seed))

    def _part(self, name: str) -> Arrays:
        if not (fitted := under(name, self._fitted)):
            raise SamehandError(
                f"{self.name} must be fitted first. Make a model with `samehand train`, and give --model."
            )
        return fitted


def totals(descriptions: Sequence[Description]) -> Array:
    """For each description, the sums over all its lines."""
    return np.array([description["sums"].sum(axis=0, dtype=float) for description in descriptions])


def means_over(rows: Array, counts: Sequence[int] | Array) -> Array:
    """The mean of each run of consecutive rows, given the runs' lengths."""
    return (np.add.reduceat(rows, np.cumsum(counts) - counts).T / counts).T
