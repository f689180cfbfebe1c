from pathlib import Path
from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli import report_options as reporting
from samehand.cli.output import each_failure_shown, exit_for, make_runner, say, show


def cluster(
    sources: shared.Sources,
    manifest: Annotated[
        Path | None,
        Option(metavar="FILE", callback=shared.writable, help="Write the groups as a manifest for `enroll`."),
    ] = None,
    per_page: shared.PerPage = False,
    split_every: shared.SplitEvery = None,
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
    scheduler: shared.Scheduler = None,
) -> None:
    """Group documents by hand.

    It finds the number of hands itself, and leaves a document alone if it is like no other. Labels are
    ignored. A gallery is a SOURCE too.
    """
    from samehand.api.cluster import cluster

    wanted = reporting.ReportRequest(report, sources, case, exhibit, examiner, date, remarks)
    runner = make_runner(workers, scheduler)
    with each_failure_shown(as_json, csv):
        grouping = cluster(
            sources,
            per_page=per_page,
            split_every=split_every,
            region=region,
            runner=runner,
            **shared.method_choice(method, model, option),
        )
    counts = show(grouping, as_json=as_json, csv=csv, footer=[grouping.summary])
    if manifest:
        grouping.save_manifest(manifest)
        say(f"Wrote {manifest}.")
    wanted.write(grouping, model=model, runner=runner)
    exit_for(*counts)
