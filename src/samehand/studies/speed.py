"""Sort timed pages into slow, medium and fast (paper A, section 3.1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.errors import SamehandError
from samehand.ink.skeleton import pruned_skeleton
from samehand.methods.choices import Choices
from samehand.pages.document import Document
from samehand.studies import styled
from samehand.studies.study import Findings, Request, Table, some
from samehand.studies.styled import PAGES_PER_STYLE, STYLES
from samehand.studies.workspace import Workspace, writings

DEVIATIONS = 2.0
"""The paper's alpha_s."""


@dataclass(frozen=True)
class Paces:
    """One writer's pages, by their speed."""

    lower: float
    upper: float
    """The paper's T2 and T1."""
    styles: list[str]
    chosen: dict[str, list[int]]
    """For each style, the indices of its slowest, middle or fastest two pages, as far as it has them."""


def sort_by_speed(speeds: Array, normal: Array | None, deviations: float) -> Paces:
    """`normal` marks the pages that were written at the writer's usual pace; by default the middle third."""
    order = np.argsort(speeds, kind="stable")
    third = len(speeds) // 3
    usual = speeds[order[third : len(speeds) - third] if normal is None else normal]
    lower, upper = usual.mean() + np.array([-deviations, deviations]) * usual.std(ddof=1)
    styles = ["slow" if speed < lower else "fast" if speed > upper else "medium" for speed in speeds]
    slow, medium, fast = ([page for page in order.tolist() if styles[page] == style] for style in STYLES)
    middle = max(0, (len(medium) - PAGES_PER_STYLE) // 2)
    chosen = (slow[:PAGES_PER_STYLE], medium[middle : middle + PAGES_PER_STYLE], fast[::-1][:PAGES_PER_STYLE])
    return Paces(float(lower), float(upper), styles, dict(zip(STYLES, chosen, strict=True)))


def check(request: Request) -> None:
    if request.methods or request.reference:
        raise SamehandError("The speed study takes no --method and no --reference. Leave them out.")
    _deviations(request)
    for column in ("writer", "seconds"):
        styled.require_column(request.documents, column, "The collection")
    styled.require_six_each(request.documents)
    if _has_styles(request):
        writers = styled.by_writer(request.documents)
        if few := [writer for writer, own in writers.items() if _normal(own).sum() < 2]:
            raise SamehandError(
                f"A writer's usual speed takes two pages of the style medium, and there are fewer by "
                f"{some(few)}. Mark some as medium, or drop the style column to use each middle third."
            )


def run(request: Request, workspace: Workspace) -> Findings:
    deviations, marked = _deviations(request), _has_styles(request)
    numbered = {str(number): document for number, document in enumerate(request.documents)}
    cells = workspace.cells(_stroke_length, numbered, "Measuring strokes")
    lengths = {numbered[number]: int(cell["length"].sum()) for number, cell in cells.items()}

    pages: list[dict[str, Any]] = []
    writers: list[dict[str, Any]] = []
    chosen: list[tuple[Document, str]] = []
    for writer, listed in styled.by_writer(request.documents).items():
        own = [document for document in listed if document in lengths]
        normal = _normal(own) if marked else None
        if len(own) < PAGES_PER_STYLE * len(STYLES) or (normal is not None and normal.sum() < 2):
            writers.append({"writer": writer, "kept": False, "lacks": "readable pages"})
            continue
        speeds = np.array([lengths[document] / (document.seconds or np.nan) for document in own])
        paces = sort_by_speed(speeds, normal, deviations)
        lacks = [style for style in STYLES if len(paces.chosen[style]) < PAGES_PER_STYLE]
        counts = {style: paces.styles.count(style) for style in STYLES}
        thresholds = {"slow below": paces.lower, "fast above": paces.upper}
        writers.append(
            {"writer": writer, "kept": not lacks, "lacks": ", ".join(lacks), **counts, **thresholds}
        )
        if not lacks:
            chosen += [(own[page], style) for style in STYLES for page in paces.chosen[style]]
        pages += [
            {
                "path": document.path,
                "writer": writer,
                "stroke pixels": lengths[document],
                "seconds": document.seconds,
                "pixels a second": speed,
                "style": style,
            }
            for document, speed, style in zip(own, speeds.tolist(), paces.styles, strict=True)
        ]

    left_out = [row for row in writers if not row["kept"]]
    kept = len(writers) - len(left_out)
    notes = [styled.kept_note(kept, len(writers))]
    if left_out:
        notes.append(
            f"Left out, for lack of two pages in each style: {some([row['writer'] for row in left_out])}. "
            f"--option deviations below {deviations:g} brings the thresholds closer."
        )
    tables = [
        Table("left-out", "Writers left out", left_out, in_summary=bool(left_out)),
        Table("writers", "Each writer's thresholds, in pixels a second", writers, in_summary=False),
        Table("pages", "Each page's speed", pages, in_summary=False),
        styled.manifest(chosen, workspace.folder.parent),
    ]
    headline = [{"writers": len(writers), "kept": kept, "deviations": deviations}]
    return Findings("Slow, medium and fast pages", tables, headline, notes=notes)


def _stroke_length(document: Document) -> Arrays:
    return {"length": np.array([pruned_skeleton(page.mask).stroke_length for page in writings(document)])}


def _deviations(request: Request) -> float:
    choices = Choices("The speed study", request.options)
    choices.allow("deviations")
    return styled.fraction(choices, "deviations", 0, 10, DEVIATIONS)


def _has_styles(request: Request) -> bool:
    return any(document.style for document in request.documents)


def _normal(documents: list[Document]) -> Array:
    return np.array([document.style == "medium" for document in documents], bool)
