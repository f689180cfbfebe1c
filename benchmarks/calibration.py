"""Fit the shipped calibration to the trials, and give each pair an LR from a fit that saw neither writer."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from sklearn.linear_model import LogisticRegression

from samehand.arrays import Array
from samehand.evidence.calibrating import ScoredPairs, fit_trials
from samehand.evidence.calibration import CASES, Calibration, Reference, cases_of
from samehand.evidence.conditions import Conditions, alphabet_terms
from samehand.evidence.wording import CONCLUSIVE

FOLDS = 5
LATIN_TRIALS = ("greek-to-english", "recaptured", "english", "slow-to-fast", "slow-to-hurried", "french")
POPULATION = (
    "About 500 volunteers of seven research collections, "
    "writing in English, French, Greek, Arabic or Bengali."
)


def fit(trials: Mapping[str, ScoredPairs]) -> Calibration:
    greek = trials["english-to-greek"].questioned_traits
    latin = [trials[name].questioned_traits for name in LATIN_TRIALS]
    terms = alphabet_terms(np.concatenate([greek, *latin, trials["english"].known_traits]))
    # The first term is the constant. Scaled up, it is all but free of the penalty.
    spreads = np.r_[0.01, terms[:, 1:].std(axis=0)]
    reader = LogisticRegression(
        C=0.3, fit_intercept=False, class_weight={False: 1, True: 2}, solver="newton-cholesky"
    )
    reader.fit(terms / spreads, np.arange(len(terms)) < len(greek))
    return fit_trials(list(trials.values()), POPULATION, (reader.coef_[0] / spreads).tolist())


def _folds(writers: Array) -> Array:
    return np.array([zlib.adler32(writer.encode()) % FOLDS for writer in writers])


def cross_validated(trials: Mapping[str, ScoredPairs]) -> dict[str, Array]:
    writers = np.unique(np.concatenate([trial.known_writers for trial in trials.values()]))
    log10_lrs = {name: np.full(trial.scores.shape, np.nan) for name, trial in trials.items()}
    for one, other in combinations_with_replacement(range(FOLDS), 2):
        rest = writers[~np.isin(_folds(writers), [one, other])]
        calibration = fit({name: trial.among(rest) for name, trial in trials.items()})
        for name, trial in trials.items():
            rows, columns = _folds(trial.questioned_writers)[:, None], _folds(trial.known_writers)
            held_out = (np.minimum(rows, columns) == one) & (np.maximum(rows, columns) == other)
            ratios = calibration.log10_lr(trial.scores, trial.questioned_traits, trial.known_traits)
            log10_lrs[name][held_out] = ratios[held_out]
    return log10_lrs


def with_references(
    calibration: Calibration, trials: Mapping[str, ScoredPairs], log10_lrs: Mapping[str, Array]
) -> Calibration:
    """Add what the held-out pairs of each kind scored, and how often they misled."""
    columns = []
    for name, trial in trials.items():
        cases = cases_of(Conditions.of(trial.questioned_traits, trial.known_traits, calibration.alphabet))
        columns.append(
            [side.ravel() for side in (cases, trial.same, trial.different, trial.scores, log10_lrs[name])]
        )
    cases, all_same, all_different, scores, ratios = map(np.concatenate, zip(*columns, strict=True))
    references, shares = [], (np.arange(100) + 0.5) / 100
    for case, description in enumerate(CASES):
        same, different = all_same & (cases == case), all_different & (cases == case)
        if same.sum() >= 20:
            references.append(
                Reference(
                    description,
                    *(
                        np.quantile(scores[side], shares).astype(float).round(4).tolist()
                        for side in (same, different)
                    ),
                    int(same.sum()),
                    int(different.sum()),
                    round(float(np.mean(ratios[same] <= -CONCLUSIVE)), 5),
                    round(float(np.mean(ratios[different] >= CONCLUSIVE)), 5),
                )
            )
    return replace(calibration, references=references)
