"""Rules that combine classifiers' confidences (paper B III-B, after Kittler, Hatef, Duin and Matas, 1998)."""

from collections.abc import Callable, Sequence

import numpy as np

from samehand.arrays import Array


def _vote(confidences: Array) -> Array:
    """First choices. The mean confidence, worth less than one vote, breaks ties and ranks the rest."""
    first = confidences.argmax(axis=-1)[..., None] == np.arange(confidences.shape[-1])
    return first.sum(axis=0) + 0.5 * confidences.mean(axis=0)


def _product(confidences: Array) -> Array:
    """As a geometric mean, which ranks alike and does not underflow."""
    return np.exp(np.log(np.maximum(confidences, 1e-30)).mean(axis=0))


RULES: dict[str, Callable[[Array], Array]] = {
    "sum": lambda confidences: confidences.sum(axis=0),
    "max": lambda confidences: confidences.max(axis=0),
    "min": lambda confidences: confidences.min(axis=0),
    "median": lambda confidences: np.median(confidences, axis=0),
    "vote": _vote,
    "product": _product,
}


def fuse(confidences: Sequence[Array], rule: str = "sum") -> Array:
    """One array of confidences from several of one shape. Classes are on the last axis, and add up to 1."""
    if len(confidences) == 1:
        return confidences[0]
    fused = RULES[rule](np.stack(confidences)) + 1e-30
    return fused / fused.sum(axis=-1, keepdims=True)
