"""Each learned part of the default model, as a function from arrays to arrays."""

import numpy as np
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from samehand.arrays import Array, Arrays
from samehand.features.codebook import unit
from samehand.methods.default.traits import SCRIPTS, amount_terms, strangeness
from samehand.methods.default.weights import BLOCK, NEIGHBOURS, quantised

CENTRES = 64
VARIATIONS = 600
STYLES = 144
COHORT = 1200
SCRIPT_AXES = 200


def fit_codebook(local: Array) -> Arrays:
    local = unit(local)
    variances, axes = linalg.eigh(np.cov(local.T))
    variances, axes = variances[::-1][:BLOCK], axes[:, ::-1][:, :BLOCK]
    projection = (axes / variances**0.375).astype(np.float32)
    clusters = KMeans(CENTRES, n_init=1, max_iter=30, random_state=0).fit(local @ projection)
    reach = np.sqrt(clusters.inertia_ / len(local))
    return {
        "projection": projection / reach,
        "centres": clusters.cluster_centers_ / reach,
        "gains": variances**-0.125,
    }


def group_means(rows: Array, groups: Array) -> Array:
    return np.stack([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])


def strongest_directions(rows: Array, count: int) -> tuple[Array, Array]:
    """The summed squares along the strongest directions, and those directions. A seeded range finder."""
    basis = np.random.default_rng(0).standard_normal((len(rows), count + 100), np.float32)
    basis = linalg.qr(rows.T @ basis, mode="economic")[0]
    basis = linalg.qr(rows.T @ (rows @ basis), mode="economic")[0]
    reduced = rows @ basis
    energies, mixes = linalg.eigh(reduced.T @ reduced)
    return energies[::-1][:count], (basis @ mixes[:, ::-1][:, :count]).T


def _as_bytes(directions: Array) -> tuple[Array, Array]:
    rows = quantised(directions)
    return rows, 1 / np.linalg.norm(rows.astype(np.float32), axis=1)


def view_gain(view: Array, writers: Array) -> float:
    """Makes what is left of each view, past its strongest variations, equally large."""
    departures = view - group_means(view, writers)[writers]
    left = (departures**2).sum() - strongest_directions(departures, 100)[0].sum()
    return float((len(view) / left) ** 0.5)


def fit_variation(vectors: Array, writers: Array) -> Arrays:
    energies, directions = strongest_directions(vectors - group_means(vectors, writers)[writers], VARIATIONS)
    rows, scales = _as_bytes(directions)
    return {"variation": rows, "variation_scales": scales, "damping": 1 - np.sqrt(energies[-1] / energies)}


def fit_cohort(embeddings: Array, writers: Array) -> Arrays:
    rows, scales = _as_bytes(strongest_directions(embeddings, STYLES)[1])
    chosen = np.linspace(0, len(embeddings) - 1, COHORT).astype(int)
    cohort = embeddings[chosen] @ (rows * scales[:, None]).T
    likeness = np.where(writers[chosen, None] == writers[chosen], -1, cohort @ cohort.T)
    common = cohort[np.argsort(likeness, axis=1)[:, -NEIGHBOURS:]].mean(axis=1)
    return {"styles": rows, "style_scales": scales, "cohort": cohort, "centred_cohort": cohort - common}


def fit_readers(vectors: Array, targets: Array) -> Arrays:
    """Linear readings of haste and of script."""
    ridge = Ridge(alpha=0.15 * float(vectors.var(axis=0).sum()), solver="cholesky").fit(vectors, targets)
    return {"readers": ridge.coef_, "reader_offsets": ridge.intercept_}


def fit_novelty(coordinates: Array, scripts: Array, words: Array) -> Arrays:
    by_script = [coordinates[scripts == script, :SCRIPT_AXES] for script in range(len(SCRIPTS))]
    arrays = {
        "script_means": np.stack([rows.mean(axis=0) for rows in by_script]),
        "script_whiteners": np.stack([_whitener(rows) for rows in by_script]),
    }
    usual = linalg.lstsq(amount_terms(words), strangeness(arrays, coordinates, scripts))[0]
    return arrays | {"usual_strangeness": usual}


def _whitener(rows: Array) -> Array:
    variances, axes = linalg.eigh(np.cov(rows.T))
    return axes / np.sqrt(variances + 0.3 * np.median(variances))
