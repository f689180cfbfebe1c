"""What each part of the default model is worth: that part is switched off, and nothing is refitted.

python benchmarks/ablation.py ../shared/data/eval
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy import percent, table
from trials import Sheet, Trial, all_trials, by_page, writings

from samehand.api.runner import Runner
from samehand.arrays import Array
from samehand.evidence import metrics
from samehand.features.codebook import unit
from samehand.features.posture import posture_of
from samehand.methods.default.method import DefaultMethod
from samehand.methods.default.traits import Trait
from samehand.methods.default.views import Views
from samehand.methods.default.weights import joined, quantised, shipped_weights
from samehand.methods.default.whitening import without_own_words

TRIALS = ("greek-to-english", "english-to-greek", "slow-to-hurried", "slow-to-fast", "arabic")


def variants(views: Views) -> dict[str, Array]:
    weights, bearing = shipped_weights(), {"bearing": views.bearing()}
    seen = views.vectors(weights.poolings)
    whitened = {view: weights.whiteners[view].whitened(rows) for view, rows in seen.items()}
    hands = {view: without_own_words(rows[0], rows[1:]) for view, rows in whitened.items()} | bearing
    plain = {view: rows[0] - weights.whiteners[view].mean for view, rows in seen.items()}
    forms = {
        "The whole model": hands,
        "The page's own words left in": {view: rows[0] for view, rows in whitened.items()} | bearing,
        "That, and no whitening": plain | bearing,
    }
    for view in hands:
        forms[f"No {view} view"] = hands | {view: 0 * hands[view]}
    for view in seen:
        forms[f"Only the {view} view"] = {other: hand * (other == view) for other, hand in hands.items()}
    return {name: quantised(joined(form)) for name, form in forms.items()}


def measure(sheets_of_page: list[Sheet]) -> dict[Sheet, dict[str, Array]]:
    return {sheet: variants(Views(posture_of(writing))) for sheet, writing in writings(sheets_of_page)}


def figures(trial: Trial, shapes: dict[Sheet, Array], *, cohort: bool = True) -> str:
    """Known pages count alike, and distinctness is left out, since it differs with each variant."""
    writers = sorted({sheet.writer for sheet in trial.known})
    embeddings = {sheet: unit(shapes[sheet].astype(np.float32)) for sheet in trial.known + trial.questioned}
    known = [sum(embeddings[sheet] for sheet in trial.known if sheet.writer == writer) for writer in writers]
    questioned = [embeddings[sheet] for sheet in trial.questioned]
    scores = (
        DefaultMethod("default").compare_all(
            *(
                [{"shape": row, "traits": np.zeros(len(Trait))} for row in side]
                for side in (questioned, known)
            )
        )
        if cohort
        else np.stack(questioned) @ unit(np.stack(known)).T
    )
    same = np.array([sheet.writer for sheet in trial.questioned])[:, None] == writers
    error = metrics.equal_error_rate(scores[same], scores[~same])
    return f"{percent(metrics.true_ranks(scores, same) == 1)} / {100 * error:.1f}"


def main() -> None:
    import ablation  # Workers find functions by the name of their module.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    trials = [trial for trial in all_trials(parser.parse_args().data) if trial.name in TRIALS]
    named: dict[str, dict[Sheet, Array]] = {}
    for page in Runner().map(ablation.measure, by_page(trials)):
        for sheet, forms in page.items():
            for name, shape in forms.items():
                named.setdefault(name, {})[sheet] = shape
    rows = [[name, *(figures(trial, shapes) for trial in trials)] for name, shapes in named.items()]
    rows.insert(
        1, ["No cohort", *(figures(trial, named["The whole model"], cohort=False) for trial in trials)]
    )
    table(["Top-1 / EER", *(f"`{trial.name}`" for trial in trials)], rows)


if __name__ == "__main__":
    main()
