"""What each part of the default model is worth: top-1 with that part switched off, and nothing refitted.

python benchmarks/ablation.py ../shared/data/eval
"""

import argparse
from pathlib import Path

import numpy as np
from accuracy import percent, table
from trials import Sheet, Trial, all_trials, by_page, writings

from samehand.api.runner import Runner
from samehand.arrays import Array
from samehand.features import chords
from samehand.features.codebook import unit
from samehand.features.posture import posture_of
from samehand.methods.default.method import DefaultMethod
from samehand.methods.default.views import SHAPE_VIEWS, Views
from samehand.methods.default.weights import shipped_weights

TRIALS = ("greek-to-english", "english-to-greek", "slow-to-hurried", "slow-to-fast", "arabic")


def measure(sheets_of_page: list[Sheet]) -> dict[Sheet, tuple[Array, Array]]:
    weights, measured = shipped_weights(), {}
    for sheet, writing in writings(sheets_of_page):
        views = Views(posture_of(writing.mask))
        measured[sheet] = (
            weights.joined(views.vectors(weights.codebooks, np.ones((1, 1), np.float32)))[0],
            views.bearing(),
        )
    return measured


def variants(vectors: Array, bearings: Array) -> dict[str, Array]:
    weights = shipped_weights()
    damped = weights.damped(vectors)[0]
    whole = weights.embedded(damped, bearings)
    shape = np.arange(whole.shape[1]) < vectors.shape[1]
    embeddings = {
        "The whole model": whole,
        "No damping": weights.embedded(vectors, bearings),
        "No evening of centres": np.c_[unit(damped), whole[:, ~shape]],
        "No slant and proportion": whole * shape,
    }
    edges = np.cumsum([0, chords.SIZE, *(codebook.centres.size for codebook in weights.codebooks)])
    for number, view in enumerate(("turning", *SHAPE_VIEWS)):
        embeddings[f"Only the {view} view"] = whole * (
            np.digitize(np.arange(whole.shape[1]), edges) == number + 1
        )
    return embeddings


def top1(trial: Trial, embeddings: dict[Sheet, Array], *, cohort: bool = True) -> str:
    writers = sorted({sheet.writer for sheet in trial.known})
    known = [sum(embeddings[sheet] for sheet in trial.known if sheet.writer == writer) for writer in writers]
    questioned = [embeddings[sheet] for sheet in trial.questioned]
    scores = (
        DefaultMethod("default").compare_all(
            *([{"shape": row} for row in side] for side in (questioned, known))
        )
        if cohort
        else np.stack(questioned) @ unit(np.stack(known)).T
    )
    return percent(np.array(writers)[scores.argmax(axis=1)] == [sheet.writer for sheet in trial.questioned])


def main() -> None:
    import ablation  # Workers find functions by the name of their module.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    trials = [trial for trial in all_trials(parser.parse_args().data) if trial.name in TRIALS]
    measured = {
        sheet: both
        for page in Runner().map(ablation.measure, by_page(trials))
        for sheet, both in page.items()
    }
    embedded = variants(*map(np.stack, zip(*measured.values(), strict=True)))
    named = {name: dict(zip(measured, rows, strict=True)) for name, rows in embedded.items()}
    rows = [[name, *(top1(trial, embeddings) for trial in trials)] for name, embeddings in named.items()]
    rows.insert(1, ["No cohort", *(top1(trial, named["The whole model"], cohort=False) for trial in trials)])
    table(["Top-1", *(f"`{trial.name}`" for trial in trials)], rows)


if __name__ == "__main__":
    main()
