"""Several classifiers fitted on the same scaled examples, and stored together."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from samehand.arrays import Array, Arrays, prefixed, under
from samehand.methods.classifiers import knn, svm
from samehand.methods.classifiers.examples import Examples, Training
from samehand.methods.classifiers.mlp import MLP1, MLP2

_BATCH = 4096


class Classifier(Protocol):
    def fit(self, examples: Examples, training: Training) -> Arrays: ...

    def confidences(self, fitted: Arrays, vectors: Array) -> Array: ...


CLASSIFIERS: dict[str, Classifier] = {"knn": knn, "mlp1": MLP1, "mlp2": MLP2, "svm": svm}


def fit_committee(
    names: Sequence[str], vectors: Array, labels: Array, folds: Array, training: Training
) -> Arrays:
    fitted = fit_scaling(vectors, labels)
    examples = Examples(scaled(fitted, vectors), labels, folds)
    for name in names:
        fitted |= prefixed(name, CLASSIFIERS[name].fit(examples, training))
    return fitted


def committee_confidences(names: Sequence[str], fitted: Arrays, vectors: Array) -> Array:
    """Classifiers x vectors x classes."""
    batches = np.array_split(scaled(fitted, vectors), len(vectors) // _BATCH + 1)
    return np.stack(
        [
            np.vstack([CLASSIFIERS[name].confidences(under(name, fitted), batch) for batch in batches])
            for name in names
        ]
    )


def fit_scaling(vectors: Array, labels: Array) -> Arrays:
    """Each feature counts by how little it varies within a class. The papers do not say how they scale."""
    mean, variance = vectors.mean(axis=0), vectors.var(axis=0)
    class_sums = np.zeros((labels.max() + 1, vectors.shape[1]))
    np.add.at(class_sums, labels, vectors)
    within = np.square(vectors - (class_sums / np.bincount(labels)[:, None])[labels]).mean(axis=0)
    # A feature that never varies in the examples, such as one scanner's threshold, is left out.
    varies = variance > 1e-10 * np.maximum(1e-2, mean**2)
    # One that varies in no class, such as the margin when each writer has one page, has not earned trust.
    within = np.where(within > 1e-6 * variance, within, 4 * variance)
    weights = varies / np.sqrt(within + 0.1 * variance + ~varies)
    weights /= max(np.sqrt(variance @ weights**2), 1e-12)
    scaling = {"mean": mean, "weights": weights, "reach": 4 * np.sqrt(variance)}
    return {name: array.astype(np.float32) for name, array in scaling.items()}


def scaled(fitted: Arrays, vectors: Array) -> Array:
    """One feature far outside the examples' range must not drown the others, so it is held at `reach`."""
    centred = vectors.astype(np.float32) - fitted["mean"]
    return centred.clip(-fitted["reach"], fitted["reach"]) * fitted["weights"]
