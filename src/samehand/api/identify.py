"""Rank a gallery's writers for each document."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from samehand.api.copies import without_copies
from samehand.api.describing import batches, describe_documents
from samehand.api.findings import (
    EvidenceResult,
    document_fields,
    evidence_fields,
    known_page_notes,
    ratio_text,
)
from samehand.api.model import Model
from samehand.api.results import Failure
from samehand.api.runner import Runner
from samehand.api.searching import Search
from samehand.api.weighing import Conclusion, Hand, Weighing, copy_note
from samehand.errors import SamehandError
from samehand.evidence import wording
from samehand.evidence.decision import Decision, decide, needed_for_match
from samehand.gallery.records import DescribedDocument
from samehand.pages.document import Document

RIVALS = 20
"""How many of the best candidates the decision looks at, however many are shown."""
BATCH = 16
OTHER_METHODS_BATCH = 256
"""Some prepare all the known writing again on every call."""


@dataclass(frozen=True)
class Candidate:
    writer: str | None
    """None for an unlabelled document."""
    score: float
    log10_lr: float | None
    conclusion: Conclusion
    """What `compare` would conclude of this pair alone."""
    support: str | None
    path: str
    """The writer's nearest document."""
    pages: tuple[int, ...]
    columns: Mapping[str, str]

    @property
    def name(self) -> str:
        return "(unlabelled)" if self.writer is None else self.writer


@dataclass(frozen=True, kw_only=True)
class Identification(EvidenceResult):
    candidates: tuple[Candidate, ...]
    """Best first."""
    decision: Decision
    match: str | None
    """The writer. None unless the decision is `match`, and also when the match is an unlabelled document."""
    searched: int
    """The number of writers and unlabelled documents in the gallery."""
    duplicates: tuple[str, ...]
    """The gallery's files that hold another capture of a questioned sheet."""

    def row(self) -> dict[str, Any]:
        cells: dict[str, Any] = {"decision": self.decision, "match": self.match}
        for rank, candidate in enumerate(self.candidates, 1):
            for name in ("writer", "score", "log10_lr", "path"):
                cells[f"{name}_{rank}"] = getattr(candidate, name)
        return self._row(**cells)

    def heading(self) -> str:
        decision = self.decision if self.match is None else f"match, {self.match}"
        return f"{_with_columns(self.label, self.columns)}: {decision}"

    def screen_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "writer": candidate.name,
                "score": candidate.score,
                "LR": ratio_text(candidate.log10_lr) or candidate.conclusion.replace("inconclusive", ""),
                "nearest document": _with_columns(
                    candidate.path + _page_text(candidate.pages), candidate.columns
                ),
            }
            for candidate in self.candidates
        ]

    def remarks(self) -> tuple[str, ...]:
        return self._own_remarks()


def _page_text(pages: Sequence[int]) -> str:
    return f" (from page {pages[0]})" if pages[0] > 1 else ""


def _with_columns(label: str, columns: Mapping[str, str]) -> str:
    shown = (name for name in columns if columns[name] and name not in ("script", "style", "seconds"))
    return label + "".join(f" [{name}: {columns[name]}]" for name in shown)


def identify(
    search: Search, documents: Sequence[Document], runner: Runner, top: int = 5
) -> Iterator[Identification | Failure]:
    """A result for each document, in order."""
    return identify_described(search, describe_documents(documents, search.model, runner), top)


def identify_described(
    search: Search, documents: Iterable[DescribedDocument | Failure], top: int = 5
) -> Iterator[Identification | Failure]:
    if top < 0:
        raise SamehandError("The number of candidates to show must be 0 (all) or more.")
    for outcome in weigh_documents(search, documents, top):
        yield outcome if isinstance(outcome, Failure) else _identification(*outcome, top, search.searched)


def weigh_documents(
    search: Search, documents: Iterable[DescribedDocument | Failure], top: int
) -> Iterator[tuple[Weighing, int] | Failure]:
    for batch in batches(documents, BATCH if search.model.key is None else OTHER_METHODS_BATCH):
        hands = [questioned_hand(search.model, outcome) for outcome in batch]
        weighed = search.weigh([hand for hand in hands if isinstance(hand, Hand)], top)
        yield from (next(weighed) if isinstance(hand, Hand) else hand for hand in hands)


