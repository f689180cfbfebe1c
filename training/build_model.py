"""Rebuild the default model from the training pages alone.

python training/build_model.py ../shared/data/train/train.csv
"""

import argparse
import hashlib
from functools import partial
from pathlib import Path

import fitting
import numpy as np
import safetensors.numpy
from passages import TURNS, Passage, make_passages, turned_over, views_of

from samehand.api.runner import Runner
from samehand.arrays import Array, Arrays
from samehand.methods.default.traits import SCRIPTS, Trait
from samehand.methods.default.views import POINTS_A_WORD, SHAPE_VIEWS, Views
from samehand.methods.default.weights import SHIPPED, Weights

HALF_PRECISION = ("cohort", "centred_cohort", "script_whiteners")


def fit(passages: list[Passage], runner: Runner) -> Arrays:
    weights = Weights({})

    def keep(arrays: Arrays) -> None:
        for name, array in arrays.items():
            weights.arrays[name] = np.ascontiguousarray(
                array, np.int8 if array.dtype == np.int8 else np.float32
            )

    def described(some: list[Passage]) -> tuple[list[Array], Array]:
        seen, bearings = zip(*runner.map(partial(views_of, weights.codebooks), some), strict=True)
        return [np.concatenate(view) for view in zip(*seen, strict=True)], np.stack(bearings)

    local = np.concatenate([Views(passage.posture).local[::12] for passage in passages[::17]])
    for view, columns in SHAPE_VIEWS.items():
        keep({f"{view}.{name}": array for name, array in fitting.fit_codebook(local[:, columns]).items()})

    views, bearings = described(passages)
    writers = np.unique([passage.writer for passage in passages], return_inverse=True)[1]
    gains = np.array([fitting.view_gain(view, writers) for view in views])
    mean = np.concatenate([view.mean(axis=0) * gain for view, gain in zip(views, gains, strict=True)])
    keep({"view_gains": gains, "mean": mean})
    vectors = weights.joined(views)
    keep(fitting.fit_variation(vectors, writers))

    damped, coordinates = weights.damped(vectors)
    embeddings = weights.embedded(damped, bearings)
    keep(fitting.fit_cohort(embeddings, writers))
    keep({"signs": np.random.default_rng(0).choice(np.array([-1, 1], np.int8), embeddings.shape[1])})

    scripts = np.array([SCRIPTS.index(passage.script) for passage in passages])
    words = np.array([len(passage.posture.outlines.points) / POINTS_A_WORD for passage in passages])
    keep(fitting.fit_novelty(coordinates, scripts, words))
    upright = passages[::3]
    turned = [turned_over(passage, way) for way in TURNS for passage in upright if passage.script == "latin"]
    kinds = [trait.name.lower() for trait in Trait if trait >= Trait.LATIN]
    targets = [[passage.haste, *(passage.script == kind for kind in kinds)] for passage in upright + turned]
    examples = np.concatenate([vectors[::3], weights.joined(described(turned)[0])])
    keep(fitting.fit_readers(examples, np.array(targets, np.float32)))
    return weights.arrays | {name: weights.arrays[name].astype(np.float16) for name in HALF_PRECISION}


def save(arrays: Arrays, path: Path) -> None:
    revision = hashlib.sha256(safetensors.numpy.save(arrays)).hexdigest()[:12]
    path.write_bytes(safetensors.numpy.save(arrays, {"revision": revision}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    runner = Runner()
    passages = make_passages(arguments.manifest, runner)
    save(fit(passages, runner), arguments.out)
    print(f"{arguments.out}: {len(passages)} passages by {len({p.writer for p in passages})} writers")


if __name__ == "__main__":
    main()
