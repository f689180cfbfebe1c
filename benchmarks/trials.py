"""The trials of the evaluation data, read without their `script` and `style`, and described once."""

import csv
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from samehand.api.runner import Runner
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError
from samehand.evidence.calibrating import ScoredPairs
from samehand.ink.extract import extract_ink
from samehand.methods import registry
from samehand.methods.base import Description, Method
from samehand.pages.page import Region
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

POOLED = {"recaptured": ("rescan", "pen", "ruled", "photo")}


@dataclass(frozen=True)
class Sheet:
    path: Path
    writer: str
    part: str = "whole"
    """Or a region: `line`, `top` or `bottom`."""


@dataclass(frozen=True)
class Trial:
    name: str
    known: list[Sheet]
    questioned: list[Sheet]
    rivals_share_the_text: bool = False
    """The other writers are met on their own questioned pages, and only the true one on another text."""


def is_sealed(writer: str) -> bool:
    """The third of the writers on whom no choice about the model was made."""
    return zlib.crc32(writer.encode()) % 3 == 0


def sheets(manifest: Path) -> list[Sheet]:
    with manifest.open(encoding="utf-8", newline="") as file:
        return [
            Sheet((manifest.parent / row["path"]).resolve(), row["writer"]) for row in csv.DictReader(file)
        ]


def cut(pages: Iterable[Sheet], part: str) -> list[Sheet]:
    return [replace(page, part=part) for page in pages]


def all_trials(data: Path) -> list[Trial]:
    trials = {
        folder.name: Trial(folder.name, sheets(folder / "known.csv"), sheets(folder / "questioned.csv"))
        for folder in sorted((data / "trials").iterdir())
    }
    for name, members in POOLED.items():
        parts = [trials.pop(member) for member in members]
        trials[name] = Trial(name, parts[0].known, [page for part in parts for page in part.questioned])
    english, greek, bengali = (
        trials["english"],
        trials["greek-to-english"].known,
        sheets(data / "bengali.csv"),
    )
    hurried, arabic = trials["slow-to-hurried"].questioned, trials["arabic"]
    second_paragraphs = [sheet for sheet in arabic.questioned if sheet.path.stem.endswith("_2")]
    return [
        *trials.values(),
        Trial("english-line", english.known, cut(english.questioned, "line")),
        Trial("bengali-halves", cut(bengali, "top"), cut(bengali, "bottom")),
        Trial("greek", greek[0::2], greek[1::2]),
        Trial("greek-same-text", greek[0::2], greek[1::2], rivals_share_the_text=True),
        replace(trials["paragraphs"], name="paragraphs-same-text", rivals_share_the_text=True),
        Trial("arabic-same-text", arabic.known, second_paragraphs, rivals_share_the_text=True),
        Trial("hurried-to-hurried", hurried[0::2], hurried[1::2]),
        Trial("greek-to-english-line", greek, cut(trials["paragraphs"].questioned, "line")),
        Trial("line-to-line", cut(english.known, "line"), cut(english.questioned, "line")),
    ]


def read_writing(path: Path, region: Region | None = None) -> Writing:
    return clean(extract_ink(next(read_pages(find_documents(path, region=region)[0]))))


def region_of(writing: Writing, part: str) -> Region:
    """The middle line, or the lines above or below it, in pixels of the page."""
    from samehand.layout.layout import find_layout

    boxes = np.array([line.box for line in find_layout(writing.mask).lines])
    middle, (height, width) = (len(boxes) - 1) // 2, writing.mask.shape
    divide = (boxes[middle, 3] + boxes[min(middle + 1, len(boxes) - 1), 1]) / 2
    top, bottom = {"line": boxes[middle, [1, 3]], "top": (0, divide), "bottom": (divide, height)}[part]
    ends = np.array([[[width / 2, top], [width / 2, bottom]]], np.float64)
    top, bottom = sorted(cv2.perspectiveTransform(ends, np.linalg.inv(writing.from_page))[0, :, 1])
    page_height, page_width = writing.ink.mask.shape
    return 0, max(int(top), 0), page_width, min(int(bottom), page_height)


def writings(sheets_of_page: list[Sheet]) -> Iterator[tuple[Sheet, Writing]]:
    whole = read_writing(sheets_of_page[0].path)
    for sheet in sheets_of_page:
        yield (
            sheet,
            whole if sheet.part == "whole" else read_writing(sheet.path, region_of(whole, sheet.part)),
        )


def describe_page(sheets_of_page: list[Sheet]) -> dict[Sheet, Description]:
    method, described = registry.create(), {}
    try:
        for sheet, writing in writings(sheets_of_page):
            described[sheet] = method.describe(writing)
    except DocumentError as error:
        print(f"{sheets_of_page[0].path}: {error}")
    return described


def by_page(trials: Iterable[Trial]) -> list[list[Sheet]]:
    pages: dict[Path, list[Sheet]] = {}
    for sheet in dict.fromkeys(sheet for trial in trials for sheet in trial.known + trial.questioned):
        pages.setdefault(sheet.path, []).append(sheet)
    return list(pages.values())


def describe(trials: Iterable[Trial]) -> dict[Sheet, Description]:
    described = Runner().map(describe_page, by_page(trials))
    return {sheet: description for page in described for sheet, description in page.items()}


def score(trial: Trial, method: Method, descriptions: dict[Sheet, Description]) -> ScoredPairs:
    """Pages that could not be read are left out here; count them as misses."""
    pages: dict[str, list[Description]] = {}
    for sheet in trial.known:
        if sheet in descriptions:
            pages.setdefault(sheet.writer, []).append(descriptions[sheet])
    known = [method.pool(of_writer) for of_writer in pages.values()]
    asked = [sheet for sheet in trial.questioned if sheet in descriptions and sheet.writer in pages]
    questioned = [descriptions[sheet] for sheet in asked]
    pairs = ScoredPairs(
        method.compare_all(questioned, known),
        *(np.stack([method.traits(description) for description in side]) for side in (questioned, known)),
        np.array([sheet.writer for sheet in asked]),
        np.array(list(pages)),
    )
    if not trial.rivals_share_the_text:
        return pairs
    rivals = score(Trial(trial.name, asked, asked), method, descriptions)
    np.fill_diagonal(rivals.scores, pairs.scores[pairs.same])
    return rivals
