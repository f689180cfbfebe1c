"""How well, and how fast, pages are turned into writing. Prints the figures of docs/pages.md.

python benchmarks/pages.py [orientation strikes comments forms backs wild speed] [--pages 40]
"""

import argparse
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from speed import cpu
from threadpoolctl import threadpool_limits

from samehand.api.describing import Recipe, describe_document
from samehand.arrays import Array
from samehand.cleaning import simulation
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.ink.extract import extract_ink
from samehand.methods import registry
from samehand.pages.manifests import joined
from samehand.pages.page import Origin, Page
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

PLAIN_PAPER = ("two-scripts", "english", "speeds", "arabic", "bengali", "days")
RED = (205, 35, 45)


def sample(source: Path, count: int) -> Iterator[Page]:
    documents = find_documents(source)
    for index in np.random.default_rng(0).permutation(len(documents))[:count]:
        yield from read_pages(documents[index])


def read(pixels: Array) -> Writing:
    return clean(extract_ink(Page(pixels, Origin("benchmark"), "")))


def measure_orientation(data: Path, count: int) -> None:
    print("Orientation, each page turned four ways; and the ink that upright pages lose")
    total: Counter[str] = Counter()
    for name in (*PLAIN_PAPER, "french"):
        tally: Counter[str] = Counter()
        lost: Counter[str] = Counter()
        for page in sample(data / "eval" / f"{name}.csv", count):
            for turns in range(4):
                writing = read(np.rot90(page.pixels, turns))
                right = (round(writing.turned / 90) + turns) % 4 == 0
                tally.update(pages=1, right=right, unsure=not writing.orientation_sure)
                tally.update(wrong_and_sure=not right and writing.orientation_sure)
                if turns == 0:
                    tally.update(upright_turned=not right, with_print="print" in dict(writing.set_aside))
                    for reason, layer in writing.removed.items():
                        lost[reason] += np.count_nonzero(layer) / np.count_nonzero(writing.ink.mask)
        losses = ", ".join(
            f"{reason} {4 * share / tally['pages']:.2%}" for reason, share in lost.most_common()
        )
        print(f"  {name:12} {tally['right'] / tally['pages']:.1%} right {dict(tally)}; {losses}")
        total.update(tally)
    print(f"  all          {total['right'] / total['pages']:.1%} right (target 99%) {dict(total)}")


def measure_strikes(data: Path, count: int) -> None:
    print("Simulated strikes on real words (targets: 90% found, at most 1% of clean words lost)")
    random = np.random.default_rng(0)
    words = []
    for name in PLAIN_PAPER:
        for page in sample(data / "eval" / f"{name}.csv", count):
            # Words that the writer really struck out stay among the clean ones, and count against us.
            before = Writing.of(extract_ink(page).mask)
            boxes = simulation.word_boxes(before.mask, before.spacing)
            kinds = np.where(
                random.random(len(boxes)) < 0.12, random.choice(simulation.STRIKES, len(boxes)), ""
            )
            mask = before.mask.copy()
            for box, kind in zip(boxes, kinds, strict=True):
                if kind:
                    simulation.strike(mask, box, kind, before.stroke_width, random)
            after = read(255 - mask)
            kept = cv2.warpPerspective(
                after.mask, after.from_page, mask.shape[::-1], flags=cv2.WARP_INVERSE_MAP
            )
            for (left, top, right, bottom), kind in zip(boxes, kinds, strict=True):
                word = before.mask[top:bottom, left:right] > 0
                words.append((name, kind, np.mean(kept[top:bottom, left:right][word] > 0) < 0.5))
    names, kinds, gone = map(np.array, zip(*words, strict=True))
    for name in (*PLAIN_PAPER, "all"):
        struck, plain = (
            gone[((names == name) | (name == "all")) & part] for part in (kinds != "", kinds == "")
        )
        print(
            f"  {name:12} found {struck.mean():.1%} of {len(struck)}; lost {plain.mean():.2%} of {len(plain)}"
        )
    print("  " + ", ".join(f"{kind} {gone[kinds == kind].mean():.0%}" for kind in simulation.STRIKES))


