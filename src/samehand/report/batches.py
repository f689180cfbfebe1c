"""What the reports of a search, a class and a grouping show, besides their tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from samehand.api.against import compare_with_writer
from samehand.api.cluster import Grouping
from samehand.api.describing import describe_documents
from samehand.api.gallery import Gallery
from samehand.api.identify import Candidate, Identification
from samehand.api.model import Model
from samehand.api.results import Failure, NothingUsableError
from samehand.api.runner import Runner
from samehand.api.verify import Verification
from samehand.errors import SamehandError
from samehand.pages.document import Document
from samehand.report.evidence import Evidence
from samehand.report.exhibits import Exhibit, Exhibits
from samehand.report.pictures import PagePicture, picture_of, strip_of

CANDIDATES_DRAWN = 3
MOST_SIDE_BY_SIDE = 100
Drawing = TypeVar("Drawing")


def drawn(
    draw: Callable[[Exhibit], Drawing], exhibits: Iterable[Exhibit | None], runner: Runner
) -> list[Drawing | None]:
    """A picture for each exhibit, on every core. A page that comes many times is drawn once."""
    keys = [(exhibit and (exhibit.digest, exhibit.origin), exhibit) for exhibit in exhibits]
    distinct = {key: exhibit for key, exhibit in keys if exhibit}
    pictures = runner.map(draw, distinct.values(), "Drawing", on_crash=lambda _: None, inline_up_to=8)
    found = dict(zip(distinct, pictures, strict=True))
    return [found.get(key) for key, _ in keys]


class GalleryPages:
    """The pages that stand for a gallery's candidates and writers."""

    def __init__(self, gallery: Gallery) -> None:
        self._store, self._exhibits = gallery.store, Exhibits(stores=[gallery.store])
        self._by_path: dict[tuple[str | None, str], list[int]] = {}
        for key, writer, path, _ in gallery.store.listing():
            self._by_path.setdefault((writer, path), []).append(key)

    def of_candidate(self, candidate: Candidate) -> Exhibit | None:
        documents = self._store.documents(self._by_path.get((candidate.writer, candidate.path), [])).values()
        pages = (page for document in documents for page in document.pages)
        return next(
            (self._exhibits.of(page) for page in pages if page.origin.number in candidate.pages), None
        )

    def of_writer(self, writer: str) -> Exhibit | None:
        documents = self._store.documents(self._store.document_ids([writer])[:1]).values()
        return next((self._exhibits.of(document.pages[0]) for document in documents), None)


def candidate_strips(
    results: Sequence[Identification], exhibits: Exhibits, gallery: Gallery, runner: Runner
) -> list[list[str | None]]:
    """For each document, its own strip and then those of its best candidates."""
    pages = GalleryPages(gallery)
    wanted = [
        [exhibits.given(found.origins[0]), *map(pages.of_candidate, found.candidates[:CANDIDATES_DRAWN])]
        for found in results
    ]
    strips = iter(drawn(strip_of, (exhibit for row in wanted for exhibit in row), runner))
    return [[next(strips) for _ in row] for row in wanted]


@dataclass(frozen=True)
class SideBySide:
    result: Verification
    page: int
    script: PagePicture | None
    known: PagePicture | None


def doubtful_pages(
    results: Sequence[Verification], exhibits: Exhibits, gallery: Gallery, runner: Runner
) -> list[SideBySide]:
    """Each doubtful script beside known writing. Of a script whose pages disagree, the odd page is shown."""
    doubtful = [result for result in results if result.doubtful][:MOST_SIDE_BY_SIDE]
    origins, pages = [(result.odd_pages or result.origins)[0] for result in doubtful], GalleryPages(gallery)
    scripts = drawn(picture_of, map(exhibits.given, origins), runner)
    known = drawn(picture_of, (pages.of_writer(result.writer) for result in doubtful), runner)
    return list(map(SideBySide, doubtful, (origin.number for origin in origins), scripts, known))


def member_strips(grouping: Grouping, exhibits: Exhibits, runner: Runner) -> list[str | None]:
    return drawn(strip_of, (exhibits.of(member.document.pages[0]) for member in grouping.done), runner)


def evidence_for(
    result: Identification | Verification, exhibits: Exhibits, gallery: Gallery, model: Model
) -> Evidence | None:
    """The whole comparison of a lone document with the writer whom it claims, or who ranks first."""
    writer = (
        result.writer if isinstance(result, Verification) else result.match or result.candidates[0].writer
    )
    if writer is None or model.calibration is None:
        return None
    pages = [exhibits.given(origin).content for origin in result.origins]
    parts = tuple(part for page in pages if isinstance(page, Document) for part in page.parts)
    (described,) = describe_documents([Document(result.path, parts)], model, gallery.runner)
    if isinstance(described, Failure):
        raise SamehandError(described.remarks()[0])
    try:
        comparison = compare_with_writer(gallery, model, replace(described, skipped=result.skipped), writer)
    except NothingUsableError:  # The writer has too little known writing, as the result's notes say.
        return None
    return Evidence(comparison, exhibits, gallery.runner)
