"""The command line. Each verb is the function of that name in the module of that name."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

import samehand
from samehand.cli import output
from samehand.cli.parsing import parsed_aside, run_alone
from samehand.errors import SamehandError

VERBS = (
    "compare",
    "enroll",
    "identify",
    "verify",
    "cluster",
    "inspect",
    "gallery",
    "embed",
    "evaluate",
    "train",
    "methods",
    "study",
    "serve",
    "example",
)
_READING_VERBS = ("compare", "enroll", "identify", "verify", "cluster", "inspect", "embed", "evaluate")
_OUTPUT_OPTIONS = ("--csv", "--scores", "--report", "--manifest", "--output", "-o")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"samehand {samehand.__version__}")
        raise typer.Exit


def _samehand(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tell who wrote a handwritten page, with honest evidence.

    To try it on synthetic writing: samehand example demo
    """


def _command(verb: str) -> Any:
    return getattr(import_module(f"samehand.cli.{verb}"), verb)


def build_app(verbs: Sequence[str] = VERBS) -> typer.Typer:
    # Rich's help pages take several times as long to load as everything else here.
    app = typer.Typer(
        callback=_samehand,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for verb in verbs:
        command = _command(verb)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=verb)
        else:
            app.command(verb)(command)
    return app


def _take_over_process() -> None:
    """Settings that are ours to make only when the command has the process to itself."""
    # Workers are forked from here, and use every core between them. Fitting asks for more threads itself.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    output.may_fork = True
    # Collecting garbage while modules load, and again as they unload, is a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _take_over_process()
        arguments = sys.argv[1:]
    try:
        _check_no_input_is_replaced(arguments)
        if output.may_fork and sys.platform == "linux":
            _run_if_well_formed(arguments)
        build_app([verb for verb in VERBS if verb in arguments[:1]] or VERBS)(list(arguments), "samehand")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("SAMEHAND_DEBUG"):
            raise
        output.say(_explain(error))
        sys.exit(2)


def _run_if_well_formed(arguments: Sequence[str]) -> None:
    """The quick way to start a verb that reads pages. It returns only if it has not run."""
    verb, *rest = arguments or [""]
    if verb in _READING_VERBS and rest and not {"-h", "--help"} & set(rest):
        command = _command(verb)
        if values := parsed_aside(command, rest, meanwhile="samehand.api.describing"):
            run_alone(lambda: command(**values))


def _check_no_input_is_replaced(arguments: Sequence[str]) -> None:
    words = [word for argument in arguments[1:] for word in argument.split("=", argument.startswith("--"))]
    places = [os.path.realpath(word) for word in words]
    for option, written, place in zip(words, words[1:], places[1:], strict=False):
        if option in _OUTPUT_OPTIONS and places.count(place) > 1 and Path(place).is_file():
            raise SamehandError(
                f"{option} would replace {written}, which this command also uses. Name another file."
            )


def _explain(error: Exception) -> str:
    if isinstance(error, SamehandError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer --workers, or fewer documents at once."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'The output'}: {error.strerror}. Check the path and the space left."
    return (
        f"samehand met a fault of its own ({type(error).__name__}: {error}). "
        "Run it again with SAMEHAND_DEBUG=1 and report what it prints."
    )
