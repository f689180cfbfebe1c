from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from samehand.cli import options as shared
from samehand.cli.output import exit_for, make_runner, say, show

if TYPE_CHECKING:
    from samehand.api.results import Result


def enroll(
    gallery: shared.GalleryFile,
    sources: shared.Sources,
    writer: shared.Writer = None,
    writer_from_name: shared.WriterFromName = False,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    split_every: shared.SplitEvery = None,
    roster: shared.RosterFile = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Add writing to a gallery, labelled or not. Creates the gallery if needed.

    The writer comes from a manifest, from --writer, or from the first folder level below SOURCE.
    After a stop, the same command goes on where it left off.
    """
    from samehand.api.describing import documents_in
    from samehand.api.enroll import Enrolment, WriterEnrolled, enroll_at

    runner = make_runner(workers, scheduler)
    documents = documents_in(
        sources,
        runner,
        writer=writer,
        writer_from_name=writer_from_name,
        per_page=per_page,
        region=region,
        split_every=split_every,
        roster=roster,
    )
    statuses: Counter[str] = Counter()
    by_writer: dict[str | None, Counter[str]] = {}

    def counted() -> Iterator["Result"]:
        for result in enroll_at(Path(gallery), documents, runner):
            if isinstance(result, Enrolment):
                statuses[result.status] += 1
                counts = by_writer.setdefault(result.writer, Counter())
                counts.update({result.status: 1, "pages": len(result.pages) * (result.status == "enrolled")})
                for remark in () if as_json else result.remarks():
                    say(remark)
            yield result

    # A row for each document would scroll the writers out of sight, and be kept in memory to the end.
    done, failed = show(counted(), as_json=as_json, csv=csv, table=False)
    if not as_json:
        show(
            WriterEnrolled(
                name, counts["enrolled"], counts["pages"], counts["already-enrolled"] + counts["duplicate"]
            )
            for name, counts in by_writer.items()
        )
    summary = [f"{count} {status.replace('-', ' ')}" for status, count in statuses.items()]
    say(f"Documents: {', '.join(summary + [f'{failed} failed'] * bool(failed))}.")
    exit_for(done, failed)
