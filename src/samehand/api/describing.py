"""From files, or from a gallery's stored ink, to described pages. The work is done by the runner."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import islice
from typing import TypeAlias, TypedDict, TypeVar, Unpack

from samehand.api.model import Model, default_method
from samehand.api.results import Failure
from samehand.api.runner import Runner
from samehand.api.worker import watchdog
from samehand.cleaning.clean import CLEANING_VERSION, OTHER_SIDE, clean
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError, NoHandwritingError, SamehandError, TooLittleWritingError
from samehand.features.capitals import capitals_score
from samehand.features.duplicates import fingerprint, from_behind, same_sheet
from samehand.gallery.records import DescribedDocument, DescribedPage, Reading, SkippedPage
from samehand.gallery.sketches import sketch_of
from samehand.gallery.store import Store
from samehand.ink.extract import extract_ink
from samehand.ink.ink import Ink
from samehand.methods import registry
from samehand.methods.base import Description, Method
from samehand.pages.document import Document, Source
from samehand.pages.page import Origin, Page
from samehand.pages.reading import packed, read_pages, single_pages
from samehand.pages.rosters import Roster
from samehand.pages.sources import find_documents

Sources: TypeAlias = Source | Iterable[Source]
Item = TypeVar("Item")

READING_VERSION = 1
"""Raise it when a sketch, a fingerprint or a capitals score changes, so that galleries make them again."""
DECODING_SECONDS = 120.0
"""A page that takes longer to decode has hung its decoder."""
CRASHED = (
    "Reading this file crashed or hung the decoder, or used up the memory. Save or scan it again; "
    "if it is very large, use fewer --workers."
)


class SourceOptions(TypedDict, total=False):
    """How sources become documents: the keyword arguments that the verbs pass on."""

    writer: str | None
    writer_from_name: bool
    per_page: bool
    region: str | Sequence[float] | None
    split_every: int | None
    roster: Roster | None


def note(message: str) -> None:
    """Tell the user something that belongs to no one result."""
    logging.getLogger("samehand").warning("%s", message)


@cache
def revision() -> str:
    """Stands for all the code and weights between a page's ink and its reading."""
    weights = default_method().revision
    return f"cleaning {CLEANING_VERSION}, reading {READING_VERSION}, model {weights}"


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def documents_in(sources: Sources, runner: Runner, **how: Unpack[SourceOptions]) -> list[Document]:
    """Cutting a file into pages opens it in a decoder, so that is left to this machine's workers."""
    per_page, every, roster = how.get("per_page", False), how.get("split_every"), how.get("roster")
    if not per_page and every is None:
        return find_documents(sources, note=note, **how)
    how.update({"per_page": False, "split_every": None, "roster": roster if every is None else None})
    note_once = cache(note)
    documents = find_documents(sources, note=note_once, **how)
    counted = (runner.local() if runner.scheduler else runner).map(
        partial(_counted, every is None), documents, "Counting pages", on_crash=lambda one: [_crashed(one)]
    )
    documents = [document for pieces in counted for document in pieces]
    if every is None:
        return documents
    return find_documents(documents, per_page=per_page, split_every=every, roster=roster, note=note_once)


def _counted(apart: bool, document: Document) -> list[Document]:
    """With a part for each page, or `apart` as a document for each."""
    with watchdog(DECODING_SECONDS):
        if apart:
            return find_documents(document, per_page=True)
        try:
            return [replace(document, parts=tuple(single_pages(document)))]
        except DocumentError as error:
            return [replace(document, problem=str(error))]


def _crashed(document: Document) -> Document:
    return replace(document, problem=CRASHED)


def _packed(document: Document) -> Document:
    with watchdog(DECODING_SECONDS):
        return packed(document)


def within_reach(documents: Sequence[Document], runner: Runner) -> Iterable[Document]:
    """A cluster's workers get each file's bytes. Packing opens the file, so a worker here does that."""
    if not runner.scheduler:
        return documents
    return runner.local(quiet=True).map(_packed, documents, on_crash=_crashed)


def each_document(
    work: Callable[[Document], Item],
    documents: Sequence[Document],
    runner: Runner,
    label: str = "",
    *,
    inline_up_to: int = 1,
) -> Iterator[Item | Failure]:
    """The outcome of `work` for each document in order, or why there is none, as soon as it is known."""
    return runner.map(
        partial(or_failure, work),
        within_reach(documents, runner),
        label,
        total=len(documents),
        on_crash=lambda document: Failure.of(document, CRASHED),
        inline_up_to=inline_up_to,
    )


@dataclass(frozen=True)
class Recipe:
    """What a worker needs to know, in place of a whole model."""

    method: str = registry.DEFAULT
    options: tuple[tuple[str, str], ...] = ()
    keep_ink: bool = False
    decoding_seconds: float = DECODING_SECONDS
    vector_only: bool = False
    """The document will meet no other, so a lone page needs nothing by which to find its duplicates."""

    @classmethod
    def of(cls, model: Model, *, keep_ink: bool = False, vector_only: bool = False) -> "Recipe":
        return cls(
            model.method.name, tuple(model.method.options.items()), keep_ink, DECODING_SECONDS, vector_only
        )


@lru_cache(maxsize=4)
def _method(recipe: Recipe) -> Method:
    return registry.create(recipe.method, dict(recipe.options))


def read_writing(writing: Writing) -> Reading:
    baseline = default_method().describe(writing)
    return Reading(
        baseline,
        sketch_of(default_method().vector(baseline)),
        fingerprint(writing),
        float(capitals_score(writing)),
        bool(writing.orientation_sure),
        writing.notes,
    )


