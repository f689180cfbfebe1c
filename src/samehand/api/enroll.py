"""Add documents to a gallery: each whole or not at all, and each sheet once."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypeAlias

from samehand.api.agreement import odd_pages
from samehand.api.copies import skipped_as_copy, stored_copies, without_copies
from samehand.api.describing import bring_up_to_date, columns_of, describe_documents, note
from samehand.api.findings import DocumentResult, document_fields, known_page_notes
from samehand.api.model import default_model
from samehand.api.results import Failure, Result
from samehand.api.runner import Runner
from samehand.api.saving import check_writable
from samehand.api.weighing import Hand
from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.gallery.records import DescribedDocument, DescribedPage, pages_of
from samehand.gallery.sketches import likeness
from samehand.gallery.store import Store
from samehand.pages.document import Document
from samehand.pages.files import file_digest
from samehand.pages.page import Origin
from samehand.pages.writers import similar_writers

_Described: TypeAlias = tuple[Document, DescribedDocument | Failure]

COMMIT_SECONDS = 0.25
"""Documents that arrive within this time share a transaction, as each one waits for the disk."""
DOCUMENTS_CHECKED = 8
"""How many of a writer's documents a new one is checked against."""
PAGES_LOOKED_AT = 2
ALIKE = 0.3
"""The cosine of two sketches that few pages by different writers reach, and that captures of one sheet pass.

The checks below run in the one process that writes, so they are made only where this leaves a doubt.
"""


@dataclass(frozen=True, kw_only=True)
class Enrolment(DocumentResult):
    writer: str | None
    status: Literal["enrolled", "already-enrolled", "duplicate"]

    def row(self) -> dict[str, Any]:
        return self._row(writer=self.writer, status=self.status)

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {"document": self.label, "writer": self.writer, "pages": len(self.pages), "status": self.status}
        ]


@dataclass(frozen=True)
class WriterEnrolled(Result):
    """One writer's share of a batch."""

    writer: str | None
    documents: int
    pages: int
    there_already: int

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "writer": "(unlabelled)" if self.writer is None else self.writer,
                "new documents": self.documents,
                "new pages": self.pages,
                "there already": self.there_already,
            }
        ]


def enroll(store: Store, documents: Sequence[Document], runner: Runner) -> Iterator[Enrolment | Failure]:
    """A result for each document, once it is safely stored. Those that are there already come first."""
    store.check_writable()
    bring_up_to_date(store, default_model(), runner)
    named = {document.writer for document in documents} - {None}
    for message in set(similar_writers([*named, *store.writers()] if named else ())) - set(
        similar_writers(named)
    ):
        note(message)
    new = []
    resuming = store.page_count() > 0
    for checked, document in enumerate(documents, 1):
        key = _key(document) if resuming else None
        if key and (origins := store.pages_under_key(key)):
            yield _already_enrolled(document, origins)
        else:
            new.append(document)
        if resuming:
            runner.progress("Looking for what is enrolled", checked, len(documents))
    yield from _stored(store, _described(new, runner))


def enroll_at(path: Path, documents: Sequence[Document], runner: Runner) -> Iterator[Enrolment | Failure]:
    """`enroll`, into a gallery that is made only once there is something to keep in it."""
    if os.path.lexists(path):
        with closing(Store(path, create=True)) as store:
            yield from enroll(store, documents, runner)
        return
    check_writable(path)
    described = _described(documents, runner)
    for document, outcome in described:
        if isinstance(outcome, Failure):
            yield outcome
        elif outcome.writer is None and (shortage := Hand(default_model(), [outcome]).shortage):
            yield Failure.of(outcome, shortage)
        else:
            with closing(Store(path, create=True)) as store:
                bring_up_to_date(store, default_model(), runner)
                yield from _stored(store, chain([(document, outcome)], described))


def _described(documents: Sequence[Document], runner: Runner) -> Iterator[_Described]:
    return zip(documents, describe_documents(documents, default_model(), runner, keep_ink=True), strict=True)


