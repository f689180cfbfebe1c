"""A multi-layer perceptron with linear outputs, and the derivatives that training needs."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samehand.arrays import Array


@dataclass(frozen=True)
class Perceptron:
    """The shape of a network. Its weights are one flat float32 vector, layer after layer."""

    sizes: tuple[int, ...]
    logistic: bool
    """Log-sigmoid hidden neurons, or else hyperbolic tangents."""

    def layers(self, weights: Array) -> list[Array]:
        """Each layer's matrix, with the biases as its last row."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.sizes)]
        parts = np.split(weights, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def first_weights(self, targets: Array, rng: np.random.Generator) -> Array:
        """Small hidden weights, and outputs that start at the targets' mean."""
        weights = np.zeros(
            sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes)), np.float32
        )
        *hidden, output = self.layers(weights)
        for layer in hidden:
            layer[:-1] = rng.normal(0, 0.5 / np.sqrt(len(layer)), layer[:-1].shape)
        output[-1] = targets.mean(axis=0)
        return weights

    def forward(self, weights: Array, vectors: Array) -> list[Array]:
        """The input, each hidden layer's activity, and the output."""
        *hidden, output = self.layers(weights)
        activities = [vectors]
        for layer in hidden:
            drive = activities[-1] @ layer[:-1] + layer[-1]
            # The logistic function less a half. The next bias takes up the half, and descent is far quicker.
            activities.append(0.5 * np.tanh(0.5 * drive) if self.logistic else np.tanh(drive))
        return [*activities, activities[-1] @ output[:-1] + output[-1]]

    def slopes(self, activities: list[Array]) -> list[Array]:
        return [(0.25 if self.logistic else 1) - activity * activity for activity in activities[1:-1]]

    def backward(self, weights: Array, activities: list[Array], slopes: list[Array], errors: Array) -> Array:
        """The transposed Jacobian of the outputs times `errors`: the gradient of half their squared sum."""
        gradient = np.empty_like(weights)
        for depth, (layer, own) in reversed(
            [*enumerate(zip(self.layers(weights), self.layers(gradient), strict=True))]
        ):
            np.matmul(activities[depth].T, errors, out=own[:-1])
            own[-1] = errors.sum(axis=0)
            if depth:
                errors = errors @ layer[:-1].T * slopes[depth - 1]
        return gradient

    def nudge(self, weights: Array, activities: list[Array], slopes: list[Array], direction: Array) -> Array:
        """The Jacobian of the outputs times a direction of the weights."""
        layers, moves = self.layers(weights), self.layers(direction)
        change = activities[0] @ moves[0][:-1] + moves[0][-1]
        for depth in range(1, len(layers)):
            change = (change * slopes[depth - 1]) @ layers[depth][:-1] + activities[depth] @ moves[depth][:-1]
            change += moves[depth][-1]
        return change
