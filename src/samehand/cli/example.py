import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from samehand.cli.output import say


def example(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Write a folder of synthetic handwriting to try the commands on."""
    from samehand.synthetic.example import write_example

    written = write_example(folder)
    gallery = folder / "example.gallery"
    commands = [
        ("enroll", gallery, written.known),
        ("identify", gallery, written.questioned),
        ("verify", gallery, written.claims),
        ("compare", min(written.questioned.iterdir()), written.known / "synthetic-b"),
    ]
    say(f"Wrote synthetic handwriting to {folder}. No person wrote it. Try:")
    for command in commands:
        say(f"  samehand {shlex.join(map(str, command))}")
