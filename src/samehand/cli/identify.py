from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli import report_options as reporting
from samehand.cli.output import exit_for, make_runner, show


def identify(
    gallery: shared.GalleryFile,
    sources: shared.Sources,
    top: Annotated[int, Option(metavar="N", min=0, help="Candidates to show; 0 means all.")] = 5,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    split_every: shared.SplitEvery = None,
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
    """Rank the gallery's writers for each document.

    The decision is match, undecided or nobody, and allows for the number of writers searched.
    """
    from samehand.api.gallery import Gallery
    from samehand.api.model import choose_model

    wanted = reporting.ReportRequest(report, sources, case, exhibit, examiner, date, remarks)
    chosen = choose_model(**shared.method_choice(method, model, option))
    with Gallery(gallery, create=False, runner=make_runner(workers, scheduler)) as known:
        results = known.identify_each(
            sources, top=top, model=chosen, per_page=per_page, region=region, split_every=split_every
        )
        counts = show(wanted.keeping(results), as_json=as_json, csv=csv)
        wanted.write_kept(gallery=known, model=model)
    exit_for(*counts)
