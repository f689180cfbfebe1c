"""Paper A's networks and studies, at the sizes that docs/networks.md and docs/studies.md report.

python benchmarks/networks.py NAME... [--data FOLDER] [--out FOLDER]

The studies keep their work in --out, so a stopped run goes on where it was.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
import safetensors.numpy

import samehand
from samehand.api.runner import Runner
from samehand.arrays import under
from samehand.evidence.metrics import equal_error_rate
from samehand.methods import registry
from samehand.methods.base import FitSettings, Sample
from samehand.networks.patches import PatchedInk, spread
from samehand.pages.sources import find_documents
from samehand.studies.styled import by_writer
from samehand.studies.workspace import writings

NINE_TUPLE = {"variants": 0, "training": "s,m,f,smf"}
FROZEN = {"trunk": "frozen", "padding": "no"}
STUDIES = {
    "handcrafted": (["macro-micro", "hinge", "keypoint-direction"], {}),
    "default": (["default"], {"variants": 0}),
    "basic": (["basic-allo-mean", "basic-allo-scalar-mean"], NINE_TUPLE | {"epochs": 4, "steps": 500}),
    "vgg16": (
        ["vgg16-allo-mean"],
        NINE_TUPLE | FROZEN | {"side": 128, "writers": 16, "patches": 48, "batch": 48},
    ),
}
LEARNING = {
    "basic": {"side": 116, "steps": 60},
    "squeezenet": {"steps": 200},
    "googlenet": {"steps": 40},
    "xception": {"steps": 25},
    "resnet101": {"steps": 25},
    "vgg16": {"weights": "imagenet", "epochs": 1, "steps": 16, "rate": 0.003},
}


def show(done):
    for name, rows in done.tables.items():
        for row in rows[:12]:
            print(
                name,
                {key: round(value, 3) if isinstance(value, float) else value for key, value in row.items()},
            )


def manifest(source, path, writers):
    """The rows of some of a manifest's writers, chosen by a slice of their sorted names."""
    rows = list(csv.DictReader(source.read_text().splitlines()))
    chosen = sorted({row["writer"] for row in rows})[writers]
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(
            row | {"path": source.parent / row["path"]} for row in rows if row["writer"] in chosen
        )
    return path


def halves(data, out):
    return [manifest(data / "speeds.csv", out / f"half-{n + 1}.csv", slice(n, None, 2)) for n in range(2)]


def variability(name, data, out):
    methods, options = STUDIES[name]
    began = time.monotonic()
    runner = Runner()
    show(
        samehand.study(
            "variability",
            data / "speeds.csv",
            out=out / name,
            methods=methods,
            options=options,
            runner=runner,
        )
    )
    runner.close()
    own, workers = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    memory = (own.ru_maxrss + runner.workers * workers.ru_maxrss) / 2**20
    processor = own.ru_utime + workers.ru_utime
    print(f"{time.monotonic() - began:.0f} s, {processor:.0f} s of CPU, at most {memory:.1f} GB")


def pretraining(data, out):
    collection, reference = halves(data, out)
    options = {"variants": 0, "training": "s,m,f", "epochs": 2, "steps": 150, "patches": 400}
    methods = ["basic-allo-mean"]
    show(
        samehand.study(
            "variability",
            collection,
            reference=reference,
            out=out / "pretraining",
            methods=methods,
            options=options,
        )
    )


def speed(data, out):
    for half in halves(data, out):
        print(half.stem, samehand.study("speed", half, out=out / f"speed-{half.stem}").headline)


def other_peoples_trunk(data, out):
    """The clusterers need a trained trunk, and the basic network has no ImageNet weights."""
    if not (path := out / "basic-char.safetensors").exists():
        method = registry.create("basic-char-mean", {"epochs": "2", "steps": "250"})
        method.fit(paragraphs(data, "known.csv", method, 50), FitSettings())
        safetensors.numpy.save_file(under("front.trunk", method.fitted_arrays()), path)
    return path


def styles(data, out):
    collection, reference = halves(data, out)
    methods, options = ["basic-char-major"], {"weights": other_peoples_trunk(data, out), "epochs": 4}
    show(
        samehand.study(
            "styles", collection, reference=reference, out=out / "styles", methods=methods, options=options
        )
    )


