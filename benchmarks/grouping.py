"""Print the figures of `samehand cluster` beside their targets.

    python benchmarks/grouping.py [--data ../shared/data] [--only accuracy scale] [--documents 10000]

Accuracy is on real pages, whose labels grouping never sees. Scale is on a gallery of synthetic descriptions,
which takes about 400 MB of temporary disk.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from speed import SAMEHAND, report, run

import samehand
from samehand.api.describing import Recipe, describe_document, revision
from samehand.api.model import default_method
from samehand.features.codebook import unit
from samehand.gallery.sketches import sketch_of
from samehand.gallery.store import Store
from samehand.methods.default.weights import quantised
from samehand.pages.page import Origin
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import synthetic_page

TARGETS = {"english": 0.93, "days": 0.93, "french": None, "arabic": None, "speeds": None, "two-scripts": None}


def describe_grouping(name: str, grouping: samehand.Grouping, target: float | None = None) -> None:
    members = [member for member in grouping.done if not member.duplicate_of]
    pages = Counter(member.writer for member in members)
    index = adjusted_rand_score([member.writer for member in members], [member.group for member in members])
    lone = [member.group_size == 1 for member in members if pages[member.writer] == 1]
    detail = (
        f"{len(members)} documents, {len(pages)} writers, {len(grouping.groups)} hands found; "
        f"{sum(lone)} of {len(lone)} lone pages alone"
    )
    if target:
        report(f"Adjusted Rand index, {name}", index, target, "", detail, at_least=True)
    else:
        print(f"{f'Adjusted Rand index, {name}':54}{index:9.3f}{'':29}{detail}", flush=True)
    usual = {
        number: Counter(member.writer for member in group).most_common(1)[0][0]
        for number, group in grouping.groups.items()
    }
    for firmness in ("firm", "fair", "doubtful"):
        grouped = [member for member in members if member.group_size > 1 and member.firmness == firmness]
        wrong = sum(member.writer != usual[member.group] for member in grouped)
        print(f"    {firmness}: {wrong} of {len(grouped)} are not by their group's usual writer")


def accuracy(data: Path, names: list[str]) -> None:
    for name in names:
        describe_grouping(name, samehand.cluster(data / "eval" / f"{name}.csv"), TARGETS[name])


def fill(path: Path, count: int) -> None:
    """Hands of 1 to 9 documents, each a random direction with noise. They have no ink."""
    random, method = np.random.default_rng(0), default_method()
    model = describe_document(Recipe(), find_documents(synthetic_page(0))[0])
    (page,) = model.pages
    size, hand, left = len(page.description["shape"]), None, 0
    with closing(Store(path, create=True)) as store:
        store.adopt_revision(revision())
        with store.writing():
            for number in range(count):
                if not left:
                    hand, left, writer = (
                        random.standard_normal(size, np.float32),
                        random.integers(1, 10),
                        number,
                    )
                left -= 1
                shape = quantised(unit(hand + random.standard_normal(size, np.float32)))
                description = page.description | {"shape": shape}
                reading = replace(
                    page.reading, baseline=description, sketch=sketch_of(method.weights.folded(shape))
                )
                own = replace(
                    page, origin=Origin(f"{number}.png"), digest=str(number), reading=reading, ink=b""
                )
                store.add(replace(model, path=f"{number}.png", writer=str(writer), pages=(own,)), None)


def scale(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        gallery, table = Path(folder, "large.gallery"), Path(folder, "groups.csv")
        fill(gallery, count)
        seconds, megabytes = run(*SAMEHAND, "cluster", gallery, "--csv", table)
        rows = np.genfromtxt(table, delimiter=",", names=True, usecols=("group", "writer"), dtype=int)
    detail = f"adjusted Rand index {adjusted_rand_score(rows['writer'], rows['group']):.3f}"
    report(f"{count:,} described documents, whole process", seconds, 60, "s", detail)
    report("Its peak memory", megabytes, 2000, "MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=("accuracy", "scale"), default=("accuracy", "scale"))
    parser.add_argument("--collections", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--documents", type=int, default=10_000)
    options = parser.parse_args()
    if "accuracy" in options.only:
        accuracy(options.data, options.collections)
    if "scale" in options.only:
        scale(options.documents)


if __name__ == "__main__":
    main()
