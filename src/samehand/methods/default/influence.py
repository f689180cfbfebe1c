"""Which strokes moved a score: each point's first-order share in the cosine, through the views of shape."""

import numpy as np

from samehand.arrays import Array
from samehand.features import chords
from samehand.features.codebook import centre_weights, unit
from samehand.methods.default.views import SHAPE_VIEWS, Views
from samehand.methods.default.weights import Weights


def influence(weights: Weights, views: Views, target: Array) -> tuple[Array, Array, Array]:
    damped = weights.damped(weights.joined(views.vectors(weights.codebooks, np.ones((1, 1), np.float32))))[0]
    own = weights.centred(weights.embedded(damped, views.bearing()))[0][0]
    # Only the part of the target across this page's own direction can change the cosine.
    across = (target - (target @ own) * own)[: damped.shape[1]]
    gradient = weights.damped(across * weights.evening(damped))[0][0]

    effect, start = np.zeros(len(views.chosen), np.float32), chords.SIZE
    gains = weights.arrays["view_gains"][1:]
    for codebook, columns, gain in zip(weights.codebooks, SHAPE_VIEWS.values(), gains, strict=True):
        shapes, shares = codebook.encode(views.local[:, columns])
        sums = codebook.sums(shapes, shares)
        length = np.linalg.norm(sums[:, :-1] * centre_weights(sums))
        pull = gradient[start : start + codebook.centres.size].reshape(codebook.centres.shape)
        pull = pull * centre_weights(sums) * codebook.gains * (gain / length)
        moved = pull @ shapes.T - (pull * codebook.centres).sum(axis=1, keepdims=True)
        effect += (shares * moved).sum(axis=0)
        start += codebook.centres.size
    points = views.posture.outlines.points[views.chosen]
    places = np.c_[points.real, points.imag, np.ones(len(points))] @ views.posture.to_mask.T
    return places, effect - effect.mean(), unit(views.local[:, SHAPE_VIEWS["letter"]])
