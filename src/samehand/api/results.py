"""What every result shares: it is frozen, turns into a dict, and shows itself in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from html import escape
from math import isfinite
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from samehand.errors import SamehandError

if TYPE_CHECKING:
    from samehand.gallery.records import DescribedDocument
    from samehand.pages.document import Document

UNLISTED = {"listed": False}
"""Field metadata for what is too bulky for `to_dict`."""


def plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    if is_dataclass(value):
        listed = [field.name for field in fields(value) if field.metadata.get("listed", True)]
        return {name: plain(getattr(value, name)) for name in listed}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return None if isinstance(value, float) and not isfinite(value) else value


def cell(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1 else f"{value:.2f}"
    if isinstance(value, list | tuple):
        return "; ".join(map(cell, value))
    return "" if value is None else str(value)


def columns_of(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


class Result:
    """The base of frozen dataclasses that the verbs return."""

    def to_dict(self) -> dict[str, Any]:
        listed: dict[str, Any] = plain(self)
        return listed

    def row(self) -> dict[str, Any]:
        """This result as one row of a spreadsheet."""
        return self.to_dict()

    def screen_rows(self) -> list[dict[str, Any]]:
        """The rows that it takes in a table on a screen, where width is short."""
        return [self.row()]

    def heading(self) -> str | None:
        """A line above its rows, if they make a table of their own."""
        return None

    def remarks(self) -> tuple[str, ...]:
        """What a reader should know about this result, shown below the table."""
        return ()

    def small_print(self) -> tuple[str, ...]:
        """What holds for every result of this kind, shown once."""
        return ()

    def _repr_html_(self) -> str:
        return _as_html([self])


@dataclass(frozen=True)
class Failure(Result):
    """A document that could not be used."""

    path: str
    error: str
    """The cause, and what to do."""
    pages: tuple[int, ...] = ()
    """Which pages of the file, where that is known: many documents may share one path."""
    writer: str | None = None

    @classmethod
    def of(cls, document: "Document | DescribedDocument", error: str) -> "Failure":
        if hasattr(document, "parts"):
            pages = [part.number for part in document.parts if part.number]
        else:
            pages = [page.origin.number for page in document.pages]
        return cls(document.path, error, tuple(pages), document.writer)

    def row(self) -> dict[str, Any]:
        return self.to_dict() | {"pages": " ".join(map(str, self.pages))}

    def screen_rows(self) -> list[dict[str, Any]]:
        return []

    def remarks(self) -> tuple[str, ...]:
        if set(self.pages) <= {1}:
            return (f"{self.path}: {self.error}",)
        first, last = min(self.pages), max(self.pages)
        pages = f"page {first}" if first == last else f"pages {first}-{last}"
        return (f"{self.path} ({pages}{f', writer {self.writer}' if self.writer else ''}): {self.error}",)


Done = TypeVar("Done", bound=Result)


class Results(tuple[Done | Failure, ...], Generic[Done]):
    """A result or a `Failure` for each document."""

    @property
    def done(self) -> tuple[Done, ...]:
        return tuple(result for result in self if not isinstance(result, Failure))

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(result for result in self if isinstance(result, Failure))

    def to_dicts(self) -> list[dict[str, Any]]:
        return [result.to_dict() for result in self]

    def _repr_html_(self) -> str:
        return _as_html(self)


def collect(outcomes: Iterable[Done | Failure]) -> Results[Done]:
    """A batch's results. With nothing usable in it, that is an error."""
    results: Results[Done] = Results(outcomes)
    if results and not results.done:
        raise nothing_usable(results.failures)
    return results


class NothingUsableError(SamehandError):
    """Every document failed."""

    failures: tuple[Failure, ...] = ()


def nothing_usable(failures: Iterable[Failure]) -> NothingUsableError:
    first, *others = failures
    error = NothingUsableError(first.remarks()[0] + (f" ({len(others)} more failed.)" if others else ""))
    error.failures = (first, *others)
    return error


Rows: TypeAlias = list[dict[str, Any]]


def sections(results: Iterable[Result]) -> list[tuple[str | None, Rows, list[str]]]:
    """Each table's heading, its rows without the columns that are empty, and the remarks that go under it."""
    groups: list[list[Result]] = []
    for result in results:
        if not groups or result.heading() or groups[-1][0].heading():
            groups.append([])
        groups[-1].append(result)
    tables = []
    for group in groups:
        rows = [row for result in group for row in result.screen_rows()]
        filled = [column for column in columns_of(rows) if any(cell(row.get(column)) for row in rows)]
        remarks = list(dict.fromkeys(remark for result in group for remark in result.remarks()))
        tables.append(
            (group[0].heading(), [{name: row.get(name) for name in filled} for row in rows], remarks)
        )
    return tables


def small_print_of(results: Iterable[Result]) -> list[str]:
    return list(dict.fromkeys(line for result in results for line in result.small_print()))


def _as_html(results: Sequence[Result]) -> str:
    def tagged(tag: str, texts: Iterable[str]) -> str:
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    parts = []
    for heading, rows, remarks in sections(results):
        lines = [tagged("th", columns_of(rows)), *(tagged("td", map(cell, row.values())) for row in rows)]
        table = "".join(f"<tr>{line}</tr>" for line in lines)
        parts += [tagged("h4", filter(None, [heading])), f"<table>{table}</table>", tagged("p", remarks)]
    parts.append(f'<div style="font-size: smaller">{tagged("p", small_print_of(results))}</div>')
    # These classes keep Jupyter from typesetting a name with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
