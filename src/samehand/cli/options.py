"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samehand.errors import SamehandError


def writable(path: Path | None) -> Path | None:
    if path is not None:
        from samehand.api.saving import check_writable

        check_writable(path)
    return path


Sources = Annotated[list[str], Argument(metavar="SOURCE", help="Images, PDFs, folders or CSV manifests.")]
GalleryFile = Annotated[str, Argument(metavar="GALLERY", help="The gallery's file.")]

AsJson = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
CsvFile = Annotated[
    Path | None,
    Option("--csv", metavar="FILE", callback=writable, help="Also write the table to a CSV file."),
]

MethodName = Annotated[
    str | None, Option("--method", metavar="NAME", help="One of `samehand methods`, instead of the default.")
]
ModelFile = Annotated[
    Path | None, Option("--model", metavar="FILE", help="A model that `samehand train` made.")
]
MethodOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="A setting of the method; may be repeated."),
]

Workers = Annotated[
    int | None, Option("--workers", metavar="N", min=1, help="Processes to use; one a core by default.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
]

Writer = Annotated[str | None, Option("--writer", metavar="NAME", help="The writer of every document.")]
WriterFromName = Annotated[
    bool, Option("--writer-from-name", help="Take each file's name as its writer, as in 12345.pdf.")
]
PerPage = Annotated[bool, Option("--per-page", help="Treat each page as a document of its own.")]
RegionText = Annotated[
    str | None,
    Option("--region", metavar='"L T R B"', help="Use only this part of each page: left top right bottom."),
]
SplitEvery = Annotated[
    int | None, Option("--split-every", metavar="N", min=1, help="Cut a long file into scripts of N pages.")
]
RosterFile = Annotated[
    Path | None, Option("--roster", metavar="FILE", help="The students, one a row, in the scripts' order.")
]


def parse_options(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise SamehandError(f"--option takes KEY=VALUE, such as distance=chi-square, not {pair}.")
        options[key.strip()] = value.strip()
    return options


def method_choice(method: str | None, model: Path | None, options: list[str] | None) -> dict[str, Any]:
    """The three ways to choose a method, as the API's keyword arguments."""
    return {"method": method, "model": model, "options": parse_options(options)}
