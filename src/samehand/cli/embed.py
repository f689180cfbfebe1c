from pathlib import Path
from typing import Annotated

from typer import Option

from samehand.cli import options as shared
from samehand.cli.output import each_failure_shown, emit, make_runner, say


def embed(
    sources: shared.Sources,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE.npz", callback=shared.writable, help="The file to write."),
    ],
    writer: shared.Writer = None,
    writer_from_name: shared.WriterFromName = False,
    per_page: shared.PerPage = False,
    region: shared.RegionText = None,
    method: shared.MethodName = None,
    model: shared.ModelFile = None,
    option: shared.MethodOptions = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Write a vector for each document, for your own tools.

    The file has the arrays vectors, paths, pages, writers and method. A gallery is a SOURCE too.
    """
    from samehand.api.embed import embed

    with each_failure_shown(as_json, csv):
        embeddings = embed(
            sources,
            writer=writer,
            writer_from_name=writer_from_name,
            per_page=per_page,
            region=region,
            runner=make_runner(workers, scheduler),
            **shared.method_choice(method, model, option),
        )
    embeddings.save(output)
    say(f"Wrote {output}.")
    emit(embeddings, as_json=as_json, csv=csv)