def measure_comments(data: Path, count: int) -> None:
    print("Simulated red writing on English pages: the share of it that is set aside, and of the black")
    pages = [page.pixels for page in sample(data / "eval" / "english.csv", count)]
    shares: dict[str, list[tuple[float, float]]] = {}
    for own, other in zip(pages, pages[1:] + pages[:1], strict=True):
        line = _first_line(other)
        own_line = np.zeros_like(own)
        own_line[: len(_first_line(own))] = _first_line(own)
        cases = {
            "another hand, below": (
                np.pad(own, ((0, len(line)), (0, 0)), constant_values=255),
                line,
                0,
                len(own),
            ),
            "another hand, over the text": (own, line, 0, len(own) // 4),
            "the writer's own first line": (own | own_line, own_line, 0, 0),
        }
        for case, (grey, comment, left, top) in cases.items():
            pixels = simulation.with_comment(grey, comment, left, top, RED)
            writing = read(pixels)
            aside = writing.removed.get("second hand", np.zeros_like(writing.mask)) > 0
            red, green, _ = cv2.split(writing.align(pixels))
            shares.setdefault(case, []).append(
                (aside[(red > 150) & (green < 90)].mean(), aside[red < 60].mean())
            )
    for case, values in shares.items():
        red, black = np.array(values).T
        most = np.mean(red > 0.5)
        print(
            f"  {case:28} red {red.mean():.1%} (most of it on {most:.0%} of pages); black {black.mean():.1%}"
        )


def _first_line(grey: Array) -> Array:
    """The ink of a page from its top to the emptiest row below the first line."""
    mask = np.where(grey < 128, 255, 0).astype(np.uint8)
    profile = np.count_nonzero(mask, axis=1)
    first = int(np.argmax(profile > 0.5 * profile.max()))
    return mask[: first + 30 + int(np.argmin(profile[first + 30 : first + 130]))]


def measure_forms(data: Path, count: int) -> None:
    print(
        "Change of the true writer's score, as a share of the lead over the second writer (target: under 0.2)"
    )
    method = registry.create("default", {})
    trial = data / "eval" / "trials" / "paragraphs"
    known = find_documents(trial / "known.csv")
    writers = sorted({str(document.writer) for document in known})[: max(count, 2)]
    pooled = [
        method.pool(
            [
                method.describe(read(page.pixels))
                for own in known
                if own.writer == writer
                for page in read_pages(own)
            ]
        )
        for writer in writers
    ]
    asked = [document for document in find_documents(trial / "questioned.csv") if document.writer in writers]
    pages = [next(iter(read_pages(document))).pixels for document in asked]
    changes: dict[str, list[float]] = {}
    for index, grey in enumerate(pages[: count // 2]):
        comment = 255 - pages[index - 1][: len(pages[index - 1]) // 2, :1400]
        forms = {
            "negative": 255 - grey,
            "half size": cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            "four times": cv2.resize(grey, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
            "sideways": np.rot90(grey),
            "upside down": np.rot90(grey, 2),
            **{
                f"askew {angle}": np.asarray(
                    Image.fromarray(grey).rotate(angle, Image.Resampling.BICUBIC, True, fillcolor=255)
                )
                for angle in (-2, 5, -15)
            },
            "red comment": simulation.with_comment(grey, comment, 600, len(grey) // 3, RED),
        }
        described = [method.describe(read(pixels)) for pixels in (grey, *forms.values())]
        scores = method.compare_all(described, pooled)
        own = writers.index(str(asked[index].writer))
        lead = scores[0, own] - np.delete(scores[0], own).max()
        for form, score in zip(forms, scores[1:, own], strict=True):
            changes.setdefault(form, []).append(abs(score - scores[0, own]) / lead)
    for form, shares in changes.items():
        under = np.mean(np.less(shares, 0.2))
        typical, worst = np.median(shares), max(shares)
        print(f"  {form:12} median {typical:.3f}, worst {worst:.2f}; under 0.2: {under:.0%} of {len(shares)}")


def measure_backs(data: Path, count: int) -> None:
    print("Simulated show-through: 10 to 30% as dark as the ink, and blurred")
    random, tally = np.random.default_rng(1), Counter[str]()

    def skips_last(*pages: Array) -> bool:
        try:
            return bool(describe_document(Recipe(), joined(find_documents(pages))).skipped)
        except NoHandwritingError:
            return True

    for name in (*PLAIN_PAPER, "french"):
        for page in sample(data / "eval" / f"{name}.csv", count // 2):
            writing = read(page.pixels)
            blurred = cv2.GaussianBlur(
                writing.ink.mask, (0, 0), writing.stroke_width * random.uniform(0.15, 0.4)
            )
            faint = cv2.convertScaleAbs(blurred, alpha=-240 / 255 * random.uniform(0.1, 0.3), beta=240)
            tally["pages"] += 1
            tally["backs skipped after their front"] += skips_last(page.pixels, faint[:, ::-1])
            for kind, pixels in (("lone backs", faint[:, ::-1]), ("faint fronts", faint)):
                try:
                    tally[f"{kind} read, but excluding nobody"] += not read(pixels).orientation_sure
                except NoHandwritingError:
                    tally[f"{kind} refused"] += 1
    print(f"  {dict(tally)}")


def measure_wild(data: Path, count: int) -> None:
    print("Wild pages")
    for document in find_documents(data / "wild"):
        for page in read_pages(document):
            try:
                writing = clean(extract_ink(page))
                removed, notes = ", ".join(writing.removed), " ".join(writing.notes)
                result = f"about {writing.words} words; removed {removed}. {notes}"
            except NoHandwritingError as error:
                result = str(error)
            print(f"  {Path(page.origin.path).name} page {page.origin.number}: {result}")


def measure_speed(data: Path, count: int) -> None:
    print("User CPU time on one thread, from decoded pixels to writing (target: 50 ms for an A4 scan)")
    pages = list(sample(data / "eval" / "a4-scans", count))
    inks = [extract_ink(page) for page in pages]
    clean(inks[0])
    extracting = cpu(lambda: [extract_ink(page).version for page in pages * 10]) / (10 * len(pages))
    cleaning = cpu(lambda: [clean(ink).words for ink in inks * 10]) / (10 * len(pages))
    grey = pages[0].pixels if pages[0].pixels.ndim == 2 else cv2.cvtColor(pages[0].pixels, cv2.COLOR_RGB2GRAY)
    sift = min(cpu(lambda: cv2.SIFT_create().detectAndCompute(grey, None)) for _ in range(2))
    total = extracting + cleaning
    print(f"  ink {1000 * extracting:.1f} ms + cleaning {1000 * cleaning:.1f} ms = {total / sift:.3f} SIFT")
    print(f"  one SIFT: {sift:.2f} s")
    print(f"  stored ink: {', '.join(f'{len(ink.to_bytes()) / 1000:.0f}' for ink in inks)} kB")
    for factor in (1, 3.2, 6):
        pixels = cv2.resize(pages[0].pixels, None, fx=factor, fy=factor)
        seconds = cpu(lambda pixels=pixels: read(pixels))
        tracemalloc.start()
        read(pixels)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        millions = pixels.shape[0] * pixels.shape[1] / 1e6
        print(
            f"  {millions:.0f} million pixels: {seconds:.2f} s, {peak / 1e6:.0f} MB of arrays beside the page"
        )


def main() -> None:
    parts = {
        "orientation": measure_orientation,
        "strikes": measure_strikes,
        "comments": measure_comments,
        "forms": measure_forms,
        "backs": measure_backs,
        "wild": measure_wild,
        "speed": measure_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--pages", type=int, default=40, help="pages drawn from each collection")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for part in arguments.parts or parts:
            parts[part](arguments.data, arguments.pages)


if __name__ == "__main__":
    main()
