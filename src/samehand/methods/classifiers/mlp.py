"""Paper B's two perceptrons, stopped early on held-out examples (section III-B)."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.methods.classifiers.descent import levenberg_marquardt, scaled_conjugate_gradients
from samehand.methods.classifiers.examples import Examples, Training, confidences_of
from samehand.methods.classifiers.perceptron import Perceptron


@dataclass(frozen=True)
class Mlp:
    hidden_layers: int
    hidden: int
    logistic: bool
    descend: Callable[[Perceptron, Array, Array, Array], Iterator[Array]]
    patience: int
    """Epochs without a better held-out ranking, after which training stops."""

    def fit(self, examples: Examples, training: Training) -> Arrays:
        rng = np.random.default_rng(training.seed)
        vectors, targets = _inputs(examples.vectors), examples.targets
        sizes = (vectors.shape[1], *[training.hidden or self.hidden] * self.hidden_layers, examples.classes)
        network = Perceptron(sizes, self.logistic)
        weights = network.first_weights(targets, rng)
        held = (examples.folds == 0) & (examples.folds.max() > 0)
        epochs = self._best_epoch(network, weights, vectors, targets, held, training.epochs)
        # Writers have too few examples to lose the held-out ones. So train again on all, and longer in step.
        epochs = min(training.epochs, round(epochs / (1 - held.mean())))
        trained = deque([weights], maxlen=1)
        trained.extend(islice(self.descend(network, weights, vectors, targets), epochs))
        return {"weights": trained[0], "sizes": np.array(sizes)}

    def confidences(self, fitted: Arrays, vectors: Array) -> Array:
        network = Perceptron(tuple(fitted["sizes"].tolist()), self.logistic)
        return confidences_of(network.forward(fitted["weights"], _inputs(vectors))[-1])

    def _best_epoch(
        self, network: Perceptron, weights: Array, vectors: Array, targets: Array, held: Array, most: int
    ) -> int:
        if not held.any():
            return min(most, 3 * self.patience)
        best, highest, truth = 1, -np.inf, targets[held]
        descent = self.descend(network, weights, vectors[~held], targets[~held])
        for epoch, tried in enumerate(islice(descent, most), 1):
            outputs = network.forward(tried, vectors[held])[-1]
            # With many writers the squared error is least long before the ranking is best.
            ranks = (outputs >= outputs[truth > 0][:, None]).sum(axis=1)
            merit = np.mean(1 / np.maximum(ranks, 1)) - 0.1 * np.square(outputs - truth).mean()
            if merit > highest + 0.001:
                best, highest = epoch, merit
            elif epoch - best >= self.patience:
                break
        return best


MLP1 = Mlp(1, 100, logistic=True, descend=scaled_conjugate_gradients, patience=100)
MLP2 = Mlp(2, 200, logistic=False, descend=levenberg_marquardt, patience=10)


def _inputs(vectors: Array) -> Array:
    return vectors * np.float32(0.6 * np.sqrt(vectors.shape[1]))
