"""`--report` and the facts of a case, which five commands share."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from samehand.cli.options import writable
from samehand.cli.output import say
from samehand.errors import SamehandError

if TYPE_CHECKING:
    from samehand.api.results import Result
    from samehand.report.case import Case

ReportFile = Annotated[
    Path | None,
    Option("--report", metavar="FILE.html", callback=writable, help="Also write a report to read or print."),
]
CaseNumber = Annotated[str | None, Option("--case", metavar="NUMBER", help="For the report: the case.")]
ExhibitLabels = Annotated[
    list[str] | None,
    Option("--exhibit", metavar="LABEL", help="For the report: each SOURCE's label, in order; repeat it."),
]
Examiner = Annotated[str | None, Option("--examiner", metavar="NAME", help="For the report: who examined.")]
CaseDate = Annotated[str | None, Option("--date", metavar="DATE", help="For the report: the date to show.")]
Remarks = Annotated[str | None, Option("--remarks", metavar="TEXT", help="For the report: your remarks.")]


class ReportRequest:
    """What the options ask for. It is checked before the long work, and written after it."""

    def __init__(
        self,
        path: Path | None,
        sources: list[str],
        number: str | None,
        labels: list[str] | None,
        examiner: str | None,
        date: str | None,
        remarks: str | None,
    ) -> None:
        if path is None and any((number, labels, examiner, date, remarks)):
            raise SamehandError("The facts of a case go into a report. Add --report FILE.html.")
        if labels and len(labels) != len(sources):
            raise SamehandError(
                f"There are {len(sources)} sources, and {len(labels)} of --exhibit. Give one for each."
            )
        self.path, self.sources = path, sources
        self._kept: list[Result] = []
        self._facts = number, tuple(zip(labels or (), sources, strict=False)), examiner, date, remarks

    @property
    def case(self) -> Case:
        from samehand.report.case import Case

        return Case(*self._facts)

    def keeping(self, results: Iterable[Result]) -> Iterator[Result]:
        """Pass results on as they come. They are held in memory only if a report needs them."""
        for result in results:
            if self.path:
                self._kept.append(result)
            yield result

    def write_kept(self, **where: Any) -> None:
        from samehand.api.results import Results

        if (results := Results(self._kept)).done:
            self.write(results, **where)

    def write(self, result: Any, **where: Any) -> None:
        if self.path is None:
            return
        from samehand.report.reports import write_report

        command = shlex.join(["samehand", *sys.argv[1:]])
        write_report(result, self.path, sources=self.sources, case=self.case, command=command, **where)
        say(f"Wrote {self.path}.")
