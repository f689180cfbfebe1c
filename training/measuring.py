"""What worker processes measure on the training passages."""

import numpy as np
from passages import Passage

from samehand.arrays import Array
from samehand.methods.default.views import Views
from samehand.methods.default.weights import Weights

_PIECES = 20


def scatter_of(weights: Weights, passages: list[Passage]) -> dict[str, tuple[Array, Array]]:
    """For each view, the passages' vectors and the summed scatter of their pieces."""
    seen = [Views(passage.posture, _PIECES).vectors(weights.poolings) for passage in passages]
    # A short passage's pieces are small, and scatter more.
    sizes = [passage.words**0.5 for passage in passages]
    measured = {}
    for view in weights.poolings:
        pieces = np.concatenate([views[view][1:] * size for views, size in zip(seen, sizes, strict=True)])
        measured[view] = np.stack([views[view][0] for views in seen]), pieces.T @ pieces
    return measured


def embeddings_of(weights: Weights, passages: list[Passage]) -> list[tuple[Array, Array]]:
    seen = (Views(passage.posture) for passage in passages)
    return [weights.embeddings(views.vectors(weights.poolings), views.bearing()) for views in seen]
