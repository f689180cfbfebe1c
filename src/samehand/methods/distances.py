"""The distances by which paper A verifies a writer (section 8.1), between vectors with no negative entry."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from samehand.arrays import Array
from samehand.features.sums import shares


def chi_square(questioned: Array, known: Array) -> Array:
    """Eq. 6. An entry that is zero in both adds nothing."""
    return np.array(
        [(np.square(known - own) / np.maximum(known + own, 1e-12)).sum(axis=1) for own in questioned]
    )


def bhattacharyya(questioned: Array, known: Array) -> Array:
    """Between the vectors as probability distributions."""
    return -np.log(np.clip(np.sqrt(shares(questioned)) @ np.sqrt(shares(known)).T, 1e-12, 1))


def hausdorff(questioned: Array, known: Array) -> Array:
    """Between the vectors as sets of values: the furthest that an entry of one is from all of the other's."""
    return np.maximum(_furthest(questioned, known), _furthest(known, questioned).T)


def _furthest(vectors: Array, sets: Array) -> Array:
    columns = []
    for values in np.sort(sets, axis=1):
        nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, vectors)]
        columns.append(np.abs(vectors - nearest).max(axis=1))
    return np.column_stack(columns)


DISTANCES: dict[str, Callable[[Array, Array], Array]] = {
    "chi-square": chi_square,
    **{f"minkowski-{order}": partial(cdist, metric="minkowski", p=order) for order in range(1, 6)},
    "bhattacharyya": bhattacharyya,
    "hausdorff": hausdorff,
}
"""Each gives a row for each questioned vector and a column for each known one."""
