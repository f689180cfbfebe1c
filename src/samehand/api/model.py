"""A method with its calibration, and the file that holds a fitted one."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy

import samehand
from samehand.arrays import Arrays, prefixed, under
from samehand.errors import SamehandError
from samehand.evidence.calibration import Calibration, shipped_calibration
from samehand.gallery.records import DescribedDocument, contiguous
from samehand.methods import registry
from samehand.methods.base import Method

FORMAT = 1
LARGEST_FILE = 4 << 30
_HEADER, _CHECKSUM, _FITTED = "samehand", "sha256", "fitted"


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    calibration: Calibration | None = None
    """None when the method has none of its own. It never borrows one."""
    taught: Mapping[str, frozenset[str]] | None = field(default=None, repr=False)
    """For each writer, `short_digest`s of the pages that it was fitted on. None if it was not fitted."""

    @property
    def label(self) -> str:
        if self.method.name == registry.DEFAULT and self.taught is not None:
            return "default, adapted" if self.taught else "default, calibrated anew"
        return getattr(self.method, "label", self.method.name)

    @property
    def key(self) -> str | None:
        """Under which a gallery keeps this method's descriptions. The default's need none."""
        return None if self.method.name == registry.DEFAULT else self.fit_key

    @property
    def fit_key(self) -> str:
        return json.dumps([self.method.name, self.method.options, samehand.__version__], sort_keys=True)

    @property
    def can_compare(self) -> bool:
        return self.taught is not None or not self.method.compare_needs_fit

    @property
    def needs_fit_to_rank(self) -> bool:
        return self.taught is None and not (self.can_compare and self.method.ranks_by_compare)

    def require_fit(self) -> None:
        if not self.can_compare:
            name = self.method.name
            raise SamehandError(
                f"The method {name} must be fitted first, and there is no gallery here to fit it on. "
                f"Run `samehand train SOURCE --method {name} -o FILE`, and give --model FILE."
            )

    def was_taught(self, document: DescribedDocument) -> bool:
        """Whether a page of the document was in the fit, under the same writer."""
        pages = (self.taught or {}).get(document.writer or "", ())
        return any(short_digest(page.digest) in pages for page in document.pages)

    def to_bytes(self) -> bytes:
        header = {
            "format": FORMAT,
            "release": samehand.__version__,
            "method": self.method.name,
            "options": self.method.options,
            "revision": getattr(self.method, "revision", None),
            "writers": self.method.writers,
            "taught": {writer: sorted(pages) for writer, pages in (self.taught or {}).items()},
            "calibration": self.calibration and self.calibration.to_dict(),
        }
        arrays = prefixed(_FITTED, contiguous(self.method.fitted_arrays()))
        arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        return safetensors.numpy.save(arrays | {_CHECKSUM: np.frombuffer(_checksum(arrays), np.uint8)})

    @classmethod
    def from_bytes(cls, stored: bytes, name: str = "in memory") -> "Model":
        damaged = SamehandError(f"The model {name} is damaged. Copy it again, or make it again with `train`.")
        try:
            arrays = safetensors.numpy.load(stored)
            checksum = arrays.pop(_CHECKSUM).tobytes()
            header = json.loads(arrays[_HEADER].tobytes())
            later = header["format"] > FORMAT
        except Exception as error:  # safetensors and NumPy raise many kinds on a bad header.
            if f'"{_HEADER}"'.encode() in stored[: 8 + int.from_bytes(stored[:8], "little")]:
                raise damaged from error
            raise SamehandError(f"{name} is not a samehand model. Make one with `samehand train`.") from error
        if later:
            raise SamehandError(
                f"The model {name} has format {header['format']}, from a later release of samehand; "
                f"this one reads up to format {FORMAT}. Upgrade samehand."
            )
        if checksum != _checksum(arrays):
            raise damaged
        try:
            return cls._restore(header, arrays, name)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise damaged from error

    @classmethod
    def _restore(cls, header: dict[str, Any], arrays: Arrays, name: str) -> "Model":
        method = registry.create(header["method"], header["options"])
        if header["revision"] != getattr(method, "revision", None):
            raise SamehandError(
                f"The model {name} adapts the default model of another release ({header['release']}). "
                "Make it again with `samehand train`; a gallery will do as its SOURCE."
            )
        method.writers = tuple(header["writers"])
        method.restore(under(_FITTED, arrays))
        calibration = header["calibration"] and Calibration.from_dict(header["calibration"])
        return cls(
            method, calibration, {writer: frozenset(pages) for writer, pages in header["taught"].items()}
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        path = Path(path)
        if not path.is_file():
            raise SamehandError(f"There is no model at {path}. Check the name, or make one with `train`.")
        if path.stat().st_size > LARGEST_FILE:
            raise SamehandError(f"{path} is too large to be a samehand model. Check the name.")
        try:
            return cls.from_bytes(path.read_bytes(), str(path))
        except OSError as error:
            raise SamehandError(f"The model {path} cannot be read: {error.strerror}.") from error


ModelSource: TypeAlias = str | os.PathLike[str] | Model


@cache
def default_method() -> Any:
    """The shipped one. Whatever the method in use, it says how much writing there is and what disagrees."""
    return registry.create()


@cache
def default_model() -> Model:
    return Model(default_method(), shipped_calibration())


def choose_model(
    method: str | None = None, model: ModelSource | None = None, options: Mapping[str, Any] | None = None
) -> Model:
    """What `--method`, `--model` and `--option` ask for."""
    settings = {key: str(value) for key, value in (options or {}).items()}
    if model is None:
        name = registry.DEFAULT if method is None else method
        return (
            default_model()
            if name == registry.DEFAULT and not settings
            else Model(registry.create(name, settings))
        )
    chosen = model if isinstance(model, Model) else Model.load(model)
    if method not in (None, chosen.method.name):
        raise SamehandError(
            f"The model was made with {chosen.method.name}, not {method}. Leave out --method."
        )
    if not settings.items() <= chosen.method.options.items():
        raise SamehandError("A model keeps the options that it was trained with. Give --option to `train`.")
    return chosen


def short_digest(digest: str) -> str:
    return digest[:16]


def taught_by(documents: Iterable[DescribedDocument]) -> dict[str, frozenset[str]]:
    taught: dict[str, set[str]] = {}
    for document in documents:
        if document.writer is not None:
            taught.setdefault(document.writer, set()).update(
                short_digest(page.digest) for page in document.pages
            )
    return {writer: frozenset(pages) for writer, pages in taught.items()}


def _checksum(arrays: Arrays) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.digest()
