"""What the default model learned from its training pages, and how that turns views into an embedding."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open

from samehand.arrays import Array, Arrays
from samehand.features import chords
from samehand.features.codebook import Codebook, unit
from samehand.methods.default.views import SHAPE_VIEWS

SHIPPED = Path(__file__).with_name("default.safetensors")
BLOCK = 64
"""The numbers that one centre of a codebook gives."""
BEARING_SHARE = 0.04
NEIGHBOURS = 150
RIVALS = 200
SEARCH_SIZE = 2048


def quantised(rows: Array) -> Array:
    """Directions as bytes. Their lengths are dropped."""
    return np.rint(rows * (127 / np.abs(rows).max(axis=-1, keepdims=True))).astype(np.int8)


class Basis:
    """Unit rows kept as bytes, and widened a few at a time: that is quicker than holding four times as much."""

    def __init__(self, rows: Array, scales: Array) -> None:
        self.rows, self.scales = rows, scales

    def filtered(self, vectors: Array, gains: Array) -> tuple[Array, Array]:
        """The vectors' coordinates, and the vectors rebuilt from those coordinates times `gains`."""
        coordinates = np.empty((len(vectors), len(self.rows)), np.float32)
        rebuilt = np.zeros_like(vectors)
        step = 10 if len(vectors) < 16 else len(self.rows)
        for start in range(0, len(self.rows), step):
            part = slice(start, start + step)
            rows = self.rows[part].astype(np.float32)
            coordinates[:, part] = vectors @ rows.T * self.scales[part]
            rebuilt += (coordinates[:, part] * (gains[part] * self.scales[part])) @ rows
        return coordinates, rebuilt


class Weights:
    def __init__(self, arrays: Arrays, revision: str = "") -> None:
        self.arrays = {
            name: array.astype(np.float32) if array.dtype == np.float16 else array
            for name, array in arrays.items()
        }
        self.revision = revision

    @cached_property
    def codebooks(self) -> list[Codebook]:
        names = ("projection", "centres", "gains")
        return [Codebook(*(self.arrays[f"{view}.{name}"] for name in names)) for view in SHAPE_VIEWS]

    def joined(self, views: Sequence[Array]) -> Array:
        gained = [view * gain for view, gain in zip(views, self.arrays["view_gains"], strict=True)]
        return np.concatenate(gained, axis=1) - self.arrays["mean"]

    def damped(self, vectors: Array) -> tuple[Array, Array]:
        """Turn down the directions in which one writer varies. Also gives the coordinates along them."""
        basis = Basis(self.arrays["variation"], self.arrays["variation_scales"])
        coordinates, removed = basis.filtered(vectors, self.arrays["damping"])
        return vectors - removed, coordinates

    def evening(self, damped: Array) -> Array:
        """Factors that give each view, and each centre in it, an equal say: one odd letter must not rule."""
        blocks = damped.reshape(len(damped), -1, BLOCK)
        energies = np.einsum("ijk,ijk->ij", blocks, blocks)
        turning = chords.SIZE // BLOCK
        energies[:, :turning] = energies[:, :turning].mean(axis=1, keepdims=True)
        return np.repeat((energies * energies.shape[1] + 1e-12) ** -0.5, BLOCK, axis=1)

    def embedded(self, damped: Array, bearing: Array) -> Array:
        shape = damped * self.evening(damped) * np.float32((1 - BEARING_SHARE) ** 0.5)
        bearings = np.broadcast_to(bearing * BEARING_SHARE**0.5, (len(shape), bearing.shape[-1]))
        return np.concatenate([shape, bearings], axis=1, dtype=np.float32)

    @cached_property
    def _styles(self) -> Array:
        return self.arrays["styles"] * self.arrays["style_scales"][:, None]

    def centred(self, embeddings: Array) -> tuple[Array, Array]:
        """Take away what a hand shares with the hands most like it: its script, school and pace.

        Also gives how common it still is: its mean cosine with its closest rivals in the cohort.
        """
        cohort = self.arrays["cohort"]
        styles = embeddings @ self._styles.T
        nearest = np.argpartition(styles @ cohort.T, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
        shared = np.stack([cohort[rows].mean(axis=0) for rows in nearest])
        centred = embeddings - shared @ self._styles
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        cosines = (styles - shared) / lengths @ self.arrays["centred_cohort"].T
        return centred / lengths, np.partition(cosines, -RIVALS, axis=1)[:, -RIVALS:].mean(axis=1)

    def folded(self, embedding: Array) -> Array:
        """A count sketch: short, with nearly the same dot products."""
        signed = np.pad(embedding * self.arrays["signs"], (0, -len(embedding) % SEARCH_SIZE))
        return unit(signed.reshape(-1, SEARCH_SIZE).sum(axis=0))


@cache
def shipped_weights() -> Weights:
    with safe_open(SHIPPED, "numpy") as file:
        return Weights({name: file.get_tensor(name) for name in file.keys()}, file.metadata()["revision"])  # noqa: SIM118
