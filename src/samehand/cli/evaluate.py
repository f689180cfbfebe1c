from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from samehand.cli import options as shared
from samehand.cli import report_options as reporting
from samehand.cli.output import each_failure_shown, exit_for, make_runner, show


def evaluate(
    sources: Annotated[
        list[str] | None, Argument(metavar="SOURCE", help="Labelled writing, for leave-one-out.")
    ] = None,
    known: Annotated[list[str] | None, Option(metavar="SOURCE", help="The writers to choose among.")] = None,
    questioned: Annotated[list[str] | None, Option(metavar="SOURCE", help="The documents to test.")] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", callback=shared.writable, help="Write every pair to a CSV file.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", file_okay=False, help="Write det.png and tippett.png there.")
    ] = None,
    writer_from_name: shared.WriterFromName = False,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    method: shared.MethodName = None,
    model: shared.ModelFile = None,
    option: shared.MethodOptions = None,
    as_json: shared.AsJson = False,
    report: reporting.ReportFile = None,
    case: reporting.CaseNumber = None,
    exhibit: reporting.ExhibitLabels = None,
    examiner: reporting.Examiner = None,
    date: reporting.CaseDate = None,
    remarks: reporting.Remarks = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Measure accuracy on a labelled collection.

    Gives top-1, 2 and 5, mAP, EER and Cllr, with intervals by writer. A page is never scored against
    itself or a duplicate. A gallery is a SOURCE too.
    """
    from samehand.api.evaluate import evaluate

    given = [*(sources or ()), *(known or ()), *(questioned or ())]
    wanted = reporting.ReportRequest(report, given, case, exhibit, examiner, date, remarks)
    with each_failure_shown(as_json):
        result = evaluate(
            sources or None,
            known=known or None,
            questioned=questioned or None,
            writer_from_name=writer_from_name,
            per_page=per_page,
            region=region,
            runner=make_runner(workers, scheduler),
            **shared.method_choice(method, model, option),
        )
    if scores:
        result.save_scores(scores)
    if plots:
        result.save_plots(plots)
    counts = show([*result.failures, result], as_json=as_json)
    wanted.write(result, model=model)
    exit_for(*counts)
