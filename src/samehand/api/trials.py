"""Score labelled documents against labelled writers, never against themselves or their duplicates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samehand.api.copies import Sheets, without_copies
from samehand.api.fitting import fit
from samehand.api.model import Model
from samehand.api.runner import Runner
from samehand.api.searching import ranked
from samehand.api.weighing import Copies, Hand, Weighing, hands_of
from samehand.arrays import Array
from samehand.gallery.records import DescribedDocument, pages_of

MOST_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    """Questioned documents (rows) against writers and against single documents. NaN is a pair left out."""

    questioned: Sequence[DescribedDocument]
    writers: Sequence[str]
    scores: Array
    log10_lrs: Array
    known: Sequence[DescribedDocument]
    document_scores: Array

    @property
    def same(self) -> Array:
        return np.equal.outer(_writers(self.questioned), np.array(self.writers))

    @property
    def same_document_writer(self) -> Array:
        return np.equal.outer(_writers(self.questioned), _writers(self.known))

    def only(self, rows: Array) -> "Trial":
        return replace(
            self,
            questioned=[document for document, kept in zip(self.questioned, rows, strict=True) if kept],
            scores=self.scores[rows],
            log10_lrs=self.log10_lrs[rows],
            document_scores=self.document_scores[rows],
        )


def _writers(documents: Sequence[DescribedDocument]) -> Array:
    return np.array([document.writer for document in documents], str)


def distinct(documents: Sequence[DescribedDocument]) -> tuple[list[DescribedDocument], int]:
    """The documents with each sheet once, and the number of pages that were dropped."""
    sheets = Sheets()
    kept = [single for document in documents if (single := without_copies(document, sheets)).pages]
    return kept, len(pages_of(documents)) - len(pages_of(kept))


def copies_in(known: Sequence[DescribedDocument], questioned: Sequence[DescribedDocument]) -> list[Copies]:
    sheets = Sheets(pages_of(known))
    return [
        {copy.digest: copy for page in document.pages for copy in sheets.copies_of(page)}
        for document in questioned
    ]


def _empty(questioned: Sequence[DescribedDocument], known: Sequence[DescribedDocument]) -> Trial:
    writers = sorted(set(_writers(known).tolist()))
    scores, log10_lrs, by_document = (
        np.full((len(questioned), len(side)), np.nan) for side in (writers, writers, known)
    )
    return Trial(questioned, writers, scores, log10_lrs, known, by_document)


def held_apart(
    model: Model,
    known: Sequence[DescribedDocument],
    questioned: Sequence[DescribedDocument],
    copies: Sequence[Copies],
    runner: Runner,
) -> Trial:
    """Each questioned document against the known writers. A method that needs it is fitted on those."""
    trial = _empty(questioned, known)
    if model.needs_fit_to_rank:
        # A fit cannot leave a page out for one document alone, so it sees no copy of any.
        repeated = {digest for found in copies for digest in found}
        known = [
            document for document in known if not any(page.digest in repeated for page in document.pages)
        ]
        model = fit(model, known, runner)
    _score(trial, model, range(len(questioned)), known, copies)
    return trial


def leave_one_out(model: Model, documents: Sequence[DescribedDocument], runner: Runner) -> Trial:
    """Each document against all the others. A fitted method is fitted again for each of a few folds."""
    counts = Counter(document.writer for document in documents)
    questioned = [document for document in documents if counts[document.writer] > 1]
    themselves = [{page.digest: page for page in document.pages} for document in questioned]
    trial = _empty(questioned, documents)
    if not model.needs_fit_to_rank:
        _score(trial, model, range(len(questioned)), documents, themselves)
        return trial
    folds: dict[int, list[int]] = {}
    seen: Counter[str | None] = Counter()
    for row, document in enumerate(questioned):
        folds.setdefault(seen[document.writer] % MOST_FOLDS, []).append(row)
        seen[document.writer] += 1
    for fold, rows in folds.items():
        held_out = {questioned[row] for row in rows}
        rest = [document for document in documents if document not in held_out]
        _score(
            trial,
            fit(model, rest, runner, label=f"Fitting fold {fold + 1} of {len(folds)}"),
            rows,
            rest,
            themselves,
        )
    return trial


def _score(
    trial: Trial,
    model: Model,
    rows: Sequence[int],
    known: Sequence[DescribedDocument],
    copies: Sequence[Copies],
) -> None:
    asked = [Hand(model, [trial.questioned[row]]) for row in rows]
    copies = [copies[row] for row in rows]
    hands, given = ranked(model, asked, hands_of(model, known))
    by_writer = Weighing(model, asked, hands, copies, given)
    writer_columns = {writer: column for column, writer in enumerate(trial.writers)}
    places = np.ix_(rows, [writer_columns[hand.writer or ""] for hand in hands])
    trial.scores[places] = by_writer.evidential_scores()
    trial.log10_lrs[places] = by_writer.log10_lrs
    singles = [Hand(model, [document]) for document in known]
    by_document = Weighing(replace(model, calibration=None), asked, singles, copies)
    document_columns = {document: column for column, document in enumerate(trial.known)}
    places = np.ix_(rows, [document_columns[document] for document in known])
    trial.document_scores[places] = by_document.evidential_scores()
