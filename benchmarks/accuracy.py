"""The default model's accuracy and calibration on every trial, and its cost for a page.

python benchmarks/accuracy.py ../shared/data/eval [--save-calibration]
"""

import argparse
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from calibration import cross_validated, fit, with_references
from speed import Bench
from trials import Sheet, Trial, all_trials, describe, is_sealed, score

from samehand.arrays import Array
from samehand.evidence import metrics
from samehand.evidence.calibrating import ScoredPairs
from samehand.evidence.calibration import SHIPPED, Calibration
from samehand.evidence.decision import decide
from samehand.evidence.wording import CONCLUSIVE
from samehand.methods import registry
from samehand.methods.base import Description, FitSettings, Sample


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")


def percent(hits: Array, digits: int = 1) -> str:
    return f"{100 * np.mean(hits):.{digits}f}" if len(hits) else ""


def trial_row(trial: Trial, pairs: ScoredPairs, log10_lrs: Array) -> list[object]:
    # A page that could not be read counts as a miss.
    first = metrics.true_ranks(pairs.scores, pairs.same) == 1
    unread = np.zeros(len(trial.questioned) - len(first), bool)
    sealed = np.array([is_sealed(writer) for writer in pairs.questioned_writers])
    same, different = log10_lrs[pairs.same], log10_lrs[pairs.different]
    return [
        f"`{trial.name}`",
        f"{len(pairs.known_writers)}, {len(trial.questioned)}",
        f"**{percent(np.r_[first, unread])}**",
        percent(first[~sealed]),
        percent(first[sealed]),
        f"{100 * metrics.equal_error_rate(pairs.scores[pairs.same], pairs.scores[pairs.different]):.1f}",
        f"**{metrics.cllr(same, different):.3f}**",
        f"{np.sum(same <= -CONCLUSIVE)} ({percent(same <= -CONCLUSIVE)})",
        percent(different >= CONCLUSIVE, 2),
    ]


def decision_row(name: str, pairs: ScoredPairs, log10_lrs: Array) -> list[object]:
    named, false_matches, nobodies = [], [], []
    for scores, ratios, own in zip(pairs.scores, log10_lrs, pairs.same, strict=True):
        order = np.argsort(-scores)
        named.append(decide(ratios[order].tolist(), len(order)) == "match" and own[order[0]])
        without = decide(ratios[order[~own[order]]].tolist(), len(order) - 1)
        false_matches.append(without == "match")
        nobodies.append(without == "nobody")
    concluded = (log10_lrs[pairs.same] >= CONCLUSIVE, log10_lrs[pairs.different] <= -CONCLUSIVE)
    return [f"`{name}`", *(percent(np.array(hits)) for hits in (named, false_matches, nobodies, *concluded))]


def adaptation_rows(trials: Mapping[str, Trial], described: dict[Sheet, Description]) -> list:
    """Adapt to half of the two-script writers and measure on the other half; then swap the halves."""
    both = trials["greek-to-english"]
    sheets = [sheet for sheet in both.known + both.questioned if sheet in described]
    writers = sorted({sheet.writer for sheet in sheets})
    figures: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for taught, held_out in ((writers[0::2], writers[1::2]), (writers[1::2], writers[0::2])):
        adapted = registry.create()
        adapted.fit(
            [Sample(described[s], s.writer, str(s.path)) for s in sheets if s.writer in taught], FitSettings()
        )
        for name in ("greek-to-english", "english-to-greek"):
            for label, method in (("shipped", registry.create()), ("adapted", adapted)):
                pairs = score(trials[name], method, described).among(held_out)
                first = np.mean(metrics.true_ranks(pairs.scores, pairs.same) == 1)
                error = metrics.equal_error_rate(pairs.scores[pairs.same], pairs.scores[pairs.different])
                figures.setdefault((f"`{name}`", label), []).append((100 * first, 100 * error))
    return [[*key, *(f"{value:.1f}" for value in np.mean(halves, axis=0))] for key, halves in figures.items()]


def report(trials: Mapping[str, Trial], described: dict[Sheet, Description]) -> Calibration:
    scored = {name: score(trial, registry.create(), described) for name, trial in trials.items()}
    log10_lrs = cross_validated(scored)
    calibration = with_references(fit(scored), scored, log10_lrs)
    misleading = ["Same writer, LR ≤ 1/100: pairs (%)", "Different writers, LR ≥ 100: %"]
    table(
        ["Trial", "Writers, pages", "Top-1", "Open", "Sealed", "EER", "Cllr", *misleading],
        [trial_row(trials[name], pairs, log10_lrs[name]) for name, pairs in scored.items()],
    )
    table(
        [
            "Trial",
            "True `match`",
            "Writer absent: `match`",
            "Writer absent: `nobody`",
            "True claim: `same`",
            "False claim: `different`",
        ],
        [
            decision_row(name, scored[name], log10_lrs[name])
            for name in ("english", "paragraphs", "arabic", "greek-to-english", "slow-to-hurried")
        ],
    )
    table(
        [
            "Shorter side, as the model reads it",
            "Same-writer pairs",
            "LR ≤ 1/100: %",
            "Different-writer pairs",
            "LR ≥ 100: %",
        ],
        [
            [
                r.description,
                r.same_pairs,
                f"{100 * r.misleading_same:.2f}",
                r.different_pairs,
                f"{100 * r.misleading_different:.2f}",
            ]
            for r in calibration.references
        ],
    )
    table(
        ["Different writers in", "Mean score", "Deviation"],
        [
            [f"`{name}`", *(f"{measure(pairs.scores[pairs.different]):.3f}" for measure in (np.mean, np.std))]
            for name, pairs in scored.items()
            if name.removesuffix("-same-text") in ("english", "paragraphs", "greek", "arabic")
        ],
    )
    table(["Trial, 50 writers", "Model", "Top-1", "EER"], adaptation_rows(trials, described))
    return calibration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--save-calibration", action="store_true", help="replace the shipped calibration")
    arguments = parser.parse_args()
    trials = {trial.name: trial for trial in all_trials(arguments.data)}
    calibration = report(trials, describe(trials.values()))
    if arguments.save_calibration:
        SHIPPED.write_text(json.dumps(calibration.to_dict()) + "\n", encoding="utf-8")
    print()
    with tempfile.TemporaryDirectory() as folder:
        Bench(arguments.data.parent, Path(folder), small=False).page()


if __name__ == "__main__":
    main()
