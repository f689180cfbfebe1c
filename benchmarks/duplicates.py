"""How often writing is called a duplicate or not comparable, rightly and wrongly.

python benchmarks/duplicates.py [../shared/data]
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits
from trials import read_writing

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError
from samehand.features.capitals import CAPITALS, capitals_score, not_comparable
from samehand.features.duplicates import fingerprint, same_sheet
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

IN_CAPITALS = ("w0004_s01_pLND_r01", "w0444_s01_pWOZ_r01", "w0713_s01_pLND_r01", "a06-057", "f07-101a")
"""Model-labelled, from contact sheets of train/csafe, english, two-scripts and speeds."""


@dataclass(frozen=True, eq=False)
class Measured:
    fingerprint: Arrays
    capitals: float


class Pages(dict[Path, Measured]):
    """Each file is read once."""

    def __missing__(self, path: Path) -> Measured:
        writing = read_writing(path)
        self[path] = Measured(fingerprint(writing), capitals_score(writing))
        return self[path]


def by_writer(manifest: Path) -> dict[str | None, list[Path]]:
    paths = defaultdict(list)
    for document in find_documents(manifest):
        paths[document.writer].append(Path(document.path).resolve())
    return paths


def photographed(page: Array, random: np.random.Generator) -> Array:
    """Seen from aside, on curled paper, at 80% of the size."""
    side = max(page.shape[:2])
    corners = np.float32([[0, 0], [side, 0], [side, side], [0, side]])
    moved = np.float32(corners + side * (0.1 + random.uniform(-0.08, 0.08, (4, 2)))) * 0.8
    photo = cv2.warpPerspective(
        page, cv2.getPerspectiveTransform(corners, moved), (side, side), borderValue=(255, 255, 255)
    )
    y, x = np.indices((side, side), np.float32)
    return cv2.remap(photo, x, y + 0.008 * side * np.sin(5 * x / side), cv2.INTER_LINEAR, None, 1)


def cuts(path: Path, random: np.random.Generator) -> dict[str, Arrays]:
    """Parts of a page, each read and cleaned as a file of its own."""
    page = next(read_pages(*find_documents(path))).pixels
    writing = read_writing(page)
    rows = cv2.blur(writing.mask.sum(axis=1, dtype=np.float32)[:, None], (1, round(2 * writing.spacing)))
    line, reach = int(rows.argmax()), round(2.5 * writing.spacing)
    above, middle, below = np.searchsorted(np.cumsum(rows), rows.sum() * np.array([0.35, 0.5, 0.65]))
    parts = {
        "photo": photographed(page, random),
        "line": page[max(line - reach, 0) : line + reach],
        "top": page[:middle],
        "bottom": page[middle:],
        "more than top": page[:below],
        "more than bottom": page[above:],
    }
    prints = {}
    for name, part in parts.items():
        try:
            prints[name] = fingerprint(read_writing(part))
        except DocumentError:  # Counted as no duplicate.
            prints[name] = fingerprint(Writing.of(np.zeros((1, 1), np.uint8)))
    return prints


def report(what: str, wanted: str, pairs: list[tuple[Arrays, Arrays]]) -> None:
    start = time.process_time()
    found = sum(same_sheet(*pair) for pair in pairs)
    milliseconds = 1000 * (time.process_time() - start) / len(pairs)
    print(f"| {what} | {wanted} | {found:,} of {len(pairs):,} | {milliseconds:.1f} |", flush=True)


def measure_duplicates(data: Path, pages: Pages) -> None:
    print("| Pairs | Duplicates? | Called `duplicate` | CPU ms a pair |\n|---|---|---|---|")
    captures = sorted((data / "eval/recaptured").iterdir())
    originals = [data / "eval/two-scripts" / f"{path.name[:5]}.tif" for path in captures]
    pairs = [(pages[a].fingerprint, pages[b].fingerprint) for a, b in zip(captures, originals, strict=True)]
    report("`recaptured` (simulated) against the original", "yes", pairs)
    writers = by_writer(data / "eval/days.csv").values()
    random = np.random.default_rng(0)
    parts = {path: cuts(path, random) for paths in writers for path in paths}
    for what, part in (("A simulated photo of curled paper", "photo"), ("One line", "line")):
        report(f"{what} against its page", "yes", [(parts[p][part], pages[p].fingerprint) for p in parts])
    pairs = [(cut["more than top"], cut["more than bottom"]) for cut in parts.values()]
    report("Two crops that share 30% of a page", "yes", pairs)
    report("The two halves of a page", "no", [(cut["top"], cut["bottom"]) for cut in parts.values()])
    again = [pair for paths in writers for pair in combinations(paths, 2)]
    report(
        "One writer's pages of `days`", "no", [(pages[a].fingerprint, pages[b].fingerprint) for a, b in again]
    )
    again = [pair for paths in writers for pair in permutations(paths, 2)]
    pairs = [(parts[a]["line"], pages[b].fingerprint) for a, b in again]
    report("One line against that writer's other pages", "no", pairs)
    pairs = [(pages[a].fingerprint, pages[b].fingerprint) for a, b in combinations(sorted(set(originals)), 2)]
    report("Two writers with one text, in `two-scripts`", "no", pairs)
    forms = [pages[path].fingerprint for path in sorted(data.glob("wild/cairo_forms*"))]
    report("Answers on a printed form", "no", list(combinations(forms, 2)))


def measure_trials(data: Path, pages: Pages) -> None:
    print("\n| Trial | Same-writer pairs | `duplicate` | `not-comparable` |\n|---|---|---|---|")
    for trial in sorted((data / "eval/trials").iterdir()):
        known, questioned = by_writer(trial / "known.csv"), by_writer(trial / "questioned.csv")
        duplicates, incomparable = [], []
        for writer, paths in questioned.items():
            own = [pages[path] for path in known[writer]]
            for page in map(pages.__getitem__, paths):
                duplicates.append(any(same_sheet(page.fingerprint, other.fingerprint) for other in own))
                incomparable.append(not_comparable([page.capitals], [other.capitals for other in own]))
        print(f"| {trial.name} | {len(duplicates)} | {sum(duplicates)} | {sum(incomparable)} |", flush=True)


def measure_capitals(data: Path, pages: Pages) -> None:
    print("\n| Pages | Taken for block capitals |\n|---|---|")
    sets = {name: sorted((data / name).iterdir()) for name in ("train/csafe", "eval/english")}
    groups = {
        "In block capitals": [path for paths in sets.values() for path in paths if path.stem in IN_CAPITALS]
    }
    for name in ("two-scripts", "french", "arabic", "bengali"):
        sets[f"eval/{name}"] = [
            path for paths in by_writer(data / f"eval/{name}.csv").values() for path in paths
        ]
    groups |= {name: [path for path in paths if path.stem not in IN_CAPITALS] for name, paths in sets.items()}
    for name, paths in groups.items():
        print(f"| {name} | {sum(pages[path].capitals >= CAPITALS for path in paths)} of {len(paths)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    data, pages = parser.parse_args().data.resolve(), Pages()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        measure_duplicates(data, pages)
        measure_trials(data, pages)
        measure_capitals(data, pages)


if __name__ == "__main__":
    main()
