"""Each learned part of the default model, as a function from arrays to arrays."""

import numpy as np
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from samehand.arrays import Array, Arrays
from samehand.features.codebook import unit
from samehand.methods.default.traits import SCRIPTS, amount_terms, strangeness
from samehand.methods.default.weights import NEIGHBOURS, quantised
from samehand.methods.default.whitening import BAND

STYLES = 128
SCRIPT_AXES = 128
DIRECTIONS_A_CHANGE = 150
_FLOOR = 0.04
"""Of the mean variance. It stops a direction in which the training pages never vary from ruling the score."""


def _principal_axes(local: Array, count: int, evening: float) -> Array:
    variances, axes = linalg.eigh(np.cov(unit(local).T))
    return (axes / np.abs(variances) ** evening)[:, ::-1][:, :count].astype(np.float32)


def fit_codebook(local: Array, centres: int, axes: int) -> Arrays:
    projection = _principal_axes(local, axes, 0.375)
    clusters = KMeans(centres, n_init=1, max_iter=30, random_state=0).fit(unit(local) @ projection)
    reach = np.sqrt(clusters.inertia_ / len(local))
    return {"projection": projection / reach, "centres": clusters.cluster_centers_ / reach}


def fit_moments(local: Array, axes: int) -> Arrays:
    projection = _principal_axes(local, axes, 0.5)
    return {
        "projection": np.c_[projection, np.zeros(len(projection))],
        "centre": np.r_[(unit(local) @ projection).mean(axis=0), -1.7],
    }


def group_means(rows: Array, groups: Array) -> Array:
    return np.stack([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])


def strongest_directions(rows: Array, count: int) -> tuple[Array, Array]:
    """The summed squares along the strongest directions, and those directions."""
    few = len(rows) < rows.shape[1]
    products = rows @ rows.T if few else rows.T @ rows
    energies, axes = linalg.eigh(products, subset_by_index=(len(products) - count, len(products) - 1))
    return energies[::-1], unit(axes.T[::-1] @ rows if few else axes.T[::-1])


def evened(scatter: Array) -> Array:
    return scatter / scatter.diagonal().mean()


def change_scatter(differences: Array) -> Array:
    """What a change does to many hands alike. The rest of each difference is the noise of redrawing."""
    energies, directions = strongest_directions(differences, DIRECTIONS_A_CHANGE)
    excess = (energies - energies[-1]) / np.mean(np.sum(differences**2, axis=0))
    return (directions.T * excess) @ directions


def fit_whitener(mean: Array, within: Array) -> Arrays:
    identity = np.eye(len(mean), dtype=np.float32)
    factor = linalg.cholesky(within + _FLOOR * identity, lower=True)
    inverse = linalg.solve_triangular(factor, identity, lower=True)
    below = np.tril(inverse, -1)
    scales = np.abs(below).max(axis=1) / 127 + 1e-12
    steps = np.rint(below / scales[:, None]).astype(np.int8)
    bands = [steps[start : start + BAND, : start + BAND].ravel() for start in range(0, len(mean), BAND)]
    return {"mean": mean, "triangle": np.concatenate(bands), "scales": scales, "diagonal": inverse.diagonal()}


def fit_cohort(embeddings: Array, writers: Array) -> Arrays:
    styles = quantised(strongest_directions(embeddings, STYLES)[1])
    scales = 1 / np.linalg.norm(styles.astype(np.float32), axis=1)
    cohort = embeddings @ (styles * scales[:, None]).T
    likeness = np.where(writers[:, None] == writers, -1, cohort @ cohort.T)
    common = cohort[np.argsort(likeness, axis=1)[:, -NEIGHBOURS:]].mean(axis=1)
    return {"styles": styles, "style_scales": scales, "cohort": cohort, "centred_cohort": cohort - common}


def fit_readers(vectors: Array, targets: Array) -> Arrays:
    """Linear readings of haste, of script and of the edits to an alphabet."""
    spreads = vectors.std(axis=0)
    ridge = Ridge(alpha=0.7 * vectors.shape[1], solver="cholesky").fit(vectors / spreads, targets)
    return {"readers": ridge.coef_ / spreads, "reader_offsets": ridge.intercept_}


def usual_for_amount(values: Array, words: Array) -> Array:
    return linalg.lstsq(amount_terms(words), values)[0]


def fit_novelty(letters: Array, scripts: Array, words: Array) -> Arrays:
    axes = quantised(strongest_directions(letters - group_means(letters, scripts)[scripts], SCRIPT_AXES)[1])
    coordinates = letters @ axes.T
    by_script = [coordinates[scripts == script] for script in range(len(SCRIPTS))]
    arrays = {
        "script_axes": axes,
        "script_means": np.stack([rows.mean(axis=0) for rows in by_script]),
        "script_whiteners": np.stack([_script_whitener(rows) for rows in by_script]),
    }
    return arrays | {"usual_strangeness": usual_for_amount(strangeness(arrays, letters, scripts), words)}


def _script_whitener(rows: Array) -> Array:
    variances, axes = linalg.eigh(np.cov(rows.T))
    return axes / np.sqrt(variances + 0.3 * np.median(variances))
