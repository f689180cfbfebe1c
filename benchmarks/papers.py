"""The handcrafted methods and the page segmentation, each beside its target.

python benchmarks/papers.py [segmentation] [paragraphs] [speed] [study] [--data FOLDER]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from json import loads
from pathlib import Path

import cv2
import numpy as np
import segmentation
from speed import cpu
from threadpoolctl import threadpool_limits

from samehand.api.inspect import text_lines
from samehand.cleaning.clean import clean
from samehand.ink.extract import extract_ink
from samehand.layout.layout import find_layout
from samehand.methods.base import FitSettings, Sample
from samehand.methods.distances import DISTANCES
from samehand.methods.registry import create
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.studies.measures import top_accuracy
from samehand.studies.workspace import writings

TOP_1_TARGETS = {"hinge": 80, "keypoint-direction": 60, "macro-micro": 60, "sift-vlad": 97, "latent": None}
ABLATIONS = [("hinge", {"leg": "5"}), ("keypoint-direction", {"smoothing": "0"})]


def report(what, value, target=None, *, at_most=False):
    met = target is None or (value <= target if at_most else value >= target)
    verdict = "" if target is None else f"target {target:g}{'' if met else '  MISSED'}"
    print(f"{what:<76}{value:8.2f}  {verdict}", flush=True)


def score_segmentation(data):
    counts = {0.95: 0, 0.9: 0}
    for document in find_documents(data / "french.csv"):
        [writing] = writings(document)
        polygons = segmentation.alto_polygons(Path(document.path).with_suffix(".xml"))
        polygons = [segmentation.to_writing(polygon, writing) for polygon in polygons]
        overlaps = segmentation.line_overlaps(find_layout(writing.mask), polygons)
        counts = {least: own + segmentation.one_to_one(overlaps, least) for least, own in counts.items()}
    report("Lines of french, F-measure at an ink overlap of 0.95", segmentation.f_measure(*counts[0.95]), 95)
    report("  at 0.9", segmentation.f_measure(*counts[0.9]))

    pages = []
    for path, boxes in segmentation.word_boxes(data / "bengali-words.csv").items():
        [writing] = writings(find_documents(data / path)[0])
        found = [box for line in text_lines(writing) for box in line.words]
        pages.append(segmentation.one_to_one(segmentation.box_overlaps(found, boxes), 0.5))
    report("Words of bengali, F-measure at a box overlap of 0.5", segmentation.f_measure(*sum(pages)), 85)
    report("  on every second page, which set no constant", segmentation.f_measure(*sum(pages[1::2])))


def score_paragraphs(data):
    systems = [*((name, {}) for name in TOP_1_TARGETS), *ABLATIONS]
    methods = [create(*system) for system in systems]
    known, questioned = (
        [
            (document, [method.describe(writing) for method in methods])
            for document in find_documents(data / "trials/paragraphs" / side)
            for writing in writings(document)
        ]
        for side in ("known.csv", "questioned.csv")
    )
    for index, method in enumerate(methods):
        samples = [Sample(own[index], document.writer, document.path) for document, own in known]
        method.fit(samples, FitSettings())
        asked = [own[index] for _, own in questioned]
        truth = np.array([method.writers.index(document.writer) for document, _ in questioned])
        label = " ".join([method.name, *map("=".join, method.options.items())])
        target = None if method.options else TOP_1_TARGETS[method.name]
        report(f"{label}, top-1 on paragraphs", top_accuracy(method.rank(asked), truth), target)
        if hasattr(method, "distance") and not method.options:
            pages = [sample.description for sample in sorted(samples, key=lambda sample: sample.writer)]
            for distance in DISTANCES:
                scores = create(method.name, {"distance": distance}).compare_all(asked, pages)
                report(f"  the nearest page by {distance}", top_accuracy(scores, truth))


def score_speed(data):
    methods = [create(name) for name in TOP_1_TARGETS]
    documents, times = find_documents(data / "a4-scans"), []
    for document in [documents[0], *documents]:  # The first is a warm-up.
        [page] = read_pages(document)
        writing, grey = clean(extract_ink(page)), cv2.imread(document.path, cv2.IMREAD_GRAYSCALE)
        each = [cpu(partial(method.describe, writing)) for method in methods]
        times.append([cpu(partial(cv2.SIFT.create().detectAndCompute, grey, None)), *each])
    sift, *each = np.mean(times[1:], axis=0)
    report(f"All handcrafted features of a scan, in SIFTs of {sift:.2f} s", sum(each) / sift, 1, at_most=True)
    for method, seconds in zip(methods, each, strict=True):
        report(f"  added by {method.name}", seconds / sift)


def score_study(data):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "samehand", "study", "cross-script"]
        began = time.monotonic()
        command += [data / "two-scripts.csv", "--out", folder, "--workers", "2", "--json"]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    report("The cross-script study on two cores, minutes", (time.monotonic() - began) / 60, 20, at_most=True)
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    report("  GB, as three times its largest process", 3 * largest, 4, at_most=True)
    for row in loads(printed)["headline"]:
        targets = (
            {"top-1": 60, "verification": 84}
            if (row["direction"], row["per"]) == ("greek to latin", "page")
            else {}
        )
        for measure in ("top-1", "top-2", "top-5", "verification"):
            report(
                f"latent fused, {row['direction']}, per {row['per']}: {measure} F-measure",
                row[measure],
                targets.get(measure),
            )


if __name__ == "__main__":
    parts = {
        "study": score_study,
        "segmentation": score_segmentation,
        "paragraphs": score_paragraphs,
        "speed": score_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name, score in parts.items():
            if name in (arguments.parts or parts):
                score(arguments.data / "eval")
