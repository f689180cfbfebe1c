"""Rebuild the default model from the training pages alone.

python training/build_model.py ../shared/data/train/train.csv
"""

import argparse
import hashlib
from functools import partial
from itertools import chain
from pathlib import Path

import fitting
import numpy as np
import safetensors.numpy
from measuring import embeddings_of, scatter_of
from passages import Passage, make_passages

from samehand.api.runner import Runner
from samehand.arrays import Array, Arrays, prefixed
from samehand.methods.default.traits import SCRIPTS, Trait
from samehand.methods.default.views import Views
from samehand.methods.default.weights import SHIPPED, Weights

POOLINGS = {
    "stroke": partial(fitting.fit_moments, axes=73),
    "letter": partial(fitting.fit_codebook, centres=64, axes=39),
    "turning": partial(fitting.fit_codebook, centres=72, axes=32),
    "gesture": partial(fitting.fit_codebook, centres=64, axes=30),
}
CHANGES = {
    "haste": 1.5,
    "lifts": 0.6,
    "letters": 0.2,
    "alphabet": 0.15,
    "posture": 0.15,
    "joins": 0.1,
    "capture": 0.1,
}
"""How much each change is turned down, against 1 for a change of words."""
COHORT = 1600
READER_EXAMPLES = 7000
HALF_PRECISION = ("cohort", "centred_cohort", "readers")


def single_precision(arrays: Arrays) -> Arrays:
    return {
        name: np.ascontiguousarray(array, np.int8 if array.dtype == np.int8 else np.float32)
        for name, array in arrays.items()
    }


def batches(passages: list[Passage], size: int) -> list[list[Passage]]:
    return [passages[start : start + size] for start in range(0, len(passages), size)]


def fit_poolings(passages: list[Passage]) -> Arrays:
    seen = [Views(passage.posture).local for passage in passages[::31] if passage.script in SCRIPTS]
    arrays: Arrays = {}
    for view, fit_pooling in POOLINGS.items():
        arrays |= prefixed(
            f"{view}.pooling", fit_pooling(np.concatenate([local[view][::20] for local in seen]))
        )
    return single_precision(arrays)


def measure(poolings: Arrays, passages: list[Passage], runner: Runner) -> tuple[Arrays, Arrays]:
    """For each view, every passage's vector, and the scatter of the pieces about their passages."""
    vectors: dict[str, list[Array]] = {view: [] for view in POOLINGS}
    scatters: Arrays = {}
    for measured in runner.map(partial(scatter_of, Weights(poolings)), batches(passages, 500), "Measuring"):
        for view, (rows, scatter) in measured.items():
            vectors[view].append(rows)
            scatters[view] = scatters.get(view, 0) + scatter
    return {view: np.concatenate(rows) for view, rows in vectors.items()}, scatters


def fit_whiteners(passages: list[Passage], vectors: Arrays, scatters: Arrays) -> Arrays:
    changes = np.array([passage.change for passage in passages])
    as_written = np.maximum.accumulate(np.where(changes == "", np.arange(len(passages)), 0))
    arrays: Arrays = {}
    for view, rows in vectors.items():
        within = fitting.evened(scatters[view])
        for change, weight in CHANGES.items():
            changed = changes == change
            within += weight * fitting.change_scatter(rows[changed] - rows[as_written[changed]])
        arrays |= prefixed(
            f"{view}.whitener", fitting.fit_whitener(rows[changes != "turn"].mean(axis=0), within)
        )
    return single_precision(arrays)


def fit_traits(passages: list[Passage], vectors: Arrays) -> Arrays:
    read = [trait.name.lower() for trait in Trait if trait >= Trait.HASTE]
    targets = np.array(
        [[p.traits.get(name, p.script == name) for name in read] for p in passages], np.float32
    )
    some = np.random.default_rng(1).permutation(len(passages))[:READER_EXAMPLES]
    readers = fitting.fit_readers(
        np.concatenate([rows[some] for rows in vectors.values()], axis=1), targets[some]
    )

    natural = [
        number for number, passage in enumerate(passages) if passage.change in ("", "capture", "haste")
    ]
    scripts = np.array([SCRIPTS.index(passages[number].script) for number in natural])
    words = np.array([passages[number].words for number in natural])
    return single_precision(readers | fitting.fit_novelty(vectors["letter"][natural], scripts, words))


def fit_cohort(arrays: Arrays, passages: list[Passage], runner: Runner) -> Arrays:
    random = np.random.default_rng(0)
    cohort = [passages[number] for number in random.permutation(len(passages))[:COHORT]]
    embedded = runner.map(
        partial(embeddings_of, Weights(arrays)), batches(cohort, 200), "Describing the cohort"
    )
    embeddings, distances = map(np.concatenate, zip(*chain.from_iterable(embedded), strict=True))
    fitted = fitting.fit_cohort(embeddings, np.array([passage.writer for passage in cohort]))
    fitted["usual_distance"] = fitting.usual_for_amount(
        distances, np.array([passage.words for passage in cohort])
    )
    return single_precision(
        fitted | {"signs": random.choice(np.array([-1, 1], np.int8), embeddings.shape[1])}
    )


def save(arrays: Arrays, path: Path) -> None:
    arrays = arrays | {name: arrays[name].astype(np.float16) for name in HALF_PRECISION}
    revision = hashlib.sha256(safetensors.numpy.save(arrays)).hexdigest()[:12]
    path.write_bytes(safetensors.numpy.save(arrays, {"revision": revision}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    runner = Runner()
    passages = make_passages(arguments.manifest, runner)
    arrays = fit_poolings(passages)
    vectors, scatters = measure(arrays, passages, runner)
    arrays |= fit_whiteners(passages, vectors, scatters)
    arrays |= fit_cohort(arrays, passages, runner) | fit_traits(passages, vectors)
    save(arrays, arguments.out)
    print(f"{arguments.out}: {len(passages)} passages by {len({p.writer for p in passages})} writers")


if __name__ == "__main__":
    main()
