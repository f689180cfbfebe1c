"""What every classifier learns from, and the arithmetic that they share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from samehand.arrays import Array


@dataclass(frozen=True, eq=False)
class Examples:
    vectors: Array
    """float32, centred, and scaled to a mean squared length of 1."""
    labels: Array
    """From 0, with every class present."""
    folds: Array
    """From 0. Examples that are not independent share a fold; -1 is never held out."""

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def targets(self) -> Array:
        """One column a class: 1 for its examples and -1 for the rest."""
        return np.where(self.labels[:, None] == np.arange(self.classes), 1, -1).astype(np.float32)


@dataclass(frozen=True)
class Training:
    seed: int = 0
    hidden: int | None = None
    """Neurons in each hidden layer of an MLP; None takes the small end of the paper's range."""
    epochs: int = 1000
    cost_powers: range = range(-3, 7)
    gamma_powers: range = range(-3, 9)
    """The SVM's grid, as powers of two."""


def squared_distances(first: Array, second: Array) -> Array:
    distances = first @ second.T
    distances *= -2
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)


def confidences_of(outputs: Array) -> Array:
    """Outputs trained towards 1 and -1, as shares. An output that is exactly on target gets 0.95."""
    return softmax(0.5 * np.log(19 * max(1, outputs.shape[1] - 1)) * outputs.astype(float), axis=1)
