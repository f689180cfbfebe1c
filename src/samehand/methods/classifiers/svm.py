"""One-against-all RBF support vector machines, with a grid search (paper A 7.1; paper B III-B).

The solver is LIBSVM's (Fan, Chen and Lin, 2005). It is written out here because a search fits thousands of
machines to one kernel matrix, which scikit-learn checks and copies for each of them.
"""

from functools import cache

import numpy as np
from numba import njit

from samehand.arrays import Array, Arrays
from samehand.methods.classifiers.examples import Examples, Training, confidences_of, squared_distances

DEFAULT_COST, DEFAULT_GAMMA = 2.0**5, 2.0**2
"""Paper B's best. They stand when nothing can be held out, and win a tie."""
_UNIT = 1 / 16
"""Of squared distance. The papers give no scale; this one puts the useful widths inside their grids."""
_MOST_SEARCHED = 1500


def fit(examples: Examples, training: Training) -> Arrays:
    cost, gamma = grid_search(examples, training)
    kernel = _kernel(squared_distances(examples.vectors, examples.vectors), gamma)
    weights, biases = one_against_all(kernel, examples.targets, cost)
    support = weights.any(axis=1)
    return {
        "vectors": examples.vectors[support],
        "weights": weights[support],
        "biases": biases,
        "cost_and_gamma": np.array([cost, gamma]),
    }


def confidences(fitted: Arrays, vectors: Array) -> Array:
    kernel = _kernel(squared_distances(vectors, fitted["vectors"]), float(fitted["cost_and_gamma"][1]))
    return confidences_of(kernel @ fitted["weights"] + fitted["biases"])


def grid_search(examples: Examples, training: Training) -> tuple[float, float]:
    """As paper A does it: the cost first, then gamma for that cost, each by cross-validation."""
    if examples.folds.max() < 1 or examples.classes < 2:
        return DEFAULT_COST, DEFAULT_GAMMA
    chosen = _searched(examples, training.seed)
    labels, folds, targets = examples.labels[chosen], examples.folds[chosen], examples.targets[chosen]
    targets = targets[:, np.unique(labels)]
    squared = squared_distances(examples.vectors[chosen], examples.vectors[chosen])

    @cache
    def right(cost: float, gamma: float) -> int:
        kernel, count = _kernel(squared.copy(), gamma), 0
        for fold in np.unique(folds[folds >= 0]):
            held = folds == fold
            weights, biases = one_against_all(kernel[np.ix_(~held, ~held)], targets[~held], cost)
            answers = (kernel[np.ix_(held, ~held)] @ weights + biases).argmax(axis=1)
            count += int((targets[held][np.arange(len(answers)), answers] > 0).sum())
        return count

    costs, gammas = (
        [2.0**power for power in powers] for powers in (training.cost_powers, training.gamma_powers)
    )
    cost = max(costs, key=lambda cost: (right(cost, DEFAULT_GAMMA), -abs(np.log(cost / DEFAULT_COST))))
    return cost, max(gammas, key=lambda gamma: (right(cost, gamma), -abs(np.log(gamma / DEFAULT_GAMMA))))


def _searched(examples: Examples, seed: int) -> Array:
    """The examples to search on: all, or a sample of a large set with about ten or more of each class."""
    rng = np.random.default_rng(seed)
    if len(examples.labels) <= _MOST_SEARCHED:
        return np.arange(len(examples.labels))
    classes = rng.permutation(examples.classes)[: _MOST_SEARCHED // 10]
    return np.sort(rng.permutation(np.flatnonzero(np.isin(examples.labels, classes)))[:_MOST_SEARCHED])


def _kernel(squared: Array, gamma: float) -> Array:
    """In the place of `squared`, which is the largest thing in memory."""
    squared *= np.float32(-gamma * _UNIT)
    return np.exp(squared, out=squared)


def one_against_all(kernel: Array, targets: Array, cost: float) -> tuple[Array, Array]:
    """For each column of `targets`, the weight of every example's kernel, and the bias."""
    signs = np.ascontiguousarray(targets.T, np.float32)
    # Of two classes, the second machine is the first turned over.
    mirrored = len(signs) == 2
    weights, biases = zip(
        *(_solve(kernel, own, cost) for own in signs[: 1 if mirrored else None]), strict=True
    )
    if mirrored:
        weights, biases = (weights[0], -weights[0]), (biases[0], -biases[0])
    return np.column_stack(weights).astype(np.float32), np.array(biases, np.float32)


@njit(cache=True, fastmath={"reassoc", "contract", "arcp", "nsz"}, error_model="numpy")
def _solve(kernel: Array, signs: Array, cost: float) -> tuple[Array, float]:
    """Sequential minimal optimisation of one machine, for a kernel whose diagonal is 1."""
    count = len(signs)
    if abs(signs.sum()) == count:
        return np.zeros(count), float(signs[0])
    weights, residual = np.zeros(count), signs.astype(np.float64)
    upper, lower = np.maximum(signs * cost, 0.0), np.minimum(signs * cost, 0.0)
    highest = lowest = 0.0
    for _ in range(200 * count):
        rising, highest = 0, -np.inf
        for index in range(count):
            if residual[index] > highest and weights[index] < upper[index]:
                rising, highest = index, residual[index]
        falling, best, lowest, row = 0, 0.0, np.inf, kernel[rising]
        for index in range(count):
            if weights[index] > lower[index]:
                lowest = min(lowest, residual[index])
                excess, curvature = highest - residual[index], max(2 - 2 * row[index], 1e-7)
                if excess > 0 and excess * excess > best * curvature:
                    falling, best = index, excess * excess / curvature
        if highest - lowest < 0.01:
            break
        step = (highest - residual[falling]) / max(2 - 2 * row[falling], 1e-7)
        step = min(step, upper[rising] - weights[rising], weights[falling] - lower[falling])
        weights[rising] += step
        weights[falling] -= step
        other = kernel[falling]
        for index in range(count):
            residual[index] -= step * (row[index] - other[index])
    return weights, (highest + lowest) / 2
