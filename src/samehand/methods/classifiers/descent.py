"""The two ways in which paper B trains its perceptrons. Each gives the weights after every epoch."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from samehand.arrays import Array
from samehand.methods.classifiers.perceptron import Perceptron

_INNER_STEPS = 10


def _error(outputs: Array, targets: Array) -> float:
    return float(np.square(outputs - targets).sum(dtype=float)) / 2


def scaled_conjugate_gradients(
    network: Perceptron, weights: Array, vectors: Array, targets: Array
) -> Iterator[Array]:
    """Møller (1993). The curvature along a direction is the Gauss-Newton one, which is never negative."""
    activities = network.forward(weights, vectors)
    slopes = network.slopes(activities)
    downhill = network.backward(weights, activities, slopes, targets - activities[-1])
    direction, scale, error = downhill, 1e-4, _error(activities[-1], targets)
    while scale < 1e10 and (fall := float(direction @ downhill)) > 1e-8:
        length = float(direction @ direction)
        curvature = (
            float(np.square(network.nudge(weights, activities, slopes, direction)).sum()) + scale * length
        )
        tried = weights + np.float32(fall / curvature) * direction
        tried_activities = network.forward(tried, vectors)
        tried_error = _error(tried_activities[-1], targets)
        agreement = 2 * curvature * (error - tried_error) / fall**2
        if agreement >= 0.75:
            scale /= 4
        elif agreement < 0.25:
            scale += curvature * (1 - agreement) / length
        if agreement >= 0:
            weights, activities, error = tried, tried_activities, tried_error
            slopes, before = network.slopes(activities), downhill
            downhill = network.backward(weights, activities, slopes, targets - activities[-1])
            direction = downhill + np.float32(downhill @ (downhill - before) / fall) * direction
            if direction @ downhill <= 0:
                direction = downhill
        yield weights


def damped_step(
    network: Perceptron, weights: Array, activities: list[Array], errors: Array, damping: float, steps: int
) -> Array:
    """Solve (J'J + damping I) step = J'e by conjugate gradients, without forming the matrix."""
    slopes = network.slopes(activities)

    def damped(direction: Array) -> Array:
        moved = network.nudge(weights, activities, slopes, direction)
        return network.backward(weights, activities, slopes, moved) + np.float32(damping) * direction

    matrix = LinearOperator((len(weights),) * 2, matvec=damped, dtype=np.float32)
    return cg(matrix, network.backward(weights, activities, slopes, errors), rtol=1e-4, maxiter=steps)[0]


def levenberg_marquardt(
    network: Perceptron, weights: Array, vectors: Array, targets: Array
) -> Iterator[Array]:
    activities = network.forward(weights, vectors)
    error, damping = _error(activities[-1], targets), 0.1 * len(vectors)
    while damping < 1e10 and error > 1e-6:
        tried = weights + damped_step(
            network, weights, activities, targets - activities[-1], damping, _INNER_STEPS
        )
        tried_activities = network.forward(tried, vectors)
        if (tried_error := _error(tried_activities[-1], targets)) < error:
            weights, activities, error, damping = tried, tried_activities, tried_error, damping / 1.5
        else:
            damping *= 4
        yield weights
