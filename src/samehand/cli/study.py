from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from samehand.cli.options import AsJson, Scheduler, Workers, parse_options
from samehand.cli.output import emit, make_runner


def study(
    name: Annotated[str, Argument(metavar="NAME", help="cross-script, variability, speed or styles.")],
    source: Annotated[str, Argument(metavar="SOURCE", help="A manifest of labelled pages.")],
    out: Annotated[Path, Option("--out", metavar="DIR", help="The folder for the tables and figures.")],
    reference: Annotated[
        str | None,
        Option("--reference", metavar="SOURCE", help="A second collection, for variability and styles."),
    ] = None,
    methods: Annotated[
        list[str] | None, Option("--method", metavar="NAME", help="A method to study; may be repeated.")
    ] = None,
    options: Annotated[
        list[str] | None,
        Option("--option", metavar="KEY=VALUE", help="A setting of the study; may be repeated."),
    ] = None,
    seed: Annotated[int, Option("--seed", metavar="N", min=0, help="The seed of every random choice.")] = 0,
    as_json: AsJson = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Run one of the papers' experiments on your own collection.

    If it is stopped, the same command goes on where it was.
    """
    from samehand.api.study import study as run

    done = run(
        name,
        source,
        out=out,
        reference=reference,
        methods=methods or (),
        options=parse_options(options),
        seed=seed,
        runner=make_runner(workers, scheduler),
    )
    emit([*done.failures, done], as_json=as_json)
