"""The 9-tuple, Borda ranks and radar plots (paper A, section 9.2.1.1)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from samehand.studies.study import png

NINE = {
    "ss": (("s", "s"),),
    "mm": (("m", "m"),),
    "ff": (("f", "f"),),
    "smv": (("s", "m"), ("m", "s")),
    "sfv": (("s", "f"), ("f", "s")),
    "mfv": (("m", "f"), ("f", "m")),
    "smf/s": (("smf", "s"),),
    "smf/m": (("smf", "m"),),
    "smf/f": (("smf", "f"),),
}
"""Each accuracy of the 9-tuple is the mean of these set-ups: a training set, and the style tested."""
THREE = ("smv", "sfv", "mfv")

Accuracies = Mapping[str, float | None]


def nine_tuple(set_ups: Mapping[tuple[str, str], float]) -> dict[str, float | None]:
    """None where a set-up was not run."""
    return {
        name: float(np.mean([set_ups[own] for own in parts])) if set(parts) <= set_ups.keys() else None
        for name, parts in NINE.items()
    }


def borda_ranks(models: Sequence[Accuracies]) -> list[int]:
    """From 1. Models score points by their place on each accuracy; the changes of style settle a draw."""
    names = [name for name in models[0] if all(model[name] is not None for model in models)]
    accuracies = np.array([[model[name] for name in names] for model in models], float).round(9)
    points = rankdata(accuracies, axis=0).sum(axis=1) if names else np.zeros(len(models))
    across_styles = accuracies[:, [name in THREE for name in names]].sum(axis=1).round(9)
    standings = list(zip(points.tolist(), across_styles.tolist(), strict=True))
    return [1 + sum(other > own for other in standings) for own in standings]


def ranked_rows(models: Mapping[str, Accuracies]) -> list[dict[str, Any]]:
    ranks = borda_ranks(list(models.values()))
    return [
        {"method": name, **own, "rank": rank} for (name, own), rank in zip(models.items(), ranks, strict=True)
    ]


def radar(models: Mapping[str, Accuracies], title: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, max(5.5, 0.22 * len(models))), layout="constrained")
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, len(NINE) + 1)
    for number, (name, model) in enumerate(models.items()):
        accuracies = np.array([model[own] for own in NINE], float)
        dashes = ("-", "--", ":", "-.")[number // 10 % 4]
        axes.plot(
            angles, [*accuracies, accuracies[0]], marker="o", markersize=3, linestyle=dashes, label=name
        )
    axes.set_xticks(angles[:-1], list(NINE))
    axes.set_ylim(0, 100)
    axes.tick_params(axis="x", pad=9)
    axes.set_title(title, pad=18)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return png(figure)
