from collections.abc import Sequence

from samehand.cli import options as shared
from samehand.cli import report_options as reporting
from samehand.cli.output import each_failure_shown, exit_for, make_runner, show


def verify(
    gallery: shared.GalleryFile,
    sources: shared.Sources,
    writer: shared.Writer = None,
    writer_from_name: shared.WriterFromName = False,
    split_every: shared.SplitEvery = None,
    roster: shared.RosterFile = None,
    per_page: shared.PerPage = False,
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
    """Test each document against the writer it claims.

    The doubtful ones come first. The claim comes from a manifest, --writer, --writer-from-name, a roster,
    or the first folder level below SOURCE.
    """
    from samehand.api.gallery import Gallery

    wanted = reporting.ReportRequest(report, sources, case, exhibit, examiner, date, remarks)
    runner = make_runner(workers, scheduler)
    with Gallery(gallery, create=False, runner=runner) as known, each_failure_shown(as_json, csv):
        results = known.verify(
            sources,
            writer=writer,
            writer_from_name=writer_from_name,
            split_every=split_every,
            roster=roster,
            per_page=per_page,
            region=region,
            **shared.method_choice(method, model, option),
        )
    # With one claim, or one claimed writer, there is no class to be missing from.
    is_class = writer is None and len(results) > 1
    missing = _listed("No known writing", results.without_known_writing)
    missing += _listed("No script", results.without_script if is_class else ())
    counts = show(results, as_json=as_json, csv=csv, footer=missing)
    with Gallery(gallery, create=False, runner=runner) as known:
        wanted.write(results, gallery=known, model=model)
    exit_for(*counts)


def _listed(heading: str, writers: Sequence[str]) -> list[str]:
    return [f"{heading} ({len(writers)}): {', '.join(writers)}"] if writers else []
