"""The samples of a variability study, each described once, and their 2:1:1 split (paper A, section 9.1)."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from samehand.arrays import Arrays
from samehand.errors import DocumentError, SamehandError
from samehand.methods import registry
from samehand.methods.base import Description, Sample
from samehand.pages.document import Document
from samehand.pages.reading import list_pages
from samehand.studies import styled
from samehand.studies.halves import half_pages, with_variants
from samehand.studies.study import some
from samehand.studies.styled import PAGES_PER_STYLE
from samehand.studies.variability_plan import STYLE_OF, Plan
from samehand.studies.workspace import Workspace, writings

ROLES = ("training", "training", "validation", "test")
"""Of a writer's four half pages in a style: both of the first page, then the second's top and bottom."""


@dataclass(frozen=True, eq=False)
class HalfPage:
    writer: str
    style: str
    role: str
    name: str
    descriptions: dict[str, list[Description]]
    """For each `kind_of` method: the half page's own, and then each variant's."""


def kind_of(method: str) -> str:
    """Methods of one kind describe a page alike: all the networks with the same patches do."""
    return f"basic-{method.split('-')[1]}-mean" if registry.is_network(method) else method


def samples_of(halves: Sequence[HalfPage], method: str, role: str, styles: str) -> list[Sample]:
    """A half page has one role, and its variants follow it. `styles` are letters, as in "smf"."""
    return [
        Sample(description, half.writer, half.name)
        for half in halves
        if half.role == role and half.style in [STYLE_OF.get(letter) for letter in styles]
        for description in half.descriptions[kind_of(method)]
    ]


def chosen_documents(documents: Sequence[Document], plan: Plan, what: str) -> list[Document]:
    """Those that hold the first two pages of each writer and style. Raises an error that names what lacks."""
    styled.require_column(documents, "writer", what)
    styled.require_styles(documents, what, plan.styles)
    writers = dict(list(styled.by_writer(documents).items())[: plan.writers])
    if len(writers) < 2:
        raise SamehandError(f"{what} has one writer, {next(iter(writers))}. The study takes two or more.")
    chosen, lacking = [], []
    seen: dict[str, Document] = {}
    for writer, own in writers.items():
        for style in plan.styles:
            pages = 0
            for document in own:
                if document.style == style and pages < PAGES_PER_STYLE:
                    pages += _count_pages(document, seen)
                    chosen.append(document)
            if pages < PAGES_PER_STYLE:
                lacking.append(f"{writer} has {pages} {style}")
    if lacking:
        raise SamehandError(
            f"{what} needs two pages of each style by each writer, but {some(lacking)}. "
            "Add pages, or drop these writers."
        )
    return chosen


def _count_pages(document: Document, seen: dict[str, Document]) -> int:
    try:
        pages = list_pages(document)
    except DocumentError as error:
        raise SamehandError(
            f"The {document.style} page {document.path} of {document.writer}: {error}"
        ) from error
    for page in pages:
        if page.digest in seen:
            raise SamehandError(
                f"{document.path} is the same page as {seen[page.digest].path}, so it could be both trained "
                "and tested on. Drop one of the two rows."
            )
        seen[page.digest] = document
    return len(pages)


def split_halves(
    documents: Sequence[Document], plan: Plan, workspace: Workspace, what: str
) -> tuple[list[HalfPage], list[str]]:
    """The described half pages, and the writers who are left out because a page of theirs cannot be used."""
    numbered = {str(number): document for number, document in enumerate(documents)}
    cells = workspace.cells(partial(_describe, plan), numbered, f"Describing {what.lower()}")
    found: dict[tuple[str, str], list[tuple[str, dict[str, list[Description]]]]] = defaultdict(list)
    for number, cell in cells.items():
        document = numbered[number]
        for place, descriptions in enumerate(_unpacked(cell)):
            own = found[document.writer or "", document.style or ""]
            page, side = len(own) // 2 + 1, ("top", "bottom")[place % 2]
            name = f"{document.writer}, {document.style} page {page}, {side}: {document.path}"
            own.append((name, descriptions))
    writers = list(styled.by_writer(documents))
    left_out = [who for who in writers if any(len(found[who, style]) < len(ROLES) for style in plan.styles)]
    if len(writers) - len(left_out) < 2:
        cause = " ".join(f"{path}: {error}" for path, error in workspace.failures[:1])
        raise SamehandError(f"{what} has too few usable pages by {some(left_out)}. {cause}")
    halves = [
        HalfPage(writer, style, role, name, descriptions)
        for (writer, style), own in found.items()
        if writer not in left_out
        for role, (name, descriptions) in zip(ROLES, own, strict=False)
    ]
    return halves, left_out


def _describe(plan: Plan, document: Document) -> Arrays:
    """Every method sees a sample in turn, so that they share its layout and its stroke graph."""
    kinds = {kind_of(name): {} if registry.is_network(name) else own for name, own in plan.methods.items()}
    methods = {kind: registry.create(kind, options) for kind, options in kinds.items()}
    halves = [half for page in writings(document)[:PAGES_PER_STYLE] for half in half_pages(page)]
    cell: Arrays = {}
    for place, half in enumerate(halves):
        random = np.random.default_rng([plan.seed, zlib.crc32(half.mask.tobytes())])
        for variant, writing in enumerate(with_variants(half, plan.variants, plan.dropped, random)):
            for kind, method in methods.items():
                cell |= {
                    f"{place} {kind} {variant} {key}": array
                    for key, array in method.describe(writing).items()
                }
    return cell


def _unpacked(cell: Arrays) -> list[dict[str, list[Description]]]:
    halves: dict[int, dict[str, dict[int, Description]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(dict))
    )
    for name, array in cell.items():
        place, kind, variant, key = name.split(" ", 3)
        halves[int(place)][kind][int(variant)][key] = array
    return [
        {kind: [own[variant] for variant in sorted(own)] for kind, own in halves[place].items()}
        for place in sorted(halves)
    ]
