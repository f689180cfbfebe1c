"""DET and Tippett plots. They use no global state of Matplotlib, so they can be drawn on any thread."""

from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from samehand.arrays import Array
from samehand.evidence.metrics import equal_error_rate, error_curve
from samehand.evidence.wording import CONCLUSIVE

SAME_COLOUR, DIFFERENT_COLOUR = "#0072b2", "#d55e00"
_TICKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)
_MOST_POINTS = 2000


def _probit(shares: Array) -> Array:
    return np.vectorize(NormalDist().inv_cdf)(np.clip(shares, 1e-6, 1 - 1e-6))


def det_plot(same_scores: Array, different_scores: Array) -> Figure:
    """Misses against false matches on normal-deviate axes. Rates beyond an axis lie along its edge."""
    false_matches, misses = error_curve(same_scores, different_scores)
    corners = np.flatnonzero(np.diff(misses, prepend=-1) + np.diff(misses, append=2))
    corners = corners[:: max(1, len(corners) // _MOST_POINTS)]
    lowest = _TICKS[0] / 2
    ticks, limits = (
        _probit(np.array(_TICKS)),
        (_probit(np.array(lowest * 0.9)), _probit(np.array(_TICKS[-1]))),
    )
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(
        *(_probit(np.maximum(rates[corners], lowest)) for rates in (false_matches, misses)), color=SAME_COLOUR
    )
    rate = equal_error_rate(same_scores, different_scores)
    point = _probit(np.array([max(rate, lowest)]))
    axes.plot(point, point, "o", color=DIFFERENT_COLOUR, label=f"Equal error rate {rate:.1%}", clip_on=False)
    labels = [f"{100 * tick:g}" for tick in _TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(
        xlim=limits,
        ylim=limits,
        xlabel="Different-writer pairs accepted (%)",
        ylabel="Same-writer pairs missed (%)",
        title="Detection error trade-off",
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    return figure


def tippett_plot(same_log10_lrs: Array, different_log10_lrs: Array) -> Figure:
    """For each log10 LR, the share of pairs of each kind that reach it."""
    reach = max(CONCLUSIVE, np.abs(same_log10_lrs).max(), np.abs(different_log10_lrs).max()) + 0.3
    steps = np.linspace(-reach, reach, _MOST_POINTS // 2)
    figure = Figure(figsize=(5.6, 4.6), layout="constrained")
    axes = figure.add_subplot()
    for values, colour, style, name in (
        (same_log10_lrs, SAME_COLOUR, "-", "Same writer"),
        (different_log10_lrs, DIFFERENT_COLOUR, "--", "Different writers"),
    ):
        above = 1 - np.searchsorted(np.sort(values), steps) / len(values)
        axes.plot(steps, 100 * above, style, color=colour, label=f"{name} ({len(values):,} pairs)")
    axes.axvspan(-CONCLUSIVE, CONCLUSIVE, color="0.93", label="Inconclusive", zorder=0)
    axes.set(
        xlim=(-reach, reach),
        xlabel="log10 likelihood ratio",
        ylabel="Pairs with at least this ratio (%)",
        title="Tippett plot",
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
