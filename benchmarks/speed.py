"""Print each speed and memory figure beside its target, from one run on an idle machine.

    python benchmarks/speed.py [--data ../shared/data] [--small] [--only page start workers search memory]

One SIFT is the user CPU time of OpenCV's default SIFT on the same pages: grey, full size, one thread,
after a warm-up. The whole run takes about ten minutes on two cores and needs 6 GB of temporary disk.
`--small` runs every part at a fraction of the size, to check the script.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from multiprocessing import Pool
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import samehand
from samehand.api.describing import Recipe, batches, describe_document, revision
from samehand.api.identify import identify_described
from samehand.api.model import default_model
from samehand.gallery.sketches import LONGEST_VECTOR, SKETCH_BITS
from samehand.gallery.store import Store
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import synthetic_page

SAMEHAND = (sys.executable, "-m", "samehand")
# A child's peak memory starts from that of the process that made it, so a small one must make it.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def report(
    what: str, value: float, target: float, unit: str, detail: str = "", at_least: bool = False
) -> None:
    met = value >= target if at_least else value <= target
    bound = f"{'at least' if at_least else 'at most'} {target:g}"
    print(f"{what:54}{value:9.3f} {unit:6}{bound:14}{'' if met else 'MISSED':8}{detail}", flush=True)


def run(*command: object, **environment: str) -> tuple[float, float]:
    """The wall seconds of a command, and the peak megabytes of its largest process."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    status, seconds, peak = done.stdout.split()
    assert status in ("0", "1"), done.stderr
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def use_bytecode(folder: Path) -> None:
    """An installed package has its bytecode, whatever this shell's settings are."""
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "installed")


def typical(*command: object, repeats: int = 7) -> float:
    return median(run(*command)[0] for _ in range(repeats))


def cpu(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_SELF).ru_utime
    work()
    return resource.getrusage(resource.RUSAGE_SELF).ru_utime - before


def wall(work: Callable[[], object], repeats: int = 9) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


