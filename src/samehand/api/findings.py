"""The fields that results share: what was read of a document, and what a likelihood ratio refers to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from samehand.api.agreement import odd_pages, part_notes
from samehand.api.model import Model
from samehand.api.results import Result
from samehand.evidence import wording
from samehand.gallery.records import DescribedDocument, DescribedPage, SkippedPage, page_label
from samehand.methods.registry import DEFAULT
from samehand.pages.page import Origin


@dataclass(frozen=True)
class Propositions:
    """The two that every likelihood ratio weighs."""

    same: str = wording.SAME_WRITER
    different: str = wording.DIFFERENT_WRITERS


@dataclass(frozen=True, kw_only=True)
class DocumentResult(Result):
    path: str
    pages: tuple[int, ...]
    """The numbers of the pages that were used."""
    origins: tuple[Origin, ...]
    """The same pages, each with its file and region."""
    skipped: tuple[SkippedPage, ...]
    odd_pages: tuple[Origin, ...]
    """Pages that disagree with the rest. They were used all the same."""
    columns: Mapping[str, str]
    """The manifest's other columns."""
    notes: tuple[str, ...]

    @property
    def label(self) -> str:
        """The path, with the pages if it is not plainly the whole file."""
        numbers = [*self.pages, *(page.page for page in self.skipped)]
        if set(numbers) <= {1} or any(origin.path != self.path for origin in self.origins):
            return self.path
        first, last = min(numbers), max(numbers)
        return f"{self.path} (page {first})" if first == last else f"{self.path} (pages {first}-{last})"

    def remarks(self) -> tuple[str, ...]:
        return tuple(f"{self.label}: {note}" for note in self.notes)

    def _row(self, **cells: Any) -> dict[str, Any]:
        """A spreadsheet's row: the document, these cells, its notes and its manifest's columns."""
        row = {
            "path": self.path,
            "pages": " ".join(map(str, self.pages)),
            **cells,
            "notes": " ".join(self.notes),
        }
        return self._with_columns(row)

    def _with_columns(self, row: dict[str, Any]) -> dict[str, Any]:
        return row | {
            f"manifest {name}" if name in row else name: value for name, value in self.columns.items()
        }


@dataclass(frozen=True, kw_only=True)
class EvidenceResult(DocumentResult):
    method: str
    propositions: Propositions
    population: str | None
    """Whom the likelihood ratio refers to. None if the method has no calibration."""
    cautions: tuple[str, ...]

    def remarks(self) -> tuple[str, ...]:
        return tuple(f"{self.label}: {remark}" for remark in self._own_remarks())

    def _own_remarks(self) -> tuple[str, ...]:
        return (*self.notes, *(caution for caution in self.cautions if caution not in self.small_print()))

    def small_print(self) -> tuple[str, ...]:
        if self.population is None:
            return (f"Method: {self.method}.", *self.cautions)
        general = (caution for caution in self.cautions if caution in (wording.UNTESTED, wording.LEAD_ONLY))
        return (
            *([] if self.method == DEFAULT else [f"Method: {self.method}."]),
            "The likelihood ratio (LR) is how much better 1 explains the score than 2:",
            f"  1. {self.propositions.same}",
            f"  2. {self.propositions.different}",
            f"Reference population: {self.population}",
            *general,
        )


def evidence_fields(model: Model, cautions: Sequence[str]) -> dict[str, Any]:
    return {
        "method": model.label,
        "propositions": Propositions(),
        "population": model.calibration and model.calibration.population,
        "cautions": tuple(
            caution
            for caution in dict.fromkeys(cautions)
            if not any(caution in other != caution for other in cautions)
        ),
    }


def document_fields(document: DescribedDocument, notes: Sequence[str] = ()) -> dict[str, Any]:
    """The fields of a `DocumentResult`: how the document was read, with further `notes`."""
    odd = tuple(page.origin for page in odd_pages(document.pages))
    disagreeing = [
        f"{_place(document, origin).capitalize() if origin.path == document.path else page_label(origin)} "
        "disagrees with the rest of the document, so someone else may have written it."
        for origin in odd
    ]
    return {
        "path": document.path,
        "pages": tuple(page.origin.number for page in document.pages),
        "origins": tuple(page.origin for page in document.pages),
        "skipped": document.skipped,
        "odd_pages": odd,
        "columns": dict(document.columns),
        "notes": (*disagreeing, *reading_notes(document), *notes),
    }


def reading_notes(document: DescribedDocument) -> list[str]:
    alone = len(document.pages) + len(document.skipped) == 1
    causes = [
        f"{_place(document, Origin(page.path, page.page))} ({page.reason.split('. ')[0].rstrip('.')})"
        for page in document.skipped
    ]
    skipped = [f"Skipped {', '.join(causes)}."] if causes else []
    return skipped + [
        note if alone else f"On {_place(document, page.origin)}: {note}"
        for page in document.pages
        for note in (*page.reading.notes, *part_notes(page))
    ]


def known_page_notes(odd: Sequence[DescribedPage]) -> list[str]:
    return [
        f"The known page {page.label} disagrees with the writer's other pages. Check who wrote it."
        for page in odd
    ]


def _place(document: DescribedDocument, origin: Origin) -> str:
    return (
        f"page {origin.number}" if origin.path == document.path and not origin.region else page_label(origin)
    )


def ratio_text(log10_lr: float | None) -> str:
    """A likelihood ratio to two significant figures, as 1/N when it is under one."""
    if log10_lr is None:
        return ""
    rounded = f"{float(f'{10 ** abs(log10_lr):.2g}'):,g}"
    if rounded == "100" and abs(log10_lr) < wording.CONCLUSIVE:
        rounded = "99"
    return rounded if log10_lr >= 0 or rounded == "1" else f"1/{rounded}"
