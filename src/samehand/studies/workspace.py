"""A study's work as cells, each saved when it is done, so that a stopped study goes on where it was."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from samehand.arrays import Arrays
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError, NoHandwritingError
from samehand.ink.extract import extract_ink
from samehand.pages.document import Document
from samehand.pages.reading import read_pages

Item = TypeVar("Item")


class Spread(Protocol):
    """An ordered `map`, which may run in other processes."""

    def __call__(self, function: Callable[[Any], Any], items: list[Any], label: str, /) -> Iterator[Any]: ...


def _here(function: Callable[[Any], Any], items: list[Any], label: str) -> Iterator[Any]:
    return map(function, items)


@dataclass
class Workspace:
    folder: Path
    """For what is needed only to resume."""
    spread: Spread = _here
    progress: Callable[[str, int, int], None] = lambda label, done, total: None
    failures: list[tuple[str, str]] = field(default_factory=list)
    """The path and the cause for each document that could not be used."""

    def cells(
        self, function: Callable[[Item], Arrays], items: Mapping[str, Item], label: str, *, here: bool = False
    ) -> dict[str, Arrays]:
        """The function's arrays for each item, computed only if its key has none saved under this label.

        With `here`, the work stays in this process. An item that raises `DocumentError` is left out of the
        answer and added to `failures`.
        """
        paths = {key: self._path(label, key) for key in items}
        done = {key: arrays for key, path in paths.items() if (arrays := _load(path)) is not None}
        wanted = [key for key in items if key not in done]
        spread = _here if here else self.spread
        outcomes = spread(partial(_guarded, function), [items[key] for key in wanted], label)
        for key, outcome in zip(wanted, outcomes, strict=True):
            if isinstance(outcome, str):
                self.failures.append((getattr(items[key], "path", key), outcome))
            else:
                done[key] = _save(paths[key], outcome)
        return {key: done[key] for key in items if key in done}

    def _path(self, label: str, key: str) -> Path:
        return self.folder / f"{sha256(repr((label, key)).encode()).hexdigest()[:32]}.safetensors"


def writings(document: Document) -> list[Writing]:
    """The document's pages that have handwriting."""
    found, reason = [], "It has no pages."
    for page in read_pages(document):
        try:
            found.append(clean(extract_ink(page)))
        except NoHandwritingError as error:
            reason = str(error)
    if not found:
        raise NoHandwritingError(reason)
    return found


def _guarded(function: Callable[[Item], Arrays], item: Item) -> Arrays | str:
    try:
        return function(item)
    except DocumentError as error:
        return str(error)


def _load(path: Path) -> Arrays | None:
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, SafetensorError):  # A stop while it was written leaves it cut short.
        return None


def _save(path: Path, arrays: Arrays) -> Arrays:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_bytes(safetensors.numpy.save(arrays))
    return arrays
