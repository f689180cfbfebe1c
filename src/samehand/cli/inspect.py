from pathlib import Path
from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli.output import exit_for, make_runner, say, show


def inspect(
    sources: shared.Sources,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Draw each page into this folder.")
    ] = None,
    dpi: Annotated[
        float | None,
        Option("--dpi", metavar="N", help="The scan's resolution, to give lengths in millimetres."),
    ] = None,
    region: shared.RegionText = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Show what was read as handwriting, and its measurements.

    With --out, each page is drawn four times: what was kept and removed; lines, words and baselines;
    characters; and keypoints and loops.
    """
    from samehand.api.inspect import each_inspection

    runner = make_runner(workers, scheduler)
    pages = each_inspection(sources, out=out, draw=out is not None, dpi=dpi, runner=runner, region=region)
    done, failed = show(pages, as_json=as_json, csv=csv)
    if done and out is None and not as_json:
        say("Add --out DIR to see all this drawn on the page.")
    exit_for(done, failed)
