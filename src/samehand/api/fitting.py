"""Fit a method on labelled documents."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from samehand.api.model import Model, taught_by
from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.gallery.records import DescribedDocument
from samehand.methods import registry
from samehand.methods.base import FitSettings, Sample


def fit(
    model: Model,
    documents: Sequence[DescribedDocument],
    runner: Runner,
    *,
    seed: int = 0,
    checkpoints: Path | None = None,
    label: str = "Fitting",
) -> Model:
    """A new model of the same method and options, fitted and not calibrated."""
    method = registry.create(model.method.name, model.method.options)
    samples = [
        Sample(page.description, document.writer, page.digest)
        for document in documents
        if document.writer is not None
        for page in document.pages
    ]
    if len({sample.writer for sample in samples}) < 2:
        raise SamehandError(f"Fitting {method.name} takes labelled pages of two writers or more. Add some.")
    with runner.on_all_cores():
        method.fit(samples, FitSettings(seed, checkpoints, partial(runner.progress, label)))
    return Model(method, None, taught_by(documents))


def checkpoints_of(path: Path) -> Path:
    """Where a long fit for this model or gallery keeps its state."""
    return path.with_name(f"{path.name}.checkpoints")


@contextmanager
def resumable(model: Model, path: Path | None) -> Iterator[Path | None]:
    """A folder for a network's checkpoints. It outlives a stop, and is deleted once the work is done."""
    folder = checkpoints_of(path) if path and registry.is_network(model.method.name) else None
    try:
        if folder:
            folder.mkdir(mode=0o700, exist_ok=True)
    except OSError:  # Beside a read-only gallery, the fit only loses its means to resume.
        folder = None
    yield folder
    if path and folder:
        forget_checkpoints(path)


def forget_checkpoints(path: Path) -> None:
    shutil.rmtree(checkpoints_of(path), ignore_errors=True)
