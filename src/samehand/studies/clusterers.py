"""Five clusterers, and the vote over many clusterings of pages' patches (paper A, section 3.2)."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import AgglomerativeClustering, KMeans, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import euclidean_distances
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from samehand.arrays import Array

CLUSTERS = 3
_ORDERED_SHARE = 0.4
"""Of the clusterings take the same patch of every page. The others take any patch of each."""


def fuzzy_c_means(points: Array, seed: int) -> Array:
    """Bezdek's, with a fuzzifier of 2. Each point goes to the cluster of its highest membership."""
    memberships = np.random.default_rng(seed).dirichlet(np.ones(CLUSTERS), len(points))
    for _ in range(100):
        weights = memberships**2
        centres = weights.T @ points / weights.sum(axis=0)[:, None]
        closeness = 1 / np.maximum(euclidean_distances(points, centres, squared=True), 1e-12)
        before, memberships = memberships, closeness / closeness.sum(axis=1, keepdims=True)
        if np.abs(memberships - before).max() < 1e-5:
            break
    return memberships.argmax(axis=1)


CLUSTERERS: dict[str, Callable[[Array, int], Array]] = {
    "k-means": lambda points, seed: KMeans(CLUSTERS, random_state=seed).fit_predict(points),
    "minibatch k-means": lambda points, seed: MiniBatchKMeans(CLUSTERS, random_state=seed).fit_predict(
        points
    ),
    "fuzzy c-means": fuzzy_c_means,
    # There are fewer pages than features, so full covariances would be singular.
    "gaussian mixture": lambda points, seed: GaussianMixture(
        CLUSTERS, covariance_type="diag", random_state=seed
    ).fit_predict(points),
    "agglomerative": lambda points, seed: AgglomerativeClustering(CLUSTERS).fit_predict(points),
}


def aligned(labels: Array, shares: Array) -> Array:
    """The clusters renumbered to agree best with `shares`, which has a row a point and a column a cluster."""
    agreement = np.eye(CLUSTERS)[labels].T @ shares
    return linear_sum_assignment(agreement, maximize=True)[1][labels]


def vote(clusterings: Array) -> Array:
    """Each point's commonest cluster. Cluster numbers mean nothing until they are aligned."""
    votes = np.zeros((clusterings.shape[1], CLUSTERS))
    for labels in clusterings:
        votes += np.eye(CLUSTERS)[aligned(labels, votes)]
    # The first few were aligned with little to go by.
    return np.sum([np.eye(CLUSTERS)[aligned(labels, votes)] for labels in clusterings], axis=0).argmax(axis=1)


def cluster_pages(features: Array, clusterer: str, clusterings: int, seed: int) -> Array:
    """A cluster for each page, from features of pages x patches x numbers."""
    pages, patches, _ = features.shape
    random = np.random.default_rng(seed)
    picks = random.integers(patches, size=(clusterings, pages))
    ordered = min(patches, round(_ORDERED_SHARE * clusterings))
    picks[:ordered] = np.arange(ordered)[:, None]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # At their own lengths, a few strong patches take two clusters, and every page votes for the third.
        points = (normalize(features[np.arange(pages), pick].astype(float)) for pick in picks)
        found = [CLUSTERERS[clusterer](own, int(random.integers(2**31))) for own in points]
    return vote(np.array(found))
