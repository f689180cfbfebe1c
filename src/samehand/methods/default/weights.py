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
BEARING_SHARE = 0.045
NEIGHBOURS = 150
RIVALS = 200
SEARCH_SIZE = 2048


def quantised(rows: Array) -> Array:
    """Directions as bytes. Their lengths are dropped."""
    return np.rint(rows * (127 / np.abs(rows).max(axis=-1, keepdims=True))).astype(np.int8)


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
        directions, scales = self.arrays["variation"], self.arrays["variation_scales"]
        gains = self.arrays["damping"] * scales**2
        # For a few vectors, a few directions at a time stay in the cache, and BLAS is quickest row by row.
        step, rows = (10, vectors[:, None]) if len(vectors) < 16 else (len(directions), vectors)
        products, damped = [], rows.copy()
        for start in range(0, len(directions), step):
            widened = directions[start : start + step].astype(np.float32)
            products.append(rows @ widened.T)
            damped -= (products[-1] * gains[start : start + step]) @ widened
        return damped.reshape(vectors.shape), np.concatenate(products, axis=-1).reshape(
            len(vectors), -1
        ) * scales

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
