from typing import Annotated

from typer import Argument

from samehand.cli import options as shared
from samehand.cli.output import each_failure_shown, emit, make_runner


def compare(
    questioned: Annotated[
        str, Argument(metavar="QUESTIONED", help="One document: a file, or a folder of its pages.")
    ],
    known: Annotated[list[str], Argument(metavar="KNOWN...", help="Writing of one person.")],
    region: shared.RegionText = None,
    method: shared.MethodName = None,
    model: shared.ModelFile = None,
    option: shared.MethodOptions = None,
    as_json: shared.AsJson = False,
    csv: shared.CsvFile = None,
    workers: shared.Workers = None,
) -> None:
    """Same hand? One document against one person's writing.

    --region applies to the questioned document. For parts of known pages, use a manifest.
    """
    from samehand.api.compare import compare

    with each_failure_shown(as_json, csv):
        choice = shared.method_choice(method, model, option)
        result = compare(questioned, known, region=region, runner=make_runner(workers), **choice)
    emit([result, *result.failures], as_json=as_json, csv=csv)
