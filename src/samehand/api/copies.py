"""Two captures of one sheet are not evidence, and are not counted twice."""

from collections.abc import Iterable
from dataclasses import replace

from samehand.features.duplicates import same_sheet
from samehand.gallery.records import DescribedDocument, DescribedPage, SkippedPage
from samehand.gallery.sketches import SketchIndex
from samehand.gallery.store import Store

LOOKED_AT = 3
"""Another capture of a sheet is among the few pages whose writing is most like it."""


def is_copy(page: DescribedPage, other: DescribedPage) -> bool:
    return page.digest == other.digest or same_sheet(page.reading.fingerprint, other.reading.fingerprint)


class Sheets:
    """Pages in memory, among which to look for captures of a sheet."""

    def __init__(self, pages: Iterable[DescribedPage] = (), *, looked_at: int = LOOKED_AT) -> None:
        self._pages = list(pages)
        self._looked_at = looked_at
        self._index = SketchIndex()
        self._index.extend(enumerate(page.reading.sketch for page in self._pages))

    def add(self, page: DescribedPage) -> None:
        self._index.extend([(len(self._pages), page.reading.sketch)])
        self._pages.append(page)

    def copies_of(self, page: DescribedPage) -> list[DescribedPage]:
        nearest = [
            self._pages[place] for place, _ in self._index.nearest(page.reading.sketch, self._looked_at)
        ]
        return [other for other in nearest if is_copy(page, other)]


def stored_copies(
    store: Store, page: DescribedPage, looked_at: int, least_likeness: float = 0.0
) -> list[DescribedDocument]:
    """The gallery's captures of this page's sheet, each as its document with that page alone in it."""
    alike = store.index().nearest(page.reading.sketch, looked_at)
    ids = [key for key, likeness in alike if likeness >= least_likeness]
    if (stored := store.find_page(page.digest)) and stored.id not in ids:
        ids.append(stored.id)
    nearest = store.pages_as_documents(ids).values()
    return [document for document in nearest if is_copy(page, document.pages[0])]


def without_copies(document: DescribedDocument, earlier: Sheets | None = None) -> DescribedDocument:
    """The document less its pages that repeat a sheet of its own or of `earlier`, to which it is added."""
    if earlier is None and len(document.pages) == 1:
        return document
    sheets = Sheets() if earlier is None else earlier
    pages, skipped = [], list(document.skipped)
    for page in document.pages:
        if copies := sheets.copies_of(page):
            skipped.append(skipped_as_copy(page, copies[0]))
        else:
            sheets.add(page)
            pages.append(page)
    return replace(document, pages=tuple(pages), skipped=tuple(skipped))


def skipped_as_copy(page: DescribedPage, original: DescribedPage) -> SkippedPage:
    reason = f"It is a duplicate of {original.label}, and is counted once."
    return SkippedPage(page.origin.path, page.origin.number, reason)