@dataclass
class Bench:
    data: Path
    folder: Path
    small: bool

    @cached_property
    def scans(self) -> list[Path]:
        return sorted((self.data / "eval" / "a4-scans").glob("*.jpg"))

    @cached_property
    def sift(self) -> float:
        cv2.setNumThreads(1)
        pages = [
            cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in self.scans[: 1 if self.small else None]
        ]
        detect = cv2.SIFT_create().detectAndCompute
        detect(pages[0], None)
        seconds = sum(cpu(partial(detect, page, None)) for page in pages) / len(pages)
        print(f"One SIFT is {seconds:.2f} s on this machine, which has {os.cpu_count()} cores.")
        return seconds

    @cached_property
    def compare_seconds(self) -> float:
        return typical(*SAMEHAND, "compare", *self.scans[:2])

    def page(self) -> None:
        """One document a call keeps all the work in this process, where it can be counted."""
        sift, count = self.sift, len(self.scans)
        with threadpool_limits(1):
            samehand.embed(self.scans[0])
            to_vector = (
                median(cpu(lambda: [samehand.embed(scan) for scan in self.scans]) for _ in range(3)) / count
            )
            enrolling = []
            for round_ in range(3):
                with samehand.Gallery(self.folder / f"scans-{round_}.gallery") as gallery:
                    empty = gallery.path.stat().st_size
                    enrolling.append(sum(cpu(partial(gallery.enroll, scan)) for scan in self.scans) / count)
        to_gallery = median(enrolling)
        report(
            "CPU for an A4 page, file to vector", to_vector / sift, 0.1, "SIFT", f"{to_vector * 1e3:.0f} ms"
        )
        report(
            "CPU for an A4 page, file to gallery",
            to_gallery / sift,
            0.04,
            "SIFT",
            f"{to_gallery * 1e3:.0f} ms",
        )
        peak = max(
            run(*SAMEHAND, "embed", scan, "-o", self.folder / "vector.npz")[1] for scan in self.scans[:2]
        )
        report("Peak memory for an A4 page", peak, 400, "MB")
        report("Gallery size for an A4 page", (gallery.path.stat().st_size - empty) / count / 1e3, 150, "kB")

    def start(self) -> None:
        later = self.compare_seconds
        report("`compare` on two A4 pages, wall time", later / self.sift, 0.35, "SIFT", f"{later:.2f} s")
        first, _ = run(
            *SAMEHAND, "compare", *self.scans[:2], PYTHONPYCACHEPREFIX=str(self.folder / "bytecode")
        )
        report("First run, with no bytecode at all, less a later one", first - later, 5, "s")
        helping, typer = typical(*SAMEHAND, "--help"), typical(sys.executable, "-c", "import typer")
        report("`--help` against `import typer`", helping / typer, 3, "times", f"{helping * 1e3:.0f} ms")

    def workers(self) -> None:
        names = ["french"] if self.small else ["english", "two-scripts", "speeds"]
        sources = [self.data / "eval" / f"{name}.csv" for name in names]
        one, two = (
            run(*SAMEHAND, "enroll", self.folder / f"{workers}.gallery", *sources, "--workers", workers)[0]
            for workers in (1, 2)
        )
        pages = len(find_documents(sources))
        detail = f"{pages / one:.0f} and {pages / two:.0f} pages a second, {pages} pages"
        report("Two workers against one, enrolling", one / two, 1.8, "times", detail, at_least=True)

    def search(self) -> None:
        count = 3_000 if self.small else 100_000
        path = self.folder / "large.gallery"
        fill_with_synthetic_vectors(path, count)
        # Each search is for another page, so that nothing of the last one is of use.
        notes = find_documents([synthetic_page(1, seed) for seed in range(2, 17)])
        asked = [describe_document(Recipe(), note) for note in notes]
        with samehand.Gallery(path) as gallery:
            gallery.enroll(synthetic_page(1, 1), writer="synthetic-true")

            def search() -> None:
                [found] = identify_described(gallery.search(default_model()), [asked.pop()])
                assert found.candidates[0].writer == "synthetic-true"

            searching = wall(search, len(asked))
        matrix = np.full((count, LONGEST_VECTOR), 0.5, np.float32)
        product = wall(partial(np.matmul, matrix, matrix[0]))
        del matrix
        detail = f"{searching * 1e3:.0f} and {product * 1e3:.0f} ms; synthetic vectors"
        report(
            f"One search of {count:,} pages against a matrix product",
            searching / product,
            1.5,
            "times",
            detail,
        )
        runs = [run(*SAMEHAND, "identify", path, self.scans[0]) for _ in range(5)]
        seconds, peak = np.median(runs, axis=0)
        report(
            "The same from a new process, against `compare`",
            seconds / self.compare_seconds,
            3,
            "times",
            f"{seconds:.2f} s",
        )
        report("Peak memory of that process", peak, 1500, "MB")
        path.unlink()

    def memory(self) -> None:
        few, many = (30, 300) if self.small else (1_000, 10_000)
        (self.folder / "pages").mkdir()
        for name, count in (("few", few), ("many", many)):
            rows = [f"pages/{number}.png,synthetic-{number // 2}" for number in range(count)]
            (self.folder / f"{name}.csv").write_text("\n".join(["path,writer", *rows]))
        with Pool() as pool:
            pool.map(partial(write_small_page, self.folder / "pages"), range(many))
        (_, small), (seconds, large) = (
            run(*SAMEHAND, "enroll", self.folder / f"{name}.gallery", self.folder / f"{name}.csv")
            for name in ("few", "many")
        )
        detail = f"{small:.0f} and {large:.0f} MB; {many / seconds:.0f} synthetic one-line pages a second"
        report(f"Peak memory enrolling {many:,} pages against {few:,}", large / small, 1.2, "times", detail)


def write_small_page(folder: Path, number: int) -> None:
    cv2.imwrite(str(folder / f"{number}.png"), synthetic_page(number // 2, number, lines=1, dpi=120))


def fill_with_synthetic_vectors(path: Path, count: int) -> None:
    """Two pages a writer. All have one synthetic page's ink and arrays, and the sketch of a random vector."""
    document = describe_document(Recipe(keep_ink=True), *find_documents(synthetic_page(20, lines=3, dpi=150)))
    [page], random = document.pages, np.random.default_rng(0)
    with closing(Store(path, create=True)) as store:
        store.adopt_revision(revision())
        for numbers in batches(range(count), 1000):
            with store.writing():
                for number in numbers:
                    reading = replace(page.reading, sketch=random.bytes(SKETCH_BITS // 8))
                    pages = (replace(page, digest=str(number), reading=reading),)
                    store.add(replace(document, writer=f"synthetic-{number // 2}", pages=pages), None)


def main() -> None:
    parts = ("page", "start", "workers", "search", "memory")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        use_bytecode(Path(folder))
        bench = Bench(arguments.data, Path(folder), arguments.small)
        if not bench.scans:
            parser.error(f"There are no scans in {arguments.data}/eval/a4-scans.")
        for part in arguments.only:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
