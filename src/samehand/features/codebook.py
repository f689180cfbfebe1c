"""Two ways to pool a page's local shapes. The sums of the page's pieces add up to the whole's."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array

SHARPNESS = 16.0


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _projected(local: Array, projection: Array) -> Array:
    shapes = local @ projection
    shapes *= (np.einsum("ij,ij->i", local, local)[:, None] + np.float32(1e-9)) ** -0.5
    return shapes


@dataclass(frozen=True, eq=False)
class Codebook:
    """How a hand's shapes depart from the usual ones: soft VLAD (Jegou and others, 2010)."""

    projection: Array
    """To a space in which a shape lies about 1 from its nearest centre."""
    centres: Array

    def _encoded(self, local: Array) -> tuple[Array, Array]:
        """Each shape in the codebook's space, and its share in each centre (centres x shapes)."""
        shapes = _projected(local, self.projection)
        shares = (SHARPNESS * self.centres) @ shapes.T
        shares -= SHARPNESS / 2 * (self.centres**2).sum(axis=1, keepdims=True)
        shares -= shares.max(axis=0)
        # The floor keeps subnormal numbers, which are slow, out of the sums.
        np.exp(np.maximum(shares, -30, out=shares), out=shares)
        shares *= 1 / shares.sum(axis=0)
        return shapes, shares

    def sums(self, local: Array, pieces: int) -> Array:
        """For each piece and each centre, the summed departures and then the count."""
        shapes, shares = self._encoded(local)
        shares = shares.reshape(len(shares), pieces, -1).swapaxes(0, 1)
        counts = np.einsum("ijk->ij", shares)[..., None]
        totals = shares @ shapes.reshape(pieces, -1, shapes.shape[1])
        return np.concatenate([totals - counts * self.centres, counts], axis=2)

    def _weights(self, sums: Array) -> Array:
        """Between a sum and a mean, so that how a letter is made counts for more than how often it comes."""
        total = sums[..., -1:].sum(axis=-2, keepdims=True)
        return (sums[..., -1:] / total + 0.25 / len(self.centres)) ** -0.7 / total

    def vectors(self, sums: Array) -> Array:
        return (sums[..., :-1] * self._weights(sums)).reshape(len(sums), -1)

    def effects(self, local: Array, gradient: Array) -> Array:
        """How far each shape moves the page's vector along `gradient`."""
        shapes, shares = self._encoded(local)
        pull = gradient.reshape(self.centres.shape) * self._weights(self.sums(local, 1)[0])
        return (shares * (pull @ shapes.T - (pull * self.centres).sum(axis=1, keepdims=True))).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Moments:
    """Which features of a shape go together in a hand: the means of their products, two at a time."""

    projection: Array
    """To features that are uncorrelated, and equally varied, over all hands."""
    centre: Array
    """Taken from them. The last feature is a constant, so that its products are the others' plain means."""

    def _features(self, local: Array) -> Array:
        features = _projected(local, self.projection)
        features -= self.centre
        return features

    def sums(self, local: Array, pieces: int) -> Array:
        features = self._features(local).reshape(pieces, -1, len(self.centre))
        products = (features.swapaxes(1, 2) @ features).reshape(pieces, -1)
        return products.take(np.flatnonzero(np.tri(len(self.centre), dtype=bool)), axis=1)

    def vectors(self, sums: Array) -> Array:
        return sums[:, :-1] / sums[:, -1:]

    def effects(self, local: Array, gradient: Array) -> Array:
        features, pull = self._features(local), np.zeros((len(self.centre),) * 2, np.float32)
        pull[np.tri(len(pull), dtype=bool)] = np.r_[gradient, 0] / (len(local) * self.centre[-1] ** 2)
        return np.einsum("ij,ij->i", features @ pull, features)


Pooling = Codebook | Moments
