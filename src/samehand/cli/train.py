from pathlib import Path
from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli.output import each_failure_shown, emit, make_runner, say


def train(
    sources: shared.Sources,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    method: shared.MethodName = None,
    option: shared.MethodOptions = None,
    population: Annotated[
        str | None, Option(metavar="TEXT", help="Who the writers are. Every result will name it.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the held-out writers and the fit.")] = 0,
    writer_from_name: shared.WriterFromName = False,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    as_json: shared.AsJson = False,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Fit a model to your own labelled collection.

    Use it with --model. With no --method it adapts the default model, and reports the gain on held-out
    writers. A gallery is a SOURCE too.
    """
    from samehand.api.train import train

    with each_failure_shown(as_json):
        result = train(
            sources,
            output,
            method=method,
            options=shared.parse_options(option),
            population=population,
            seed=seed,
            writer_from_name=writer_from_name,
            per_page=per_page,
            region=region,
            runner=make_runner(workers, scheduler),
        )
    say(f"Wrote {output}.")
    emit([*result.failures, result], as_json=as_json)
