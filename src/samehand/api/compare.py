"""One questioned document against the known writing of one person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from samehand.api.copies import Sheets, without_copies
from samehand.api.describing import Sources, describe_documents, note
from samehand.api.findings import (
    EvidenceResult,
    document_fields,
    evidence_fields,
    known_page_notes,
    ratio_text,
    reading_notes,
)
from samehand.api.model import Model, ModelSource, choose_model
from samehand.api.results import UNLISTED, Failure, nothing_usable
from samehand.api.runner import Runner
from samehand.api.weighing import Conclusion, Hand, Weighing
from samehand.errors import SamehandError
from samehand.gallery.records import DescribedDocument, pages_of
from samehand.pages.document import Document
from samehand.pages.manifests import joined
from samehand.pages.page import Origin
from samehand.pages.sources import find_documents

INLINE_DOCUMENTS = 4
PAGES_LOOKED_AT = 16
"""A case has few pages, so each is checked for being a duplicate of nearly every other."""


@dataclass(frozen=True, kw_only=True)
class Comparison(EvidenceResult):
    score: float
    log10_lr: float | None
    conclusion: Conclusion
    support: str | None
    """The likelihood ratio in words."""
    known: tuple[Origin, ...]
    """The known pages that were used."""
    failures: tuple[Failure, ...]
    """Known documents that could not be used."""
    questioned_hand: Hand = field(repr=False, compare=False, metadata=UNLISTED)
    known_hand: Hand = field(repr=False, compare=False, metadata=UNLISTED)

    def row(self) -> dict[str, Any]:
        return self._row(
            score=self.score, log10_lr=self.log10_lr, conclusion=self.conclusion, support=self.support
        )

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "questioned": self.label,
                "known pages": len(self.known),
                "score": self.score,
                "LR": ratio_text(self.log10_lr),
                "conclusion": self.conclusion,
                "in words": self.support,
            }
        ]

    def remarks(self) -> tuple[str, ...]:
        return self._own_remarks()


def compare(
    questioned: Sources,
    known: Sources,
    *,
    region: str | Sequence[float] | None = None,
    method: str | None = None,
    model: ModelSource | None = None,
    options: Mapping[str, Any] | None = None,
    keep_ink: bool = False,
    runner: Runner | None = None,
) -> Comparison:
    """Did the writer of the known pages write the questioned document?

    Args:
        questioned: One document: a file, a folder or a list of its pages, bytes, a PIL image or an array.
        known: Writing of one person, in any number of sources.
        region: Left, top, right and bottom of the part of each questioned page to use.
        keep_ink: Keep each page's ink in `questioned_hand` and `known_hand`, as a report needs.
    """
    chosen = choose_model(method, model, options)
    chosen.require_fit()
    asked = _one_document(questioned, region)
    known_documents = find_documents(known, note=note)
    first, *others = describe_documents(
        [asked, *known_documents],
        chosen,
        runner or Runner(),
        keep_ink=keep_ink,
        inline_up_to=INLINE_DOCUMENTS,
    )
    if isinstance(first, Failure):
        raise nothing_usable([first])
    failures = [outcome for outcome in others if isinstance(outcome, Failure)]
    usable = [outcome for outcome in others if not isinstance(outcome, Failure)]
    if not usable:
        raise nothing_usable(failures)
    return compare_described(chosen, first, usable, failures)


def compare_described(
    model: Model,
    questioned: DescribedDocument,
    known: Sequence[DescribedDocument],
    failures: Sequence[Failure] = (),
) -> Comparison:
    """The comparison of documents that are described already."""
    questioned = without_copies(questioned, Sheets(looked_at=PAGES_LOOKED_AT))
    sheets = Sheets(looked_at=PAGES_LOOKED_AT)
    known = [without_copies(document, sheets) for document in known]
    asked, reference = (
        Hand(model, [questioned]),
        Hand(model, [document for document in known if document.pages]),
    )
    for hand in (asked, reference):
        if hand.shortage:
            raise nothing_usable([Failure(hand.documents[0].path, hand.shortage)])
    copies = {copy.digest: copy for page in questioned.pages for copy in sheets.copies_of(page)}
    weighing = Weighing(model, [asked], [reference], [copies])
    finding = weighing.finding(0, 0)
    used = weighing.compared_with(0, 0) or reference
    notes = [
        *finding.notes,
        *_label_notes(known),
        *known_page_notes(used.odd_pages),
        *(f"{document.path}: {note}" for document in known for note in reading_notes(document)),
        *(f"{failure.path} was left out. {failure.error}" for failure in failures),
    ]
    return Comparison(
        **document_fields(questioned, notes),
        **evidence_fields(model, finding.cautions),
        score=finding.score,
        log10_lr=finding.log10_lr,
        conclusion=finding.conclusion,
        support=finding.support,
        known=tuple(page.origin for page in pages_of(used.documents)),
        failures=tuple(failures),
        questioned_hand=asked,
        known_hand=used,
    )


def _one_document(questioned: Sources, region: str | Sequence[float] | None) -> Document:
    documents = find_documents(questioned, folder_as_document=True, region=region, note=note)
    if len(documents) == 1:
        return documents[0]
    if not isinstance(questioned, list | tuple):
        raise SamehandError(
            f"The questioned source lists {len(documents)} documents, and `compare` takes one. Give its rows "
            "the same `document`, or use `verify` or `identify` for many."
        )
    return replace(joined(documents), path=documents[0].path)


def _label_notes(known: Sequence[DescribedDocument]) -> list[str]:
    writers = sorted({document.writer for document in known if document.writer})
    if len(writers) < 2:
        return []
    return [
        f"The known writing is labelled with {len(writers)} writers, such as {writers[0]} and {writers[1]}, "
        "and was taken as one person's. To choose among writers, use `enroll` and `identify`."
    ]
