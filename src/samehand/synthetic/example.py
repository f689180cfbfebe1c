"""A folder of synthetic handwriting to try the commands on."""

import os
from dataclasses import dataclass
from pathlib import Path

import cv2

from samehand.errors import SamehandError
from samehand.synthetic.pages import synthetic_page

_KNOWN_WRITERS = {"synthetic-a": 0, "synthetic-b": 1, "synthetic-c": 2, "synthetic-d": 3, "synthetic-e": 4}
_STRANGER = 5
_BLUE = (25, 45, 140)
_README = """\
Synthetic handwriting, drawn by samehand. No person wrote it.
The hands were chosen to be unlike, so results on them say nothing of accuracy.

known/        two pages by each of five synthetic writers, in a folder named after the writer
questioned/   synthetic-note-1.png   by synthetic-b, with a blue pen
              synthetic-note-2.png   by synthetic-d, in haste on ruled paper
              synthetic-note-3.png   by none of the five
claims.csv    a manifest for `samehand verify`; its third claim is false
"""
_CLAIMS = """\
path,writer
questioned/synthetic-note-1.png,synthetic-b
questioned/synthetic-note-2.png,synthetic-d
questioned/synthetic-note-3.png,synthetic-a
"""


@dataclass(frozen=True)
class Example:
    known: Path
    """A folder for each writer."""
    questioned: Path
    claims: Path


def example_files() -> dict[str, bytes]:
    """Each file's content, by its path in the example's folder."""
    pages = {
        f"known/{name}/{name}-{number}.png": synthetic_page(writer, number, lines=10)
        for name, writer in _KNOWN_WRITERS.items()
        for number in (1, 2)
    }
    blue = synthetic_page(_KNOWN_WRITERS["synthetic-b"], 3, colour=_BLUE, pen=0.5)
    hurried = synthetic_page(_KNOWN_WRITERS["synthetic-d"], 3, haste=0.4, ruled=True)
    pages["questioned/synthetic-note-1.png"] = cv2.cvtColor(blue, cv2.COLOR_RGB2BGR)
    pages["questioned/synthetic-note-2.png"] = hurried
    pages["questioned/synthetic-note-3.png"] = synthetic_page(_STRANGER, 3)
    files = {path: cv2.imencode(".png", pixels)[1].tobytes() for path, pixels in pages.items()}
    return files | {"claims.csv": _CLAIMS.encode(), "README.txt": _README.encode()}


def write_example(folder: str | os.PathLike[str]) -> Example:
    """Write into a new or empty folder, or complete an earlier example. No file is ever replaced."""
    folder = Path(folder)
    readme = folder / "README.txt"
    try:
        is_example = readme.is_file() and readme.read_bytes().startswith(_README[:40].encode())
        if not is_example and folder.exists() and any(folder.iterdir()):
            raise SamehandError(f"{folder} already holds other files. Name a new folder for the example.")
        for path, content in reversed(example_files().items()):  # The README first: it marks the folder.
            if not (file := folder / path).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
    except OSError as error:
        raise SamehandError(f"{folder} cannot be written: {error.strerror}. Name another folder.") from error
    return Example(folder / "known", folder / "questioned", folder / "claims.csv")