def _bare_reading(writing: Writing) -> Reading:
    """Without what it takes to set the page against others, or its parts against each other."""
    baseline = default_method().describe(writing, split=False)
    return Reading(baseline, b"", {}, 0.0, bool(writing.orientation_sure), writing.notes)


def or_failure(work: Callable[[Document], Item], document: Document) -> Item | Failure:
    try:
        return work(document)
    except DocumentError as error:
        return Failure.of(document, str(error))
    except SamehandError:
        raise
    except MemoryError:
        return Failure.of(document, "There is not enough memory for it. Scan it at a lower resolution.")
    except Exception as error:  # One strange page must not end a night's batch.
        return Failure.of(
            document,
            f"samehand could not describe it ({type(error).__name__}: {error}). Please report this.",
        )


def watched_pages(document: Document, seconds: float = DECODING_SECONDS) -> Iterator[Page]:
    """The document's pages. In a worker, a decoder that hangs ends that worker."""
    decoded = read_pages(document)

    def next_page() -> Page | None:
        with watchdog(seconds):
            return next(decoded, None)

    return iter(next_page, None)


@contextmanager
def skipping(origin: Origin, skipped: list[SkippedPage]) -> Iterator[None]:
    """A page with no writing to use is listed, and its document goes on."""
    try:
        yield
    except (NoHandwritingError, TooLittleWritingError) as error:
        skipped.append(SkippedPage(origin.path, origin.number, str(error)))


def nothing_written(skipped: Sequence[SkippedPage]) -> NoHandwritingError:
    reasons = " ".join(dict.fromkeys(page.reason for page in skipped))
    return NoHandwritingError(
        reasons if len(skipped) == 1 else f"None of its {len(skipped)} pages can be used. {reasons}"
    )


def describe_document(
    recipe: Recipe,
    document: Document,
    writing_of: Callable[[Ink, Origin], Writing] = lambda ink, origin: clean(ink),
) -> DescribedDocument:
    pages: list[DescribedPage] = []
    skipped: list[SkippedPage] = []
    first_writing, faint = None, []
    for page in watched_pages(document, recipe.decoding_seconds):
        origin, digest = page.origin, page.digest
        with skipping(origin, skipped):
            ink = extract_ink(page)
            del page  # The pixels are the largest thing in memory.
            writing = writing_of(ink, origin)
            bare = recipe.vector_only and not pages
            reading = _bare_reading(writing) if bare else read_writing(writing)
            is_default = recipe.method == registry.DEFAULT
            description = reading.baseline if is_default else _method(recipe).describe(writing)
            if first_writing is not None:  # It has company after all.
                pages[0] = replace(pages[0], reading=read_writing(first_writing))
            first_writing = writing if bare else None
            stored_ink = ink.to_bytes() if recipe.keep_ink else None
            pages.append(DescribedPage(origin, digest, reading, description, stored_ink))
            faint.append(ink.is_faint)
    if not pages:
        raise nothing_written(skipped)
    for back in _blank_backs(pages, faint):
        pages.remove(back)
        skipped.append(SkippedPage(back.origin.path, back.origin.number, OTHER_SIDE))
    return DescribedDocument(
        document.path, document.writer, tuple(pages), tuple(skipped), columns_of(document)
    )


def _blank_backs(pages: Sequence[DescribedPage], faint: Sequence[bool]) -> list[DescribedPage]:
    """Faint pages that are the mirror image of the page before or after them, as in a two-sided scan."""
    return [
        page
        for place, page in enumerate(pages)
        if faint[place]
        and any(
            same_sheet(from_behind(page.reading.fingerprint), pages[other].reading.fingerprint)
            for other in (place - 1, place + 1)
            if 0 <= other < len(pages) and not faint[other]
        )
    ]


def columns_of(document: Document) -> dict[str, str]:
    named = {
        "document": document.name,
        "script": document.script,
        "style": document.style,
        "seconds": document.seconds,
    }
    return {name: str(value) for name, value in named.items() if value is not None} | dict(document.columns)


def describe_documents(
    documents: Sequence[Document],
    model: Model,
    runner: Runner,
    *,
    keep_ink: bool = False,
    vector_only: bool = False,
    inline_up_to: int = 1,
) -> Iterator[DescribedDocument | Failure]:
    work = partial(describe_document, Recipe.of(model, keep_ink=keep_ink, vector_only=vector_only))
    return each_document(work, documents, runner, "Reading", inline_up_to=inline_up_to)


def _describe_ink(recipe: Recipe | None, stored: bytes | None) -> Reading | Description | None:
    if stored is None:
        return None
    try:
        writing = clean(Ink.from_bytes(stored))
        return read_writing(writing) if recipe is None else _method(recipe).describe(writing)
    except DocumentError:
        return None


def bring_up_to_date(store: Store, model: Model, runner: Runner) -> None:
    """Describe from stored ink whatever the gallery lacks for this release and this method."""
    store.adopt_revision(revision())
    for key in dict.fromkeys([None, model.key]):
        if not (pages := store.undescribed(key)):
            continue
        work = partial(_describe_ink, None if key is None else Recipe.of(model))
        outcomes = runner.map(work, map(store.ink, pages), "Describing the gallery", total=len(pages))
        lost = 0
        for batch in batches(zip(pages, outcomes, strict=True), 32):
            with store.deriving():
                for page, outcome in batch:
                    lost += outcome is None
                    if key is None and not isinstance(outcome, dict):
                        store.keep_reading(page, outcome)
                    elif key is not None and not isinstance(outcome, Reading):
                        store.keep_description(page, key, outcome)
        store.forget_index()
        if lost:
            note(f"{lost} of the gallery's pages have no writing that can be used here, and are left out.")
