"""Tables and the progress bar. Rich is loaded only when there is a terminal to draw on."""

from __future__ import annotations

import logging
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from samehand.api.results import Result, Rows, cell, sections, small_print_of
from samehand.cli.output import printable, say

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 0.5
"""Work that is done sooner gets no progress bar."""
_COLOURS = {"same": "green", "different": "red", "duplicate": "yellow", "not-comparable": "yellow"}
_PATH_COLUMNS = ("questioned", "document", "nearest document")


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
            self._progress = _start_progress(label, done, total)
        if self._progress is not None:
            self._progress.update(self._progress.task_ids[0], completed=done, total=total)

    def stop(self) -> None:
        if self._progress is not None:
            self._progress.stop()
        self._progress, self._label = None, ""


bar = Bar()


def _start_progress(label: str, done: int, total: int) -> Progress:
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
    progress.add_task(label, completed=done, total=total)
    progress.start()
    return progress


def print_results(results: Sequence[Result], footer: Sequence[str] = ()) -> None:
    """Tables with what is to be said of their rows, then what holds for all."""
    for number, (heading, rows, remarks) in enumerate(sections(results)):
        if heading:
            print("\n" * bool(number) + _bold(printable(heading)))
        if rows:
            _print_table(rows)
        _print_paragraph(remarks, apart=not heading)
    _print_paragraph(footer)
    _print_paragraph(small_print_of(results))


def _bold(text: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\x1b[1m{text}\x1b[0m"


def _screen_width() -> int:
    """Lines for a pipe or a file are never wrapped."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _print_paragraph(lines: Sequence[str], *, apart: bool = True) -> None:
    if lines and apart:
        print()
    for line in lines:
        wrapped = textwrap.fill(
            printable(line), _screen_width(), subsequent_indent="  ", break_on_hyphens=False
        )
        print(wrapped)


def _print_table(rows: Rows) -> None:
    columns = {
        printable(name): [printable(cell(row[name])).replace("\n", "; ") for row in rows] for name in rows[0]
    }
    numeric = [name == "LR" or any(isinstance(row[name], int | float) for row in rows) for name in rows[0]]
    widths = [max(map(len, [name, *cells])) for name, cells in columns.items()]
    if sys.stdout.isatty():
        too_wide = sum(widths) + 2 * len(widths) > _screen_width()
        _print_rich(
            {
                name: _without_shared_folder(cells) if too_wide and name in _PATH_COLUMNS else cells
                for name, cells in columns.items()
            },
            numeric,
        )
        return
    for line in (columns, *zip(*columns.values(), strict=True)):
        padded = (
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(line, widths, numeric, strict=True)
        )
        print("  ".join(padded).rstrip())


def _without_shared_folder(paths: list[str]) -> list[str]:
    folder = paths[0].rpartition(os.sep)[0]
    while folder and not all(path.startswith(folder + os.sep) for path in paths):
        folder = folder.rpartition(os.sep)[0]
    return [f"...{path.removeprefix(folder)}" for path in paths] if len(folder) > 3 else paths


def _print_rich(columns: dict[str, list[str]], numeric: Sequence[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def styled(column: str, text: str) -> Text:  # As Text, a name is never read as markup.
        return Text(text, style=_COLOURS.get(text.split(",")[0], "") if column == "conclusion" else "")

    table = Table(
        box=box.SIMPLE_HEAD, header_style="", show_edge=False, pad_edge=False, collapse_padding=True
    )
    for name, right in zip(columns, numeric, strict=True):
        table.add_column(Text(name), justify="right" if right else "left", overflow="fold", no_wrap=right)
    for line in zip(*columns.values(), strict=True):
        table.add_row(*map(styled, columns, line))
    Console().print(table)
