"""Show what was read as handwriting on each page, and measure it."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import cv2
import numpy as np
from numpy.typing import ArrayLike

from samehand.api.describing import (
    SourceOptions,
    Sources,
    columns_of,
    documents_in,
    each_document,
    nothing_written,
    skipping,
    watched_pages,
)
from samehand.api.inspect_overlays import VIEWS, overlay_png
from samehand.api.results import UNLISTED, Failure, Result, Results, collect
from samehand.api.runner import Runner
from samehand.api.saving import replacing
from samehand.arrays import Array
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError
from samehand.features.measurements import Measurement, measure
from samehand.features.parts import parts_of
from samehand.gallery.records import SkippedPage
from samehand.ink.extract import extract_ink
from samehand.layout.outline import outline
from samehand.layout.pieces import Box
from samehand.layout.spacing import baseline
from samehand.pages.document import Document, shown
from samehand.pages.page import Page


@dataclass(frozen=True)
class TextLine:
    """Places are in pixels of the page as it was given: column first, then row."""

    box: Box
    outline: tuple[tuple[int, int], ...]
    baseline: tuple[tuple[int, int], ...]
    words: tuple[Box, ...]


@dataclass(frozen=True)
class Inspection(Result):
    """One page."""

    path: str
    page: int
    measurements: dict[str, Measurement] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    """Of lines, words, characters, keypoints and loops."""
    removed: dict[str, float] = field(default_factory=dict)
    """For each reason that applied, the share of the page's ink that was set aside."""
    turned: float = 0.0
    """Degrees anticlockwise by which the page was turned to be read."""
    notes: tuple[str, ...] = ()
    skipped: str | None = None
    """Why a page of a longer document was not measured."""
    columns: dict[str, str] = field(default_factory=dict)
    overlay_files: dict[str, str] = field(default_factory=dict)
    lines: tuple[TextLine, ...] = field(default=(), repr=False)
    overlays: dict[str, bytes] = field(default_factory=dict, repr=False, metadata=UNLISTED)
    """A PNG for each view, unless they were written to a folder or not wanted."""

    def row(self) -> dict[str, Any]:
        measured = {f"{name} ({own.unit})": own.value for name, own in self.measurements.items()}
        remarks = {"notes": self.notes, "skipped": self.skipped}
        return self.columns | {"path": self.path, "page": self.page} | measured | self.counts | remarks

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "page": "" if index else Path(self._title).name,
                "measurement": name.replace("_", " "),
                "value": own.value,
                "unit": own.unit,
                "deviation": own.deviation,
                "measured on": own.count if own.count != 1 else None,
            }
            for index, (name, own) in enumerate(self.measurements.items())
        ]

    def remarks(self) -> tuple[str, ...]:
        if self.skipped:
            return (f"{self._title}: skipped. {self.skipped}",)
        said = [
            ", ".join(f"{count} {what if count != 1 else what[:-1]}" for what, count in self.counts.items())
            + "."
        ]
        if removed := [f"{reason} {share:.1%}" for reason, share in self.removed.items() if share >= 0.0005]:
            said.append(f"Ink set aside: {', '.join(removed)}.")
        if self.overlay_files:
            said.append(f"Drawn in {self.overlay_files['cleaning'].removesuffix('cleaning.png')}*.png")
        return tuple(f"{self._title}: {text}" for text in (" ".join(said), *self.notes))

    def small_print(self) -> tuple[str, ...]:
        return (
            "Positive slant leans right, and positive skew rises to the right. A circle's roundness is 1.",
        )

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(
            f'<img alt="{view}" style="max-width:100%" src="data:image/png;base64,{b64encode(png).decode()}">'
            for view, png in self.overlays.items()
        )

    @property
    def _title(self) -> str:
        return self.path if self.page == 1 else f"{self.path}, page {self.page}"


def inspect(
    sources: Sources,
    *,
    out: str | os.PathLike[str] | None = None,
    draw: bool = True,
    dpi: float | None = None,
    runner: Runner | None = None,
    **how: Unpack[SourceOptions],
) -> Results[Inspection]:
    """Each page's measurements, lines and words, with pictures of what was read.

    The pictures go to the folder `out`, or else stay in each result's `overlays`; `draw=False` makes none.
    Given the scan's `dpi`, lengths are in millimetres instead of pixels.
    """
    return collect(each_inspection(sources, out=out, draw=draw, dpi=dpi, runner=runner, **how))


