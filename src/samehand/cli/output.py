"""Results to stdout and to CSV files; progress and messages to stderr."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from samehand.api.results import Result
    from samehand.api.runner import Runner

may_fork = False
"""Set by `main` when the process is the command's own."""

# Control characters in a name could move the cursor or rewrite a result; surrogates cannot be printed.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    """A message for the person at the terminal, apart from the results."""
    print(printable(text), file=sys.stderr, flush=True)


def make_runner(workers: int | None = None, scheduler: str | None = None) -> Runner:
    import logging

    from samehand.api.runner import Runner
    from samehand.cli.terminal import Messages, bar

    logging.getLogger("samehand").handlers = [Messages()]
    return Runner(workers, scheduler, bar.update if sys.stderr.isatty() else None, fork=may_fork)


def emit(results: Iterable[Result], *, as_json: bool = False, csv: Path | None = None) -> None:
    """Show results, as JSON lines the moment they come or as a table at the end, and set the exit status."""
    exit_for(*show(results, as_json=as_json, csv=csv))


def show(
    results: Iterable[Result],
    *,
    as_json: bool = False,
    csv: Path | None = None,
    table: bool = True,
    footer: Sequence[str] = (),
) -> tuple[int, int]:
    """Show results, and count those that were done and those that failed."""
    from samehand.api.results import Failure
    from samehand.api.saving import write_csv
    from samehand.cli.terminal import bar, print_results

    kept: list[Result] = []
    rows = []
    done = failed = 0
    try:
        for result in results:
            if isinstance(result, Failure):
                failed += 1
                say(result.remarks()[0])
            else:
                done += 1
            if as_json:
                print(json.dumps(result.to_dict()), flush=True)
            elif table and not isinstance(result, Failure):
                kept.append(result)
            if csv:
                rows.append(result.row())
    finally:
        bar.stop()
        # After Ctrl-C or a full disk, what was already answered is still shown.
        if kept:
            print_results(kept, footer)
        elif footer:
            say("\n".join(footer))
    if csv:
        write_csv(csv, rows)
    return done, failed


@contextmanager
def each_failure_shown(as_json: bool, csv: Path | None = None) -> Iterator[None]:
    """When the API gives up because nothing was usable, each document still gets its line."""
    from samehand.api.results import NothingUsableError

    try:
        yield
    except NothingUsableError as error:
        emit(error.failures, as_json=as_json, csv=csv)


def exit_for(done: int, failed: int) -> None:
    if failed:
        raise typer.Exit(1 if done else 2)
