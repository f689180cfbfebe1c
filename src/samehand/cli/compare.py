from typing import Annotated

from typer import Argument

from samehand.cli import options as shared
from samehand.cli import report_options as reporting
from samehand.cli.output import each_failure_shown, exit_for, make_runner, show


def compare(
    questioned: Annotated[
        str, Argument(metavar="QUESTIONED", help="One document: a file, or a folder of its pages.")
    ],
    known: Annotated[list[str], Argument(metavar="KNOWN", help="Writing of one person.")],
    region: shared.RegionText = None,
    method: shared.MethodName = None,
    model: shared.ModelFile = None,
    option: shared.MethodOptions = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    report: reporting.ReportFile = None,
    case: reporting.CaseNumber = None,
    exhibit: reporting.ExhibitLabels = None,
    examiner: reporting.Examiner = None,
    date: reporting.CaseDate = None,
    remarks: reporting.Remarks = None,
    workers: shared.Workers = None,
) -> None:
    """Same hand? One document against one person's writing.

    --region applies to the questioned document. For parts of known pages, use a manifest.
    """
    from samehand.api.compare import compare

    wanted = reporting.ReportRequest(report, [questioned, *known], case, exhibit, examiner, date, remarks)
    runner = make_runner(workers)
    with each_failure_shown(as_json, csv):
        choice = shared.method_choice(method, model, option)
        result = compare(questioned, known, region=region, runner=runner, **choice)
    counts = show([result, *result.failures], as_json=as_json, csv=csv)
    wanted.write(result, model=model, runner=runner)
    exit_for(*counts)
