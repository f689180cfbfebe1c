"""What the default model learned from its training pages, and how that turns views into an embedding."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open

from samehand.arrays import Array, Arrays, under
from samehand.features.codebook import Codebook, Moments, Pooling, unit
from samehand.methods.default.views import part_of
from samehand.methods.default.whitening import Whitener, without_own_words

SHIPPED = Path(__file__).with_name("default.safetensors")
POOLINGS: dict[str, type[Pooling]] = {
    "stroke": Moments,
    "letter": Codebook,
    "turning": Codebook,
    "gesture": Codebook,
}
SHARES = {"stroke": 0.29, "letter": 0.35, "turning": 0.18, "gesture": 0.13, "bearing": 0.05}
"""Of the score."""
NEIGHBOURS = 200
RIVALS = 200
SEARCH_SIZE = 2048


def quantised(rows: Array) -> Array:
    """Directions as bytes. Their lengths are dropped."""
    return np.rint(rows * (127 / np.abs(rows).max(axis=-1, keepdims=True))).astype(np.int8)


def joined(views: Mapping[str, Array]) -> Array:
    return np.concatenate([unit(views[view]) * share**0.5 for view, share in SHARES.items()], axis=-1)


class Weights:
    def __init__(self, arrays: Arrays, revision: str = "") -> None:
        self.arrays = {
            name: array.astype(np.float32) if array.dtype == np.float16 else array
            for name, array in arrays.items()
        }
        self.revision = revision

    @cached_property
    def poolings(self) -> dict[str, Pooling]:
        return {view: kind(**under(f"{view}.pooling", self.arrays)) for view, kind in POOLINGS.items()}

    @cached_property
    def whiteners(self) -> dict[str, Whitener]:
        return {view: Whitener(**under(f"{view}.whitener", self.arrays)) for view in POOLINGS}

    def embeddings(
        self, views: Mapping[str, Array], bearing: Array, parts: Sequence[slice] = (slice(None),)
    ) -> tuple[Array, Array]:
        """For each run of a page's pieces, a unit vector, and the mean log squared length of its views."""
        hands = {}
        for view, rows in views.items():
            whitened = self.whiteners[view].whitened(rows)
            hands[view] = np.stack([without_own_words(*part_of(whitened, part)) for part in parts])
        distances = np.log([np.einsum("ij,ij->i", hand, hand) for hand in hands.values()]).mean(axis=0)
        return joined(hands | {"bearing": np.tile(bearing, (len(parts), 1))}), distances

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
