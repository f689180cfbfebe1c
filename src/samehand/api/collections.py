"""A whole collection, described and in memory: what `embed`, `evaluate`, `train` and `cluster` start from."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from samehand.api.describing import (
    SourceOptions,
    Sources,
    batches,
    bring_up_to_date,
    describe_documents,
    documents_in,
)
from samehand.api.model import Model
from samehand.api.results import Failure, nothing_usable
from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.gallery.database import is_gallery
from samehand.gallery.records import DescribedDocument
from samehand.gallery.store import Store
from samehand.pages.sources import each_source

NO_WRITER = (
    "It has no writer. Name one in a manifest, with --writer or --writer-from-name, or put it in a folder "
    "named after the writer."
)


def galleries_apart(sources: Sources) -> tuple[list[Path], list[Any]]:
    """The sources that are galleries, and the others."""
    listed = each_source(sources)
    galleries = [Path(source) for source in listed if is_gallery(source)]
    return galleries, [source for source in listed if not is_gallery(source)]


def describe_sources(
    sources: Sources,
    model: Model,
    runner: Runner,
    *,
    labelled: bool = False,
    vector_only: bool = False,
    **how: Unpack[SourceOptions],
) -> Iterator[DescribedDocument | Failure]:
    """The documents of any galleries among the sources, then those of the rest.

    With `labelled`, a document with no writer is a failure, and is not read.
    """
    galleries, others = galleries_apart(sources)
    documents = documents_in(others, runner, **how) if others or not galleries else []
    if labelled:
        if not galleries and not any(document.writer or document.problem for document in documents):
            raise SamehandError(f"{documents[0].path}: {NO_WRITER}")
        unlabelled = [document for document in documents if not (document.writer or document.problem)]
        yield from (Failure(document.path, NO_WRITER) for document in unlabelled)
        documents = [document for document in documents if document.writer or document.problem]
    for path in galleries:
        with closing(Store(path)) as store:
            bring_up_to_date(store, model, runner)
            for ids in batches(store.document_ids(store.writers() if labelled else None), 256):
                yield from store.documents(ids, model.key).values()
    yield from describe_documents(documents, model, runner, vector_only=vector_only)


def sort_out(
    outcomes: Iterable[DescribedDocument | Failure],
) -> tuple[list[DescribedDocument], list[Failure]]:
    """The usable documents and the failures. With nothing usable, that is an error."""
    documents, failures = [], []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            failures.append(outcome)
        else:
            documents.append(outcome)
    if not documents:
        raise nothing_usable(failures) if failures else SamehandError("There is no writing here. Enrol some.")
    return documents, failures
