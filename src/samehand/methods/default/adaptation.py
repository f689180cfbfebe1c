"""Fit the default model to one collection: take out what its writers share, and how each of them varies."""

from collections.abc import Sequence

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.features.codebook import unit

MOST_DIRECTIONS = 200
MOST_PAGES = 3000


def fit_adaptation(embeddings: Array, writers: Sequence[str]) -> Arrays:
    index = np.unique(writers, return_inverse=True)[1]
    means = np.stack([embeddings[index == writer].mean(axis=0) for writer in range(index.max() + 1)])
    # The mean of a few writers is mostly their own hands, so it is trusted as their number grows.
    centre = means.mean(axis=0) * np.float32(len(means) / (len(means) + 5))
    departures = (embeddings - means[index])[:: len(embeddings) // MOST_PAGES + 1]
    variances, mixes = np.linalg.eigh(departures @ departures.T)
    real = variances > 1e-4
    noise = np.median(variances[real]) if real.any() else np.inf
    strong = np.flatnonzero(variances > noise)[-MOST_DIRECTIONS:]
    directions = unit(mixes[:, strong].T @ departures)
    damping = 1 - noise / variances[strong]
    return {
        "centre": centre,
        "directions": directions.astype(np.float16),
        "damping": damping.astype(np.float32),
    }


def adapted(embeddings: Array, adaptation: Arrays) -> Array:
    centred, directions = embeddings - adaptation["centre"], adaptation["directions"]
    return unit(centred - (centred @ directions.T * adaptation["damping"]) @ directions)