def identify(data, out):
    """The whole command, with its training. Target: a top-1 of 85 in 300 s."""
    with tempfile.TemporaryDirectory() as folder:
        known, questioned = (
            manifest(data / "trials" / "paragraphs" / name, Path(folder, name), slice(25))
            for name in ("known.csv", "questioned.csv")
        )
        command, gallery = [sys.executable, "-m", "samehand"], Path(folder, "gallery")
        subprocess.run([*command, "enroll", gallery, known], check=True, capture_output=True)
        began = time.monotonic()
        asked = [*command, "identify", gallery, questioned, "--method", "basic-allo-mean", "--json"]
        answers = subprocess.run(asked, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        seconds = time.monotonic() - began
        truth = [document.writer for document in find_documents(questioned)]
    right = [
        json.loads(line)["candidates"][0]["writer"] == own for line, own in zip(answers, truth, strict=True)
    ]
    print(f"identify, 25 writers: top-1 {100 * np.mean(right):.0f} in {seconds:.0f} s")


def paragraphs(data, name, method, writers):
    documents = sorted(find_documents(data / "trials" / "paragraphs" / name), key=lambda own: own.writer)
    return [Sample(method.describe(writings(own)[0]), own.writer, own.path) for own in documents[:writers]]


def throughput(data, out):
    """The loop, validation included, against plain steps on one ready batch. They take turns. Target: 80%."""
    import torch

    from samehand.networks import devices, loop
    from samehand.networks.batches import Group, hold_out
    from samehand.networks.checkpoints import Checkpoints
    from samehand.networks.fitting import Course, Fitting

    torch.set_num_threads(1)
    for name, steps in (("basic-allo-mean", 60), ("basic-char-major", 60), ("googlenet-allo-mean", 30)):
        small = {} if name.startswith("basic") else {"side": "64", "batch": "16"}
        method = registry.create(name, small | {"weights": "random", "epochs": "3", "steps": str(steps // 3)})
        pages = [PatchedInk.pages_in(own.description) for own in paragraphs(data, "known.csv", method, 8)]
        fitting = Fitting(
            method.chosen, Course(*hold_out([Group(n, tuple(own)) for n, own in enumerate(pages)]))
        )
        lesson, batch = fitting.front_lesson(), method.chosen.batch
        front, rear = lesson.network
        labels = torch.arange(batch // fitting.bag) % len(pages)
        patches = torch.from_numpy(
            fitting.sources[0].draw(np.random.default_rng(0), labels.numpy(), fitting.bag)
        )
        patches, labels = patches.to(devices.device()), labels.to(devices.device())
        optimiser = loop.optimiser_of(list(lesson.network.parameters()), 0.001)
        seconds = np.zeros((3, 2))
        for turn in seconds:
            began = time.process_time()
            lesson.network.train()
            for _ in range(steps):
                optimiser.zero_grad()
                with devices.mixed_precision():
                    logits = rear(front(patches).unflatten(0, (len(labels), -1)).mean(1))
                torch.nn.functional.cross_entropy(logits.float(), labels).backward()
                optimiser.step()
            turn[0], began = time.process_time() - began, time.process_time()
            loop.train(lesson, 0, Checkpoints(), lambda steps: None)
            turn[1] = time.process_time() - began
        bare, whole = steps * batch / seconds[1:].mean(axis=0)  # The first turn warms up.
        print(
            f"{name}: {whole:.0f} patches a second, {100 * whole / bare:.0f}% of the bare {bare:.0f}",
            flush=True,
        )


def learning(data, out):
    """Each of the 24 for a few steps on an easy task: four writers, each from another collection."""
    names = [name for name in registry.METHODS if registry.is_network(name) and "scalar" not in name]
    with Pool() as pool:
        for line in pool.imap(partial(_learn, data, out), names):
            print(line, flush=True)


@cache
def _four_writers(data, patch):
    method, pages = registry.create(f"basic-{patch}-mean"), []
    for collection in ("speeds.csv", "two-scripts.csv", "arabic.csv", "english.csv"):
        writers = by_writer(find_documents(data / collection)).values()
        documents = next(own for own in writers if len(own) > 1)[:2]
        pages.append([method.describe(writings(document)[0]) for document in documents])
    return list(zip(*pages, strict=True))


def _learn(data, out, name):
    import torch

    torch.set_num_threads(1)
    if (kept := out / f"learning-{name}.txt").exists():
        return kept.read_text()
    architecture, patch, strategy = name.split("-")
    options = {"epochs": 2, "batch": 16, "patches": 48, "side": 64, "weights": "random"}
    options = {key: str(value) for key, value in (options | LEARNING[architecture]).items()}
    method, (known, new) = registry.create(name, options), _four_writers(data, patch)
    method.fit([Sample(page, str(writer), str(writer)) for writer, page in enumerate(known)], FitSettings())
    passages = [
        PatchedInk.pages_in(page)[0].only(part[spread(len(part), min(12, len(part)))]).arrays()
        for page in new
        for part in np.array_split(np.arange(len(page["centres"])), 6)
    ]
    truth = np.arange(len(passages)) // 6
    before, *after = method.network.losses["front"]
    line = f"{method.label}: loss {before:.2f} to {min(after):.2f}, "
    line += f"{(method.rank(passages).argmax(axis=1) == truth).sum()} of {len(truth)} right"
    if strategy == "mean":
        scores, same = method.compare_all(passages, known), truth[:, None] == np.arange(len(known))
        before, *after = method.network.losses["twin tops"]
        line += f"; twins: loss {before:.3f} to {min(after):.3f}, "
        line += f"EER {100 * equal_error_rate(scores[same], scores[~same]):.0f}%"
    kept.write_text(line)
    return line


PARTS = {part.__name__: part for part in (identify, throughput, learning, pretraining, speed, styles)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="+", choices=[*PARTS, *STUDIES], metavar="NAME", help=", ".join([*PARTS, *STUDIES])
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir(), "samehand-networks"))
    arguments = parser.parse_args()
    data = arguments.data.resolve() / "eval"
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        if name in STUDIES:
            variability(name, data, arguments.out)
        else:
            PARTS[name](data, arguments.out)


if __name__ == "__main__":
    main()
