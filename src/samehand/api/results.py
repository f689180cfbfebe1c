"""What every result shares: it is frozen, turns into a dict, and shows itself in a notebook."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from html import escape
from math import isfinite
from typing import Any, Generic, TypeVar

from samehand.errors import SamehandError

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

    def screen_rows(self) -> list[dict[str, Any]]:
        return []

    def remarks(self) -> tuple[str, ...]:
        return (f"{self.path}: {self.error}",)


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


def _as_html(results: Iterable[Result]) -> str:
    results = list(results)
    rows = [row for result in results for row in result.screen_rows()]
    columns = columns_of(rows)
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(cell(row.get(column)))}</td>" for column in columns) + "</tr>"
        for row in rows
    )
    remarks = [remark for result in results for remark in result.remarks()]
    small_print = dict.fromkeys(line for result in results for line in result.small_print())
    # These classes keep Jupyter from typesetting a name with dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><table><tr>{head}</tr>{body}</table>'
        + "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
        + "".join(f"<p><small>{escape(line)}</small></p>" for line in small_print)
        + "</div>"
    )
