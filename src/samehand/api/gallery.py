"""The gallery as Python users hold it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby
from pathlib import Path
from typing import Any, Self, Unpack

from samehand.api.describing import SourceOptions, Sources, documents_in
from samehand.api.enroll import Enrolment, enroll
from samehand.api.fitting import forget_checkpoints
from samehand.api.identify import Identification, identify
from samehand.api.model import Model, ModelSource, choose_model
from samehand.api.results import Failure, Result, Results, collect, nothing_usable
from samehand.api.runner import Runner
from samehand.api.searching import Search
from samehand.api.verify import Verifications, verify
from samehand.errors import SamehandError
from samehand.gallery.store import Store
from samehand.pages.writers import writer_name


@dataclass(frozen=True)
class GalleryWriter(Result):
    writer: str | None
    """None stands for all unlabelled documents."""
    documents: int
    pages: int

    def screen_rows(self) -> list[dict[str, Any]]:
        return [self.row() | {"writer": "(unlabelled)" if self.writer is None else self.writer}]


@dataclass(frozen=True)
class GalleryDocument(Result):
    id: int
    writer: str | None
    path: str
    pages: int


class Gallery:
    """Known writing, in one file. Use it from one thread at a time; other processes may have it open too.

    Args:
        path: The gallery's file.
        create: Whether to make the file if there is none.
        runner: Where pages are described.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, create: bool = True, runner: Runner | None = None
    ) -> None:
        self.path = Path(path)
        self.store = Store(self.path, create=create)
        self.runner = runner or Runner()
        self._own_runner = runner is None
        self._last_search: tuple[Model, Search] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Gallery({str(self.path)!r})"

    def close(self) -> None:
        self.store.close()
        if self._own_runner:
            self.runner.close()

    def enroll(self, sources: Sources, **how: Unpack[SourceOptions]) -> Results[Enrolment]:
        """Add writing, labelled or not. A sheet that is there already is not stored again."""
        return collect(self.enroll_each(sources, **how))

    def enroll_each(self, sources: Sources, **how: Unpack[SourceOptions]) -> Iterator[Enrolment | Failure]:
        """`enroll`, giving each result as it comes. Nothing is enrolled until it is iterated."""
        return enroll(self.store, documents_in(sources, self.runner, **how), self.runner)

    def identify(
        self,
        sources: Sources,
        *,
        top: int = 5,
        method: str | None = None,
        model: ModelSource | None = None,
        options: Mapping[str, Any] | None = None,
        **how: Unpack[SourceOptions],
    ) -> Results[Identification]:
        """Rank the writers for each document, and show the `top` best (0 for all)."""
        return collect(
            self.identify_each(sources, top=top, model=choose_model(method, model, options), **how)
        )

    def identify_each(
        self,
        sources: Sources,
        *,
        top: int = 5,
        model: ModelSource | None = None,
        **how: Unpack[SourceOptions],
    ) -> Iterator[Identification | Failure]:
        """`identify`, giving each result as it comes."""
        documents = documents_in(sources, self.runner, **how)
        return identify(self.search(choose_model(model=model)), documents, self.runner, top)

    def verify(
        self,
        sources: Sources,
        *,
        method: str | None = None,
        model: ModelSource | None = None,
        options: Mapping[str, Any] | None = None,
        **how: Unpack[SourceOptions],
    ) -> Verifications:
        """Test each document against the writer that it claims. The doubtful ones come first."""
        documents = documents_in(sources, self.runner, **how)
        results = verify(
            self.search(choose_model(method, model, options), ranking=False), documents, self.runner
        )
        if not results.done:
            raise nothing_usable(results.failures)
        return results

    def search(self, model: Model, *, ranking: bool = True) -> Search:
        """The gallery made ready for a model. It is kept until the gallery changes."""
        if self._last_search:
            last_model, search = self._last_search
            if (last_model, search.ranking, search.edition) == (model, ranking, self.store.database.edition):
                return search
        self._last_search = model, Search(self.store, model, self.runner, ranking=ranking)
        return self._last_search[1]

    def documents(self) -> Results[GalleryDocument]:
        return Results(GalleryDocument(*entry) for entry in self.store.listing())

    def writers(self) -> Results[GalleryWriter]:
        writers = []
        for writer, group in groupby(self.store.listing(), lambda entry: entry[1]):
            pages = [entry[3] for entry in group]
            writers.append(GalleryWriter(writer, len(pages), sum(pages)))
        return Results(writers)

    def rename(self, old: str, new: str, *, merge: bool = False) -> GalleryWriter:
        """Give a writer another name. Joining two writers cannot be undone, so it takes `merge`."""
        with self.store.writing():
            current = self._enrolled(old)
            if not merge and (name := writer_name(new)) != current and name in self.store.writers():
                raise SamehandError(
                    f"There is a writer {name} already. If the two are one person, add --merge."
                )
            return self.label(self.store.document_ids([current]), new)

    def label(self, documents: Sequence[str | int], writer: str) -> GalleryWriter:
        """Give documents, by path or id, to a writer, who may be new."""
        if (name := writer_name(writer)) is None or not documents:
            raise SamehandError("The name is empty, or no document was chosen. Give both.")
        with self.store.writing():
            self.store.label([document.id for document in self._chosen(documents)], name)
            return next(entry for entry in self.writers().done if entry.writer == name)

    def remove(self, *writers: str, documents: Sequence[str | int] = ()) -> Results[GalleryDocument]:
        """Erase writers, and single `documents` by path or id, from the file. Gives what was removed."""
        if not (writers or documents):
            raise SamehandError("Name the writers to remove, or a document with --document.")
        with self.store.writing():
            of_writers = self.store.document_ids([self._enrolled(writer) for writer in writers])
            chosen = self._chosen([*of_writers, *documents])
            self.store.remove_documents([document.id for document in chosen])
        forget_checkpoints(self.path)
        self.store.compact()
        return Results(chosen)

    def _chosen(self, wanted: Sequence[str | int]) -> list[GalleryDocument]:
        """A number is an id, and so is text of digits that is no document's path."""
        held = self.documents().done
        paths = {entry.path for entry in held}
        names = {int(name) if name not in paths and str(name).isdecimal() else str(name) for name in wanted}
        chosen = [entry for entry in held if entry.path in names or entry.id in names]
        for missing in names - paths - {entry.id for entry in chosen}:
            raise SamehandError(f"The gallery has no document {missing}. See `gallery list --documents`.")
        return chosen

    def _enrolled(self, writer: str) -> str:
        name, writers = writer_name(writer) or "", self.store.writers()
        if name not in writers:
            guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name, writers, n=1))
            raise SamehandError(
                f"The gallery has no writer {writer}.{guess} `samehand gallery list` shows them."
            )
        return name
