"""Error rates of a matrix of scores, with intervals from resampling writers.

Rows are questioned documents. `same` marks the columns by the row's own writer. NaN marks a pair that
is left out, such as a page against itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array

RESAMPLES = 1000
_THRESHOLDS = 400


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def true_ranks(scores: Array, same: Array) -> Array:
    """For each row, the rank of its best own column, from 1. A tie counts against it."""
    own = np.where(same & ~np.isnan(scores), scores, -np.inf).max(axis=1, keepdims=True)
    return 1 + ((scores >= own) & ~same).sum(axis=1)


def average_precisions(scores: Array, same: Array) -> Array:
    """For each row, the mean of the precision at each of its own columns. NaN if it has none."""
    order = np.lexsort((same, -scores), axis=1)
    hits = np.take_along_axis(same & ~np.isnan(scores), order, axis=1)
    precisions = hits.cumsum(axis=1) / np.arange(1, scores.shape[1] + 1)
    with np.errstate(invalid="ignore"):
        return (precisions * hits).sum(axis=1) / hits.sum(axis=1)


def error_curve(same_scores: Array, different_scores: Array) -> tuple[Array, Array]:
    """The shares of false matches and of misses at every threshold, from the lowest up."""
    thresholds = np.append(np.unique(np.concatenate([same_scores, different_scores])), np.inf)
    misses = np.searchsorted(np.sort(same_scores), thresholds) / len(same_scores)
    return 1 - np.searchsorted(np.sort(different_scores), thresholds) / len(different_scores), misses


def equal_error_rate(same_scores: Array, different_scores: Array) -> float:
    return _crossing(*error_curve(same_scores, different_scores))


def _crossing(false_matches: Array, misses: Array) -> float:
    return float(np.interp(0.0, misses - false_matches, misses))


def _costs(log10_lrs: Array) -> Array:
    """log2(1 + 1/LR): what a same-writer pair with this LR costs, in bits."""
    return np.logaddexp2(0.0, -np.log2(10) * log10_lrs)


def cllr(same_log10_lrs: Array, different_log10_lrs: Array) -> float:
    """The log-likelihood-ratio cost (Brümmer and du Preez, 2006): 0 is perfect, and 1 says nothing."""
    return float(_costs(same_log10_lrs).mean() + _costs(-different_log10_lrs).mean()) / 2


class WriterBootstrap:
    """Intervals that resample whole writers, because one writer's documents succeed or fail together."""

    def __init__(self, writers: Sequence[str], seed: int = 0) -> None:
        """`writers` has the writer of each row."""
        names, self._writer_of = np.unique(np.asarray(writers), return_inverse=True)
        self._count = count = len(names)
        draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._weights = np.vstack([np.ones(count), draws])
        """The first row is the data as it is."""

    def _means(self, totals: Array, counts: Array) -> Array:
        """For each resample, the sum of the rows' totals over the sum of their counts."""
        by_writer = np.zeros((self._count, *totals.shape[1:]))
        np.add.at(by_writer, self._writer_of, totals)
        with np.errstate(invalid="ignore", divide="ignore"):
            return ((self._weights @ by_writer).T / (self._weights @ np.bincount(self._writer_of, counts))).T

    def share(self, values: Array) -> Estimate:
        """The mean of a value from 0 to 1 for each row, such as whether its writer came first."""
        values = np.asarray(values, np.float64)
        return self._widened(_estimate(self._means(np.nan_to_num(values), ~np.isnan(values))))

    def _widened(self, estimate: Estimate) -> Estimate:
        """Resampling cannot show an error that was never seen; the exact binomial limit can."""
        unseen = 1 - 0.025 ** (1 / self._count)
        if estimate.value in (0.0, 1.0):
            return Estimate(
                estimate.value, max(0.0, estimate.value - unseen), min(1.0, estimate.value + unseen)
            )
        return estimate

    def equal_error_rate(self, scores: Array, same: Array) -> Estimate:
        sides = [side & ~np.isnan(scores) for side in (same, ~same)]
        steps = np.linspace(0, 1, _THRESHOLDS // 2)
        thresholds = np.unique([np.quantile(scores[side], steps, method="lower") for side in sides])
        bins, width = np.searchsorted(thresholds, scores, side="right"), len(thresholds) + 1
        bins += width * np.arange(len(scores))[:, None]
        misses, rejections = (
            self._means(
                np.bincount(bins[side], minlength=width * len(scores)).reshape(-1, width).cumsum(axis=1),
                side.sum(axis=1),
            )
            for side in sides
        )
        resampled = [
            _crossing(1 - rejected, missed) for missed, rejected in zip(misses, rejections, strict=True)
        ]
        exact = equal_error_rate(scores[sides[0]], scores[sides[1]])
        return self._widened(_estimate(np.array([exact, *resampled[1:]])))

    def cllr(self, log10_lrs: Array, same: Array) -> Estimate:
        scored = ~np.isnan(log10_lrs)
        costs = _costs(np.nan_to_num(np.where(same, log10_lrs, -log10_lrs)))
        sides = (same & scored, ~same & scored)
        first, second = (self._means((costs * side).sum(axis=1), side.sum(axis=1)) for side in sides)
        return _estimate((first + second) / 2)


def _estimate(values: Array) -> Estimate:
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    value = float(values[0])
    return Estimate(value, min(float(low), value), max(float(high), value))
