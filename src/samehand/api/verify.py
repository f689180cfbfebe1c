"""Test each document against the writer that it claims."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from samehand.api.collections import NO_WRITER
from samehand.api.describing import describe_documents
from samehand.api.findings import (
    EvidenceResult,
    document_fields,
    evidence_fields,
    known_page_notes,
    ratio_text,
)
from samehand.api.identify import Candidate, best_first, candidate, weigh_documents
from samehand.api.results import Failure, Results
from samehand.api.runner import Runner
from samehand.api.searching import Search
from samehand.api.weighing import Conclusion, Weighing, copy_note
from samehand.evidence import wording
from samehand.pages.document import Document

_TAKEN = (
    "document",
    "claimed writer",
    "score",
    "LR",
    "conclusion",
    "more like",
    "script",
    "style",
    "seconds",
)
"""A manifest's columns of these names stay off the screen."""
_URGENCY = {"different": 0, "duplicate": 2, "not-comparable": 2, "inconclusive": 2, "same": 3}
_URGENCY_OF_SIGNS = 1
"""Of a page that disagrees, or of another writer who fits better, whatever the conclusion."""


@dataclass(frozen=True, kw_only=True)
class Verification(EvidenceResult):
    writer: str
    """The claimed one."""
    score: float
    log10_lr: float | None
    conclusion: Conclusion
    support: str | None
    more_like: Candidate | None
    """The gallery's best candidate, if it scores above the claimed writer and the writing favours it."""

    @property
    def doubtful(self) -> bool:
        """Whether a person should look at it."""
        return self.conclusion != "same" or bool(self.odd_pages or self.more_like)

    def row(self) -> dict[str, Any]:
        other = self.more_like
        return self._row(
            writer=self.writer,
            score=self.score,
            log10_lr=self.log10_lr,
            conclusion=self.conclusion,
            support=self.support,
            more_like=other and (other.writer or other.path),
            more_like_log10_lr=other and other.log10_lr,
        )

    def screen_rows(self) -> list[dict[str, Any]]:
        other = self.more_like
        ratio = f" (LR {ratio_text(other.log10_lr)})" if other and other.log10_lr is not None else ""
        return [
            {
                "document": self.label,
                "claimed writer": self.writer,
                "score": self.score,
                "LR": ratio_text(self.log10_lr),
                "conclusion": self.conclusion + (", pages disagree" if self.odd_pages else ""),
                "more like": other and (other.writer or other.path) + ratio,
                **{name: value for name, value in self.columns.items() if name not in _TAKEN},
            }
        ]


class Verifications(Results[Verification]):
    """The doubtful ones first and the failures last, with the students who are missing on either side."""

    without_script: tuple[str, ...] = ()
    """The gallery's writers whom no document claims."""
    without_known_writing: tuple[str, ...] = ()
    """Claimed writers who are not in the gallery."""


def verify(search: Search, documents: Sequence[Document], runner: Runner) -> Verifications:
    enrolled = set(search.store.writers())
    claimed = {document.writer for document in documents if document.writer is not None}
    testable = [document for document in documents if document.writer in enrolled]
    untestable = [_untestable(document) for document in documents if document.writer not in enrolled]
    outcomes = _verify(search, weigh_documents(search, describe_documents(testable, search.model, runner), 1))
    results = Verifications([*sorted(outcomes, key=_urgency), *untestable])
    results.without_script = tuple(sorted(enrolled - claimed))
    results.without_known_writing = tuple(sorted(claimed - enrolled))
    return results


def _untestable(document: Document) -> Failure:
    unknown = f"The gallery has no known writing by {document.writer}. Check the name, or enrol some."
    return Failure.of(document, document.problem or (NO_WRITER if document.writer is None else unknown))


def _urgency(result: Verification | Failure) -> tuple[float, float, float]:
    if isinstance(result, Failure):
        return inf, 0, 0
    urgency = min(
        _URGENCY[result.conclusion], _URGENCY_OF_SIGNS if result.odd_pages or result.more_like else inf
    )
    return urgency, result.log10_lr or 0, result.score


def _verify(
    search: Search, weighed: Iterable[tuple[Weighing, int] | Failure]
) -> Iterator[Verification | Failure]:
    for outcome in weighed:
        yield outcome if isinstance(outcome, Failure) else _verification(search, *outcome)


def _verification(search: Search, everyone: Weighing, row: int) -> Verification | Failure:
    asked, copies = everyone.questioned[row], everyone.copies[row]
    document, writer = asked.documents[0], asked.writer
    assert writer is not None
    writers = [hand.writer for hand in everyone.known]
    if writer in writers:
        weighing, place = everyone, (row, writers.index(writer))
    elif known := search.hands([writer]):  # Not on a large gallery's shortlist.
        weighing, place = Weighing(search.model, [asked], known, [copies]), (0, 0)
    else:
        return Failure.of(document, f"The known writing of {writer} cannot be used. Enrol more.")
    finding = weighing.finding(*place)
    best = best_first(everyone, row)[0]
    outscored = writers[best] != writer and everyone.scores[row, best] > finding.score
    # Someone always comes first. Naming a student whom the writing does not favour would only cast suspicion.
    outscored = outscored and (search.model.calibration is None or everyone.log10_lrs[row, best] >= 0)
    notes = [
        *map(copy_note, copies.values()),
        *finding.notes,
        *known_page_notes(weighing.known[place[1]].odd_pages),
    ]
    return Verification(
        **document_fields(document, list(dict.fromkeys(notes))),
        **evidence_fields(search.model, [*finding.cautions, wording.LEAD_ONLY]),
        writer=writer,
        score=finding.score,
        log10_lr=finding.log10_lr,
        conclusion=finding.conclusion,
        support=finding.support,
        more_like=candidate(everyone, row, best) if outscored else None,
    )
