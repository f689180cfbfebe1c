"""Tables and the progress bar. Rich is loaded only when there is a terminal to draw on."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from samehand.api.results import Result, cell, columns_of
from samehand.cli.output import printable, say

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 0.5
"""Work that is done sooner gets no progress bar."""
_COLOURS = {
    "same": "green",
    "match": "green",
    "different": "red",
    "duplicate": "yellow",
    "not-comparable": "yellow",
}
_VERDICT_COLUMNS = ("conclusion", "decision", "status")
_NUMBER_COLUMNS = ("LR",)


class Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class Bar:
    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._label = ""
        self._began = 0.0

    def update(self, label: str, done: int, total: int) -> None:
        if label != self._label or done >= total:
            self.stop()
            self._label, self._began = label, time.monotonic()
        if self._progress is None and done < total and time.monotonic() - self._began > QUIET_SECONDS:
            self._progress = _start_progress(label)
        if self._progress is not None:
            self._progress.update(self._progress.task_ids[0], completed=done, total=total)

    def stop(self) -> None:
        if self._progress is not None:
            self._progress.stop()
        self._progress, self._label = None, ""


bar = Bar()


def _start_progress(label: str) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=600,
        redirect_stdout=sys.stdout.isatty(),
    )
    progress.add_task(label)
    progress.start()
    return progress


def print_results(results: Sequence[Result], footer: Sequence[str] = ()) -> None:
    """A table, then what is to be said of single results, then what holds for all."""
    rows = [row for result in results for row in result.screen_rows()]
    if rows:
        (_print_rich if sys.stdout.isatty() else _print_plain)(rows)
    remarks = dict.fromkeys(remark for result in results for remark in result.remarks())
    small_print = dict.fromkeys(line for result in results for line in result.small_print())
    for paragraph in (footer, remarks, small_print):
        if paragraph:
            print(printable("\n" + "\n".join(paragraph)))


def _is_numeric(rows: Sequence[dict[str, Any]], column: str) -> bool:
    return column in _NUMBER_COLUMNS or any(isinstance(row.get(column), int | float) for row in rows)


def _print_plain(rows: Sequence[dict[str, Any]]) -> None:
    """One line a row, never wrapped, for pipes and files."""
    columns = columns_of(rows)
    lines = [
        columns,
        *([printable(cell(row.get(name))).replace("\n", "; ") for name in columns] for row in rows),
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    aligners = [str.rjust if _is_numeric(rows, column) else str.ljust for column in columns]
    for line in lines:
        print("  ".join(map(lambda align, text, width: align(text, width), aligners, line, widths)).rstrip())


def _print_rich(rows: Sequence[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def styled(column: str, value: Any) -> Text:  # As Text, a name is never read as markup.
        text = printable(cell(value))
        verdict = text.split(":")[0].split(",")[0] if column in _VERDICT_COLUMNS else ""
        return Text(text, style=_COLOURS.get(verdict, ""))

    columns = columns_of(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        numeric = _is_numeric(rows, column)
        table.add_column(
            Text(printable(column)), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
        )
    for row in rows:
        table.add_row(*(styled(column, row.get(column)) for column in columns))
    Console().print(table)