def questioned_hand(model: Model, outcome: DescribedDocument | Failure) -> Hand | Failure:
    if isinstance(outcome, Failure):
        return outcome
    hand = Hand(model, [without_copies(outcome)])
    return Failure.of(outcome, hand.shortage) if hand.shortage else hand


def best_first(weighing: Weighing, row: int) -> list[int]:
    order: list[int] = np.argsort(-weighing.scores[row], kind="stable").tolist()
    return order


def candidate(weighing: Weighing, row: int, column: int) -> Candidate:
    hand = weighing.compared_with(row, column) or weighing.known[column]
    nearest = hand.nearest_to(weighing.questioned[row])
    log10_lr = weighing.log10_lr(row, column)
    return Candidate(
        hand.writer,
        float(weighing.scores[row, column]),
        log10_lr,
        weighing.conclusion(row, column),
        None if log10_lr is None else wording.support(log10_lr),
        nearest.path,
        tuple(page.origin.number for page in nearest.pages),
        nearest.columns,
    )


def decision_of(weighing: Weighing, row: int, searched: int) -> tuple[Decision, int]:
    """The decision, and the column that it is about.

    An unlabelled document is no rival, because it may be by the very writer that it is close to.
    """
    order = best_first(weighing, row)
    # The gallery's unlabelled copy of the questioned sheet says nothing of who wrote it.
    order = [c for c in order if weighing.known[c].writer or weighing.compared_with(row, c)] or order
    labelled = [column for column in order if weighing.known[column].writer is not None][:RIVALS]

    def decided(columns: Sequence[int]) -> Decision:
        return decide([weighing.log10_lr(row, column) for column in columns], searched)

    if labelled and decided(labelled) == "match":
        return "match", labelled[0]
    if weighing.known[order[0]].writer is None and decided(order[:1]) == "match":
        return "match", order[0]
    # A writer who has no likelihood ratio counts against `nobody`, however far down the list.
    unweighed = [column for column in order[RIVALS:] if weighing.log10_lr(row, column) is None]
    return "nobody" if decided(order[:RIVALS] + unweighed) == "nobody" else "undecided", order[0]


def _identification(weighing: Weighing, row: int, top: int, searched: int) -> Identification:
    order = best_first(weighing, row)
    decision, column = decision_of(weighing, row, searched)
    finding = weighing.finding(row, column)
    copies = weighing.copies[row].values()
    notes = [*map(copy_note, copies), *finding.notes]
    if decision != "nobody":
        notes += known_page_notes(weighing.known[column].odd_pages)
    if decision == "nobody" and not weighing.questioned[row].orientation_sure:
        decision = "undecided"
    if decision == "nobody":
        unweighed = [
            weighing.known[c]
            for c in order
            if weighing.log10_lr(row, c) is None and weighing.compared_with(row, c)
        ]
        if names := [hand.writer or hand.documents[0].path for hand in unweighed]:
            notes.append(f"These could not be compared, and are not excluded: {', '.join(names)}.")
    if decision == "undecided" and finding.conclusion == "same":
        needed = needed_for_match(searched)
        notes.append(
            f"The best is a lead, but among {searched:,} a match needs an LR of {ratio_text(needed)}."
            if (finding.log10_lr or 0) < needed
            else "More than one writer fits. Examine the first candidates; they may be one person."
        )
    shown = order[: top or None]
    return Identification(
        **document_fields(weighing.questioned[row].documents[0], list(dict.fromkeys(notes))),
        **evidence_fields(weighing.model, [*finding.cautions, wording.LEAD_ONLY]),
        candidates=tuple(candidate(weighing, row, column) for column in shown),
        decision=decision,
        match=weighing.known[column].writer if decision == "match" else None,
        searched=searched,
        duplicates=tuple(page.origin.path for page in copies),
    )