def _stored(store: Store, described: Iterable[_Described]) -> Iterator[Enrolment | Failure]:
    for batch in _timed_batches(described):
        with store.writing():
            results = [
                outcome if isinstance(outcome, Failure) else _add(store, outcome, _key(document))
                for document, outcome in batch
            ]
        yield from results


def _timed_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    batch, due = [], 0.0
    for item in items:
        batch.append(item)
        if time.monotonic() >= due:
            yield batch
            batch, due = [], time.monotonic() + COMMIT_SECONDS
    if batch:
        yield batch


def _key(document: Document) -> str | None:
    """Stands for the document's files and writer. No decoder sees the files, as one might crash here."""
    try:
        parts = [(_content_digest(part.content), part.number, part.region) for part in document.parts]
    except DocumentError:
        return None
    return hashlib.sha256(json.dumps([document.writer, parts]).encode()).hexdigest()


def _content_digest(content: Any) -> str:
    if hasattr(content, "shape"):
        pixels: Array = content
        return f"{pixels.shape} {hashlib.sha256(pixels.data).hexdigest()}"
    return file_digest(content)


def _already_enrolled(document: Document, origins: Sequence[Origin]) -> Enrolment:
    return Enrolment(
        path=document.path,
        pages=tuple(origin.number for origin in origins),
        origins=tuple(origins),
        skipped=(),
        odd_pages=(),
        columns=columns_of(document),
        notes=(),
        writer=document.writer,
        status="already-enrolled",
    )


def _add(store: Store, document: DescribedDocument, key: str | None) -> Enrolment | Failure:
    document = without_copies(document)
    writer = document.writer
    pages, skipped, relabelled, identical = [], [], [], 0
    for page in document.pages:
        copies = stored_copies(store, page, PAGES_LOOKED_AT, ALIKE)
        if labelled := [copy for copy in copies if writer and copy.writer not in (None, writer)]:
            original = labelled[0].pages[0].label
            which = "" if original == page.label else f" is a duplicate of {original}, which"
            return Failure.of(
                document,
                f"{page.label}{which} is enrolled under the writer "
                f"{labelled[0].writer}, so it was not enrolled under {writer}. If it is by {writer}, "
                "remove the other with `samehand gallery remove --document` first.",
            )
        if standing := [copy for copy in copies if copy.writer or not writer]:
            skipped.append(skipped_as_copy(page, standing[0].pages[0]))
            identical += standing[0].pages[0].digest == page.digest
        else:
            pages.append(page)
            relabelled += [page.digest, *(copy.pages[0].digest for copy in copies)]
    kept = replace(document, pages=tuple(pages), skipped=(*document.skipped, *skipped))
    if not pages:
        status: Any = "already-enrolled" if identical == len(skipped) else "duplicate"
        return Enrolment(**document_fields(kept), writer=writer, status=status)
    shortage = Hand(default_model(), [kept]).shortage
    if shortage and writer is None:
        return Failure.of(document, shortage)
    notes = [f"{shortage} It is kept, to be pooled with the writer's other pages."] if shortage else []
    for digest in relabelled:  # A page that now has a writer takes the place of its unlabelled self.
        if stored := store.find_page(digest):
            store.remove_page(stored)
    if writer is not None:
        notes += known_page_notes(_unlike_the_writers_others(store, writer, pages))
    # With a page left out, the key would say that the whole document is there.
    store.add(kept, None if skipped else key)
    return Enrolment(**document_fields(kept, notes), writer=writer, status="enrolled")


def _unlike_the_writers_others(
    store: Store, writer: str, pages: Sequence[DescribedPage]
) -> list[DescribedPage]:
    others = pages_of(store.documents(store.document_ids([writer])[-DOCUMENTS_CHECKED:]).values())
    if not others:
        return []
    sketches = [other.reading.sketch for other in others]
    return odd_pages(
        [page for page in pages if likeness(page.reading.sketch, sketches).max() < ALIKE], others
    )
