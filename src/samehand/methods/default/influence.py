"""Which strokes moved a score: each point's first-order share in the cosine."""

import numpy as np

from samehand.arrays import Array
from samehand.features.codebook import unit
from samehand.methods.default.views import Views
from samehand.methods.default.weights import SHARES, Weights, joined
from samehand.methods.default.whitening import without_own_words


def influence(weights: Weights, views: Views, target: Array) -> tuple[Array, Array, Array]:
    seen = views.vectors(weights.poolings)
    whitened = {view: weights.whiteners[view].whitened(rows) for view, rows in seen.items()}
    hands = {view: without_own_words(rows[0], rows[1:]) for view, rows in whitened.items()}
    own = weights.centred(joined(hands | {"bearing": views.bearing()})[None])[0][0]
    # Only the part of the target across this page's own direction can change the cosine.
    across = np.split(target - (target @ own) * own, np.cumsum([len(hand) for hand in hands.values()]))

    effect = np.zeros(len(views.chosen), np.float32)
    for (view, pooling), pull in zip(weights.poolings.items(), across[:-1], strict=True):
        gain = SHARES[view] ** 0.5 / np.linalg.norm(hands[view])
        gradient = weights.whiteners[view].pulled_back(without_own_words(pull * gain, whitened[view][1:]))
        effect += pooling.effects(views.local[view], gradient)
    points = views.posture.outlines.points[views.chosen]
    places = np.c_[points.real, points.imag, np.ones(len(points))] @ views.posture.to_mask.T
    return places, effect - effect.mean(), unit(views.local["letter"])
