"""Paper B's experiment (section III): train on one script and test on another, in both directions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.errors import SamehandError
from samehand.features.latent import FEATURES
from samehand.methods.base import Sample
from samehand.methods.choices import Choices
from samehand.methods.classified import means_over, totals
from samehand.methods.classifiers.fusion import fuse
from samehand.methods.latent import Latent
from samehand.pages.document import Document
from samehand.studies.cross_script_findings import Outcome, findings
from samehand.studies.measures import balanced_pairs, top_f_measure
from samehand.studies.study import Findings, Request, some
from samehand.studies.workspace import Workspace, writings

PAIR_ROUNDS = 10
"""Each test page gets this many same-writer and different-writer pairs, so that the draw matters little."""


@dataclass(frozen=True, eq=False)
class PageLines:
    name: str
    writer: str
    sums: Array


@dataclass(frozen=True, eq=False)
class Trial:
    """What one fit needs."""

    training: list[Sample]
    test: list[PageLines]
    options: dict[str, str]
    seed: int


def check(request: Request) -> None:
    if request.reference:
        raise SamehandError("cross-script takes no --reference. Put both scripts in one manifest.")
    if set(request.methods) - {"latent"}:
        raise SamehandError(
            "cross-script is paper B's study of `latent`. For other methods, use `samehand evaluate`."
        )
    Choices("cross-script", request.options).allow("hidden", "epochs")
    Latent("latent", dict(request.options))
    for column in ("writer", "script"):
        if lacking := [document.path for document in request.documents if not getattr(document, column)]:
            raise SamehandError(
                f"cross-script needs a manifest with a `{column}` in every row. None for {some(lacking)}."
            )
    writers: dict[str, set[str]] = {}
    for document in request.documents:
        writers.setdefault(_script(document), set()).add(str(document.writer))
    if len(writers) != 2:
        raise SamehandError(
            f"cross-script needs two scripts, and the manifest has {len(writers)}: {some(sorted(writers))}."
        )
    everyone = set().union(*writers.values())
    gaps = [
        f"No {script} page: {some(sorted(everyone - own))}."
        for script, own in writers.items()
        if own != everyone
    ]
    if gaps:
        raise SamehandError(
            f"Every writer needs both scripts. {' '.join(gaps)} Add them, or remove those rows."
        )
    if len(everyone) < 2:
        raise SamehandError("cross-script needs two writers or more, and the manifest has one.")


def run(request: Request, workspace: Workspace) -> Findings:
    pages, notes = _read(request.documents, workspace)
    options = dict(request.options)
    outcomes, splits = [], dict[str, Any]()
    for trained, tested in permutations(sorted(pages)):
        direction, test = f"{trained} to {tested}", pages[tested]
        subsets, by_pages = training_subsets(pages[trained], np.random.default_rng(request.seed))
        trials = {
            f"C{number}": Trial(_samples(pages[trained], subset), test, options, request.seed)
            for number, subset in enumerate(subsets, 1)
        }
        fits = workspace.cells(_classify, trials, f"Training on {trained}")
        cumulative = {
            str(last): Trial(trials["C3"].training, test, options | {"features": str(last)}, request.seed)
            for last in range(1, len(FEATURES) + 1)
        }
        curve = workspace.cells(_identify_pages, cumulative, f"Features 1 to 23, from {trained}")
        writers, truth = np.unique([page.writer for page in test], return_inverse=True)
        tested_page, claimed, same = _pairs(truth, request.seed)
        outcomes.append(
            Outcome(
                direction,
                truth,
                np.array([len(page.sums) for page in test]),
                np.stack([fit["writers"] for fit in fits.values()]),
                np.stack([fit["pairs"] for fit in fits.values()]),
                tested_page,
                same,
                np.stack([point["f_measures"] for point in curve.values()]),
            )
        )
        how = "one, two and three pages" if by_pages else "one, two and three thirds of the lines"
        notes.append(
            f"{direction}: {len(writers)} writers and {len(test)} test pages. "
            f"C1 to C3 learn from {how} of each writer."
        )
        splits[direction] = {
            **{
                name: {pages[trained][index].name: lines for index, lines in subset.items()}
                for name, subset in zip(trials, subsets, strict=True)
            },
            "test": {page.name: page.writer for page in test},
            "pairs": [
                [test[page].name, writers[writer]] for page, writer in zip(tested_page, claimed, strict=True)
            ],
        }
    return findings(outcomes, splits, notes)


def training_subsets(
    pages: Sequence[PageLines], rng: np.random.Generator
) -> tuple[list[dict[int, list[int]]], bool]:
    """s1, s2 and s3, each inside the next, as the lines taken of each page; and whether those are all."""
    by_writer: dict[str, list[int]] = {}
    for index, page in enumerate(pages):
        by_writer.setdefault(page.writer, []).append(index)
    by_pages = min(map(len, by_writer.values())) >= 3
    subsets: list[dict[int, list[int]]] = [{}, {}, {}]
    for own in by_writer.values():
        shuffled = rng.permutation(own).tolist()
        # The pages take turns, so that even a third shows how the writer differs from page to page.
        turns = sorted(
            (turn, place, index, line)
            for place, index in enumerate(shuffled)
            for turn, line in enumerate(rng.permutation(len(pages[index].sums)).tolist())
        )
        for size, subset in enumerate(subsets, 1):
            thirds = turns[: max(2, round(len(turns) * size / 3))]
            for _, _, index, line in [turn for turn in turns if turn[1] < size] if by_pages else thirds:
                subset.setdefault(index, []).append(line)
    return [{index: sorted(subset[index]) for index in sorted(subset)} for subset in subsets], by_pages


def _script(document: Document) -> str:
    return str(document.script).casefold()


def _describe(document: Document) -> Arrays:
    method = Latent("latent", {})
    return {
        str(number): method.describe(writing)["sums"] for number, writing in enumerate(writings(document), 1)
    }


def _read(
    documents: Sequence[Document], workspace: Workspace
) -> tuple[dict[str, list[PageLines]], list[str]]:
    """The pages of each script, of the writers who have readable pages in both; and notes on the others."""
    described = workspace.cells(
        _describe, {str(row): document for row, document in enumerate(documents)}, "Reading"
    )
    pages: dict[str, list[PageLines]] = {_script(document): [] for document in documents}
    repeated = Counter(document.path for document in documents)
    for row, sums in described.items():
        document = documents[int(row)]
        name = document.path + (f" (document {int(row) + 1})" if repeated[document.path] > 1 else "")
        for number in sorted(sums, key=int):
            page_name = name if len(sums) == 1 else f"{name}, written page {number}"
            pages[_script(document)].append(PageLines(page_name, str(document.writer), sums[number]))
    in_both = set.intersection(*({page.writer for page in own} for own in pages.values()))
    if len(in_both) < 2:
        cause = "".join(f" {path}: {error}" for path, error in workspace.failures[:1])
        raise SamehandError(f"Fewer than two writers have readable pages in both scripts.{cause}")
    lost = sorted({str(document.writer) for document in documents} - in_both)
    notes = [f"Left out, with no readable page in one script: {', '.join(lost)}."] if lost else []
    return {script: [page for page in own if page.writer in in_both] for script, own in pages.items()}, notes


def _samples(pages: Sequence[PageLines], subset: Mapping[int, list[int]]) -> list[Sample]:
    return [
        Sample({"sums": pages[index].sums[lines]}, pages[index].writer, str(index))
        for index, lines in subset.items()
    ]


def _pairs(truth: Array, seed: int) -> tuple[Array, Array, Array]:
    """The test page, the writer whose training lines it is set against, and whether that is its own."""
    first, claimed, same = balanced_pairs(
        np.tile(truth, PAIR_ROUNDS), np.unique(truth), np.random.default_rng(seed)
    )
    return first % len(truth), claimed, same


def _identifier(trial: Trial) -> tuple[Latent, Array, Array]:
    """The fitted method, each test page's writer, and the confidences: classifiers x test lines x writers."""
    method = Latent("latent", trial.options)
    method.fit_identifier(trial.training, trial.seed)
    truth = np.array([method.writers.index(page.writer) for page in trial.test])
    return method, truth, method.writer_confidences(np.concatenate([page.sums for page in trial.test]))


def _classify(trial: Trial) -> Arrays:
    method, truth, confidences = _identifier(trial)
    method.fit_verifier(trial.training, trial.seed)
    known = totals(
        [
            method.pool([sample.description for sample in trial.training if sample.writer == writer])
            for writer in method.writers
        ]
    )
    pages, claimed, _ = _pairs(truth, trial.seed)
    lines = [trial.test[page].sums for page in pages]
    pairs = method.pair_confidences(
        np.concatenate(lines), np.repeat(known[claimed], [len(own) for own in lines], axis=0)
    )
    return {"writers": confidences.astype(np.float32), "pairs": pairs.astype(np.float32)}


def _identify_pages(trial: Trial) -> Arrays:
    _, truth, confidences = _identifier(trial)
    lines = [len(page.sums) for page in trial.test]
    every = [*confidences, fuse(list(confidences))]
    return {"f_measures": np.array([top_f_measure(means_over(own, lines), truth) for own in every])}
