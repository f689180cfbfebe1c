"""Find a result's pages again, to show them: in the files that were given, or as a gallery's ink."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from samehand.api.describing import watched_pages
from samehand.api.editing import Edits, cleaned, with_marks_toggled
from samehand.arrays import Array
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError, SamehandError
from samehand.gallery.records import DescribedPage, page_label
from samehand.gallery.store import Store
from samehand.ink.ink import Ink
from samehand.pages.document import Document, Part
from samehand.pages.page import Origin
from samehand.pages.reading import list_pages


@dataclass(frozen=True, eq=False)
class Exhibit:
    """One page, not yet decoded. It can be sent to a worker."""

    origin: Origin
    content: Document | bytes = field(repr=False)
    """The page alone as a document, or its stored ink."""
    digest: str
    """The SHA-256 of the file or, for stored ink, the page's own digest."""
    edits: Edits = field(default_factory=Edits)

    @property
    def is_stored(self) -> bool:
        return isinstance(self.content, bytes)

    def read(self) -> tuple[Writing, Array | None]:
        """The writing just as it was compared, and the scan if there is one."""
        if isinstance(self.content, bytes):
            return clean(Ink.from_bytes(self.content)), None
        (page,) = watched_pages(self.content)
        return with_marks_toggled(cleaned(page, self.edits), self.edits), page.pixels


class Exhibits:
    """No file is opened by the name in a result: only `documents` and `stores` are looked in."""

    def __init__(
        self,
        documents: Iterable[Document] = (),
        stores: Iterable[Store] = (),
        edits: Mapping[tuple[str, int], Edits] | None = None,
    ) -> None:
        self._stores, self._edits = list(stores), edits or {}
        self._found: dict[DescribedPage, Exhibit] = {}
        self._parts: dict[str, list[Part]] = {}
        for part in (part for document in documents for part in document.parts):
            self._parts.setdefault(part.path, []).append(part)

    def of(self, page: DescribedPage) -> Exhibit:
        """By digest, so that a file that has changed since is never shown in the page's place."""
        if page not in self._found:
            self._found[page] = self._find(page)
        return self._found[page]

    def _find(self, page: DescribedPage) -> Exhibit:
        for digest, exhibit in self._given(page.origin):
            if digest == page.digest:
                return exhibit
        stored = (store.ink(found.id) for store in self._stores if (found := store.find_page(page.digest)))
        if ink := page.ink or next(stored, None):
            return Exhibit(page.origin, ink, page.digest)
        raise _lost(page.origin)

    def given(self, origin: Origin) -> Exhibit:
        for _, exhibit in self._given(origin):
            return exhibit
        raise _lost(origin)

    def _given(self, origin: Origin) -> Iterator[tuple[str, Exhibit]]:
        edits = self._edits.get((origin.path, origin.number), Edits())
        for part in self._parts.get(origin.path, ()):
            if part.number in (None, origin.number):
                alone = Document(origin.path, (replace(part, number=origin.number, region=origin.region),))
                with suppress(DocumentError):
                    (entry,) = list_pages(alone)
                    yield entry.digest, Exhibit(origin, alone, entry.file_digest, edits)


def _lost(origin: Origin) -> SamehandError:
    return SamehandError(
        f"The report cannot show {page_label(origin)}: it has changed or gone, or is not among the `sources`."
    )
