"""From the likelihood ratios between documents to groups, one for each hand."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from samehand.arrays import Array
from samehand.evidence.wording import CONCLUSIVE
from samehand.features.codebook import unit

Firmness: TypeAlias = Literal["firm", "fair", "doubtful"]

ODDS_TO_JOIN = 2.0
"""How many times the LR must exceed the number of groups."""
MOST_TO_JOIN = 3.0
"""It stays under the bound of the likelihood ratio, or nothing in a large archive could join."""
FIRM, FAIR = 0.7, 0.3
NEIGHBOURS = 8


def needed_to_join(groups: int) -> float:
    """The least mean log10 LR at which two of this many groups join: more groups give more flukes."""
    return min(max(math.log10(ODDS_TO_JOIN * groups), CONCLUSIVE), MOST_TO_JOIN)


def firmness(strength: float) -> Firmness:
    return "firm" if strength >= FIRM else "fair" if strength >= FAIR else "doubtful"


def link(evidence: Array, sizes: Array, elsewhere: int = 0) -> list[list[int]]:
    """Join groups by average linkage, best first, for as long as the evidence is enough.

    `evidence` is the symmetric matrix of mean log10 LRs between groups of these `sizes`, and `elsewhere` is
    the number of groups that are not in it. Gives the rows that belong together.
    """
    evidence, sizes = evidence.astype(np.float64), sizes.astype(np.float64)
    np.fill_diagonal(evidence, -np.inf)
    joined = {row: [row] for row in range(len(evidence))}
    while len(joined) > 1:
        kept, other = divmod(int(evidence.argmax()), len(evidence))
        if evidence[kept, other] < needed_to_join(len(joined) + elsewhere):
            break
        pair = [kept, other]
        evidence[kept] = evidence[:, kept] = sizes[pair] @ evidence[pair] / sizes[pair].sum()
        evidence[other] = evidence[:, other] = -np.inf
        sizes[kept] += sizes[other]
        joined[kept] += joined.pop(other)
    return list(joined.values())


def neighbourhoods(vectors: Array, sizes: Sequence[int], largest: int) -> list[list[int]]:
    """The rows in sets of at most `largest` in size, so that each is with the rows most like it."""
    if sum(sizes) <= largest:
        return [list(range(len(sizes)))]
    sets, totals = [[row] for row in range(len(sizes))], list(sizes)
    set_of = list(range(len(sizes)))
    for one, other in _closest_pairs(vectors):
        kept, emptied = sorted((set_of[one], set_of[other]), key=totals.__getitem__, reverse=True)
        if kept != emptied and totals[kept] + totals[emptied] <= largest:
            for row in sets[emptied]:
                set_of[row] = kept
            sets[kept] += sets[emptied]
            totals[kept] += totals[emptied]
            sets[emptied] = []
    return [sorted(rows) for rows in sets if rows]


def _closest_pairs(vectors: Array) -> list[list[int]]:
    """Each row with each of its nearest rows by cosine, the closest pair first."""
    vectors = unit(vectors)
    count = min(NEIGHBOURS + 1, len(vectors))
    nearest, cosines = [], []
    for start in range(0, len(vectors), 512):
        block = vectors[start : start + 512] @ vectors.T
        nearest.append(np.argpartition(block, -count, axis=1)[:, -count:].copy())
        cosines.append(np.take_along_axis(block, nearest[-1], axis=1))
    pairs = np.c_[np.repeat(np.arange(len(vectors)), count), np.concatenate(nearest).ravel()]
    closest: list[list[int]] = pairs[np.argsort(-np.concatenate(cosines).ravel(), kind="stable")].tolist()
    return closest