def each_inspection(
    sources: Sources,
    *,
    out: str | os.PathLike[str] | None,
    draw: bool,
    dpi: float | None,
    runner: Runner | None,
    **how: Unpack[SourceOptions],
) -> Iterator[Inspection | Failure]:
    """As `inspect`, with each result as soon as it is ready."""
    if dpi is not None and not 1 <= dpi <= 100_000:
        raise SamehandError(f"The dpi must be from 1 to 100,000, such as 300, not {dpi:g}.")
    runner = runner or Runner()
    documents = documents_in(sources, runner, **how)
    if out is not None:
        if Path(out).exists() and not Path(out).is_dir():
            raise SamehandError(f"{shown(out)} is a file. Give --out a folder.")
        Path(out).mkdir(mode=0o700, parents=True, exist_ok=True)
    names: set[str] = set()
    for outcomes in each_document(partial(_inspect_pages, draw, dpi), documents, runner, "Inspecting"):
        if isinstance(outcomes, Failure):
            yield outcomes
        else:
            yield from (page if out is None else _saved(page, Path(out), names) for page in outcomes)


def _inspect_pages(draw: bool, dpi: float | None, document: Document) -> list[Inspection]:
    pages: list[Inspection] = []
    skipped: list[SkippedPage] = []
    for place, page in enumerate(watched_pages(document)):
        with skipping(page.origin, skipped):
            pages.append(_inspect_page(page, draw, dpi))
        if len(pages) == place:
            pages.append(Inspection(page.origin.path, page.origin.number, skipped=skipped[-1].reason))
    if len(skipped) == len(pages):
        raise nothing_written(skipped)
    return [replace(page, columns=columns_of(document)) for page in pages]


def _inspect_page(page: Page, draw: bool, dpi: float | None) -> Inspection:
    writing = clean(extract_ink(page))
    parts = parts_of(writing)
    layout = parts.layout
    found = {
        "lines": len(layout.lines),
        "words": len(layout.words),
        "characters": len(layout.characters),
        "keypoints": len(parts.graph.keypoints),
        "loops": len(parts.loops),
    }
    removed = {reason: cv2.countNonZero(mask) for reason, mask in writing.removed.items()}
    all_ink = cv2.countNonZero(writing.mask) + sum(removed.values())
    return Inspection(
        page.origin.path,
        page.origin.number,
        measure(writing, dpi=dpi),
        found,
        {reason: round(count / all_ink, 4) for reason, count in removed.items()},
        round(writing.turned, 2),
        writing.notes,
        lines=text_lines(writing, page.origin.region[:2] if page.origin.region else (0, 0)),
        overlays={view: overlay_png(writing, view, scan=page.pixels) for view in VIEWS if draw},
    )


def text_lines(writing: Writing, corner: tuple[int, int] = (0, 0)) -> tuple[TextLine, ...]:
    """The lines and words, carried back to the page's own pixels. `corner` is where a region starts."""
    layout, to_page = parts_of(writing).layout, np.linalg.inv(writing.from_page)

    def on_page(points: ArrayLike) -> Array:
        moved = cv2.perspectiveTransform(np.asarray(points, float).reshape(-1, 1, 2), to_page)
        return np.rint(moved.reshape(-1, 2)).astype(int) + corner

    def box_on_page(left: int, top: int, right: int, bottom: int) -> Box:
        columns, rows = on_page([(left, top), (right, top), (right, bottom), (left, bottom)]).T.tolist()
        return min(columns), min(rows), max(columns), max(rows)

    lines = []
    for line in layout.lines:
        ends = np.array(line.box[::2])
        around = on_page(outline(line, round(layout.text_height / 2)))
        along = on_page(np.column_stack([ends, baseline(line, ends)]))
        lines.append(
            TextLine(
                box_on_page(*line.box),
                tuple((column, row) for column, row in around.tolist()),
                tuple((column, row) for column, row in along.tolist()),
                tuple(box_on_page(*layout.frame(word)) for word in line.words),
            )
        )
    return tuple(lines)


def _saved(page: Inspection, folder: Path, taken: set[str]) -> Inspection:
    """Write the page's pictures under a name that no other page of this call has."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", Path(page.path).stem)[:50].lstrip(".") or "page"
    name, copy = f"{stem}-{page.page}", 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem}-{page.page}({copy})"
    taken.add(name.casefold())
    files = {view: folder / f"{name}-{view}.png" for view in page.overlays}
    for view, path in files.items():
        path.unlink(missing_ok=True)  # An earlier drawing, which `replacing` would take for a scan and keep.
        with replacing(path) as file:
            file.write(page.overlays[view])
    return replace(page, overlay_files={view: shown(path) for view, path in files.items()}, overlays={})
