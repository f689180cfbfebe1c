"""How a hand's local shapes depart from the usual ones: soft VLAD (Jegou and others, 2010)."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array

SHARPNESS = 16.0


@dataclass(frozen=True, eq=False)
class Codebook:
    projection: Array
    """To a space in which a shape lies about 1 from its nearest centre."""
    centres: Array
    gains: Array
    """Even out the axes of that space."""

    def encode(self, local: Array) -> tuple[Array, Array]:
        """Each shape in the codebook's space, and its share in each centre (centres x shapes)."""
        lengths = np.sqrt(np.einsum("ij,ij->i", local, local)) + np.float32(1e-6)
        shapes = local @ self.projection / lengths[:, None]
        shares = (SHARPNESS * self.centres) @ shapes.T
        shares -= SHARPNESS / 2 * (self.centres**2).sum(axis=1, keepdims=True)
        shares -= shares.max(axis=0)
        # The floor keeps subnormal numbers, which are slow, out of the sums.
        np.exp(np.maximum(shares, -30, out=shares), out=shares)
        return shapes, shares / shares.sum(axis=0)

    def sums(self, shapes: Array, shares: Array) -> Array:
        """For each centre, the summed departures and then the count. Sums of parts add up to the whole's."""
        counts = shares.sum(axis=1, keepdims=True)
        return np.concatenate([(shares @ shapes - counts * self.centres) * self.gains, counts], axis=1)


def centre_weights(sums: Array) -> Array:
    """Between a sum and a mean, so that how a letter is made counts for more than how often it comes."""
    counts = sums[..., -1:]
    return (counts + 0.25 * counts.mean(axis=-2, keepdims=True) + 1e-6) ** -0.7


def departure_vectors(sums: Array) -> Array:
    """A unit row for each set of sums."""
    return unit((sums[..., :-1] * centre_weights(sums)).reshape(len(sums), -1))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
