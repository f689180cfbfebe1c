"""Paper B's tables I to IV and figures 3 and 4, from the classifiers' confidences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from samehand.arrays import Array
from samehand.features.latent import FEATURES
from samehand.methods.classified import means_over
from samehand.methods.classifiers.committee import CLASSIFIERS
from samehand.methods.classifiers.fusion import RULES, fuse
from samehand.studies.measures import f_measure, top_f_measure
from samehand.studies.study import Findings, Table, png

_CLASSIFIERS = {name.upper(): [index] for index, name in enumerate(CLASSIFIERS)}
_CLASSIFIERS["+".join(_CLASSIFIERS)] = list(range(len(CLASSIFIERS)))
_SUBSETS = {"C1": [0], "C2": [1], "C3": [2], "C1+C2+C3": [0, 1, 2]}
_MEASURES = {"top-1": 1, "top-2": 2, "top-5": 5, "verification": None}
_TITLES = (
    "I. Identification, top-1",
    "II. Identification, top-2",
    "III. Identification, top-5",
    "IV. Verification",
)
_SAMPLES = ("page", "line")
_EVERYTHING = (_SUBSETS["C1+C2+C3"], list(range(len(CLASSIFIERS))))
_NOTES = (
    'The experiment of Adak, Chaudhuri and Blumenstein, "Writer Identification by Training on One Script '
    'but Testing on Another". On their own pages, Bengali to English with everything fused, they report '
    "71.19, 73.81 and 75.68 for top-1, 2 and 5, and 83.66 for verification.",
    "Figures are F-measures in per cent. A page is judged by its lines' summed confidences.",
    "Verification has as many same-writer as different-writer pairs, so accepting all would score 66.7.",
)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of training on one script and testing on the other."""

    direction: str
    truth: Array
    lines: Array
    """For each test page, its writer and its number of lines."""
    writer_confidences: Array
    """Training subsets x classifiers x test lines x writers."""
    pair_confidences: Array
    """Training subsets x classifiers x the lines of each pair in turn x (different, same)."""
    paired_pages: Array
    same: Array
    curve: Array
    """Top-1 of the pages for features 1 to n (rows), by each classifier and by their sum (columns)."""

    def score(
        self, measure: str, sample: str, subsets: list[int], classifiers: list[int], rule: str = "sum"
    ) -> float:
        top = _MEASURES[measure]
        every = self.pair_confidences if top is None else self.writer_confidences
        truth, lines = (self.same, self.lines[self.paired_pages]) if top is None else (self.truth, self.lines)
        fused = fuse([every[subset, classifier] for subset in subsets for classifier in classifiers], rule)
        fused, truth = (
            (means_over(fused, lines), truth) if sample == "page" else (fused, np.repeat(truth, lines))
        )
        return round(
            f_measure(fused[:, 1] > fused[:, 0], truth) if top is None else top_f_measure(fused, truth, top),
            2,
        )

    def all_fused(self, sample: str, rule: str = "sum") -> dict[str, float]:
        return {measure: self.score(measure, sample, *_EVERYTHING, rule) for measure in _MEASURES}


def findings(outcomes: Sequence[Outcome], splits: Mapping[str, Any], notes: Sequence[str]) -> Findings:
    cases = [
        (outcome, sample, {"direction": outcome.direction, "per": sample})
        for sample in _SAMPLES
        for outcome in outcomes
    ]
    tables = [
        Table(
            measure,
            f"Table {title}",
            [
                {**case, "classifier": name}
                | {
                    subset: outcome.score(measure, sample, own, classifiers)
                    for subset, own in _SUBSETS.items()
                }
                for outcome, sample, case in cases
                for name, classifiers in _CLASSIFIERS.items()
            ],
        )
        for measure, title in zip(_MEASURES, _TITLES, strict=True)
    ]
    by_rule = [
        {**case, "rule": rule, **outcome.all_fused(sample, rule)}
        for outcome, sample, case in cases
        for rule in RULES
    ]
    by_features = [
        {
            "direction": outcome.direction,
            "features": last,
            "added": name,
            **dict(zip(_CLASSIFIERS, point.round(2), strict=True)),
        }
        for outcome in outcomes
        for last, (name, point) in enumerate(zip(FEATURES, outcome.curve, strict=True), 1)
    ]
    tables.append(Table("fusion-rules", "All twelve classifiers, by each fusion rule", by_rule))
    tables.append(
        Table("features", "Top-1 per page as features are added, for C3", by_features, in_summary=False)
    )
    return Findings(
        "Training on one script and testing on another",
        tables,
        [{**case, **outcome.all_fused(sample)} for outcome, sample, case in cases],
        splits,
        {"top-n.png": _bar_chart(outcomes), "features.png": _feature_curves(outcomes)},
        [*_NOTES, *notes],
    )


def _panels(outcomes: Sequence[Outcome], title: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    figure.suptitle(title)
    panels = list(figure.subplots(1, len(outcomes), sharey=True, squeeze=False)[0])
    for panel, outcome in zip(panels, outcomes, strict=True):
        panel.set_title(outcome.direction, parse_math=False)
        panel.set(ylim=(0, 105), axisbelow=True)
        panel.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("F-measure per page (%)")
    return figure, panels


def _bar_chart(outcomes: Sequence[Outcome]) -> bytes:
    figure, panels = _panels(outcomes, "Identification, with C1, C2 and C3 fused by the sum rule")
    places = np.arange(len(_CLASSIFIERS))
    for panel, outcome in zip(panels, outcomes, strict=True):
        for offset, measure in zip((-0.28, 0, 0.28), _MEASURES, strict=False):
            heights = [outcome.score(measure, "page", _EVERYTHING[0], own) for own in _CLASSIFIERS.values()]
            panel.bar_label(panel.bar(places + offset, heights, 0.28, label=measure), fmt="%.0f", fontsize=8)
        panel.set_xticks(places, [*list(_CLASSIFIERS)[:-1], "All four"])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return png(figure)


def _feature_curves(outcomes: Sequence[Outcome]) -> bytes:
    figure, panels = _panels(outcomes, "Top-1 identification by C3 as features are added")
    features = np.arange(1, len(FEATURES) + 1)
    for panel, outcome in zip(panels, outcomes, strict=True):
        for name, curve, marker in zip(_CLASSIFIERS, outcome.curve.T, "osv^D", strict=True):
            panel.plot(features, curve, marker=marker, markersize=3.5, linewidth=1.2, label=name)
        panel.set(xticks=features[::2], xlabel="Features f1 to fn")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return png(figure)
