"""Fit a calibration to scored pairs of known writers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array
from samehand.errors import SamehandError
from samehand.evidence.calibration import Calibration, shipped_calibration
from samehand.evidence.conditions import Conditions
from samehand.methods.default.traits import Trait

LEAST_WRITERS = 10
WIDEST_BOUNDS = (-3.0, 4.0)
MOST_DIFFERENT_PAIRS = 8000
_STRAYS = 1e-3
"""The share of pairs allowed to be mislabelled or freakish, so that one such pair cannot bend the fit."""


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Questioned writing (rows) against known writing (columns). A NaN score is no pair."""

    scores: Array
    questioned_traits: Array
    known_traits: Array
    questioned_writers: Array
    known_writers: Array

    @property
    def same(self) -> Array:
        return (self.questioned_writers[:, None] == self.known_writers) & ~np.isnan(self.scores)

    @property
    def different(self) -> Array:
        return (self.questioned_writers[:, None] != self.known_writers) & ~np.isnan(self.scores)

    def among(self, writers: Iterable[str]) -> "ScoredPairs":
        chosen = list(writers)
        rows, columns = np.isin(self.questioned_writers, chosen), np.isin(self.known_writers, chosen)
        return ScoredPairs(
            self.scores[np.ix_(rows, columns)],
            self.questioned_traits[rows],
            self.known_traits[columns],
            self.questioned_writers[rows],
            self.known_writers[columns],
        )


def fit_calibration(
    scores: Array,
    questioned_traits: Array,
    known_traits: Array,
    questioned_writers: Sequence[str],
    known_writers: Sequence[str],
    *,
    population: str,
) -> Calibration:
    """Calibrate on one collection. Circumstances that it lacks keep the shipped calibration's effects."""
    pairs = ScoredPairs(
        scores, questioned_traits, known_traits, np.array(questioned_writers), np.array(known_writers)
    )
    if len(set(pairs.questioned_writers[pairs.same.any(axis=1)])) < LEAST_WRITERS:
        raise SamehandError(f"A calibration needs at least {LEAST_WRITERS} writers with two pages each.")
    if questioned_traits.shape[1] != len(Trait):
        return fit_trials([pairs], population)
    shipped = shipped_calibration()
    return fit_trials([pairs], population, shipped.alphabet, start=shipped)


def fit_trials(
    trials: Sequence[ScoredPairs],
    population: str,
    alphabet: Sequence[float] = (),
    start: Calibration | None = None,
) -> Calibration:
    """Minimise Cllr, with every trial counting alike."""
    from scipy.optimize import minimize
    from scipy.special import expit

    scores, terms, signs, weights = map(
        np.concatenate, zip(*(_sample(t, alphabet) for t in trials), strict=True)
    )
    middle, spread = float(weights @ scores / weights.sum()), float(scores.std()) or 1.0
    scores, weights, count = (scores - middle) / spread, weights / len(trials), terms.shape[1]
    # Fitted in natural logs and standard scores. These turn the result into the stored units.
    constant = np.eye(count)[0]
    scale = np.r_[np.ones(count), np.full(count, spread)]
    shift = np.r_[-np.log(spread * np.log(10)) * constant, middle * constant]
    prior = np.zeros(2 * count) if start is None else (np.r_[start.slopes, start.thresholds] - shift) / scale
    # The fewer the writers, the gentler the line: a few who happen to be far apart prove little.
    writers = len({writer for trial in trials for writer in trial.questioned_writers})
    holds = np.r_[0.03 * constant + 3 * (1 - constant), (0.01 if start is None else 1) * (1 - constant)]
    stiffness = holds / writers

    def cost(numbers: Array) -> tuple[float, Array]:
        slopes = np.exp((terms @ numbers[:count]).clip(-20, 20))
        log_odds = slopes * (scores - terms @ numbers[count:])
        right = expit(signs * log_odds)
        pull = -weights * signs * right * (1 - right) / (right + _STRAYS)
        gradient = np.r_[(pull * log_odds) @ terms, -(pull * slopes) @ terms]
        drift = numbers - prior
        return -weights @ np.log(right + _STRAYS) + stiffness @ drift**2 / 2, gradient + stiffness * drift

    fitted = minimize(cost, prior * np.tile(1 - constant, 2), jac=True, method="L-BFGS-B").x * scale + shift
    rare = np.quantile(np.concatenate([trial.scores[trial.different] for trial in trials]), [0.9, 0.999])
    slopes, thresholds = fitted[:count].tolist(), fitted[count:].tolist()
    return Calibration(population, slopes, thresholds, *_bounds(trials), list(alphabet), rare.tolist())


def _sample(trial: ScoredPairs, alphabet: Sequence[float]) -> tuple[Array, Array, Array, Array]:
    """The scores, terms, signs and weights of the same-writer pairs and of enough of the others."""
    same, different = np.flatnonzero(trial.same), np.flatnonzero(trial.different)
    different = np.random.default_rng(0).permutation(different)[:MOST_DIFFERENT_PAIRS]
    rows, columns = np.divmod(np.concatenate([same, different]), trial.scores.shape[1])
    terms = np.ones((len(rows), 1))
    if alphabet:
        terms = Conditions.of(trial.questioned_traits, trial.known_traits, alphabet).terms()[rows, columns]
    counts = np.array([len(same), len(different)])
    weights = np.repeat(0.5 / np.maximum(counts, 1), counts)
    return trial.scores[rows, columns].astype(np.float64), terms, np.repeat([1, -1], counts), weights


def _bounds(trials: Sequence[ScoredPairs]) -> tuple[float, float]:
    """N independent pairs cannot show that an error is rarer than one in N."""
    writers = np.unique(np.concatenate([np.r_[t.questioned_writers, t.known_writers] for t in trials]))
    met = np.zeros((len(writers), len(writers)), bool)
    for trial in trials:
        rows, columns = np.nonzero(trial.different)
        ones, others = (
            np.searchsorted(writers, side) for side in (trial.questioned_writers, trial.known_writers)
        )
        met[ones[rows], others[columns]] = True
    pairs_of_writers = max(np.count_nonzero(met | met.T) / 2, 1)
    pages = sum(int(trial.same.any(axis=1).sum()) for trial in trials)
    return max(-float(np.log10(pages)), WIDEST_BOUNDS[0]), min(
        float(np.log10(pairs_of_writers)), WIDEST_BOUNDS[1]
    )
