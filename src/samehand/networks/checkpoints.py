"""Named tensors kept in a folder, so that long work resumes. They are safetensors, never pickles."""

import hashlib
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from samehand.errors import SamehandError

_FORMAT = 2


def digest(*parts: object) -> str:
    return hashlib.sha256(repr((_FORMAT, parts)).encode()).hexdigest()[:32]


def digest_of_tensors(tensors: dict[str, Tensor]) -> str:
    running = hashlib.sha256()
    for _, tensor in sorted(tensors.items()):
        running.update(tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().data)
    return running.hexdigest()[:32]


@dataclass(frozen=True)
class Checkpoints:
    """A name holds a digest of everything that led to the tensors, so a stale file is never found."""

    folder: Path | None = None

    def load(self, name: str) -> dict[str, Tensor] | None:
        if self.folder is not None:
            # One that is missing or damaged is made again.
            with suppress(OSError, safetensors.SafetensorError):
                return safetensors.torch.load_file(self.folder / f"{name}.safetensors")
        return None

    def save(self, name: str, tensors: dict[str, Tensor]) -> None:
        # A folder that its owner has cleared away is not brought back.
        if self.folder is None or not self.folder.is_dir():
            return
        plain = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
        try:
            with tempfile.TemporaryDirectory(dir=self.folder) as aside:
                safetensors.torch.save_file(plain, Path(aside, name))
                os.replace(Path(aside, name), self.folder / f"{name}.safetensors")  # noqa: PTH105
        except (OSError, safetensors.SafetensorError) as error:
            raise SamehandError(
                f"A checkpoint cannot be written in {self.folder} ({error}). "
                "Free some space, and run this again."
            ) from error
