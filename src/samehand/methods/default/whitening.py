"""Turn down what varies within one hand: first as it does in all hands, then as it does on this page."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array

BAND = 64
"""Rows of a triangle that are stored, and widened, together: few enough to stay in the cache."""
OWN_WORDS_RIDGE = 0.2


@dataclass(frozen=True, eq=False)
class Whitener:
    """The inverse Cholesky factor of the scatter within writers: a lower triangle, kept as bytes."""

    mean: Array
    triangle: Array
    """Below the diagonal, band after band, each as wide as its last row."""
    scales: Array
    """Of the triangle's rows."""
    diagonal: Array

    def _bands(self) -> Iterator[tuple[slice, Array]]:
        used = 0
        for start in range(0, len(self.mean), BAND):
            stop = min(start + BAND, len(self.mean))
            band = self.triangle[used : used + (stop - start) * stop]
            used += len(band)
            yield slice(start, stop), band.reshape(-1, stop).astype(np.float32)

    def whitened(self, rows: Array) -> Array:
        """`rows` holds a page's vector and then its pieces' departures."""
        columns = cv2.transpose(rows)  # BLAS is quicker this way round.
        columns[:, 0] -= self.mean
        mixed = np.concatenate([band @ columns[: span.stop] for span, band in self._bands()])
        return cv2.transpose(mixed * self.scales[:, None] + columns * self.diagonal[:, None])

    def pulled_back(self, gradient: Array) -> Array:
        """The gradient before whitening, given the one after."""
        before = gradient * self.diagonal
        for span, band in self._bands():
            before[: span.stop] += (gradient[span] * self.scales[span]) @ band
        return before


def without_own_words(vector: Array, departures: Array) -> Array:
    """Less what its pieces disagree about. Letters that no training page has are thus turned down too.

    This is generalised max pooling (Murray and Perronnin, 2014), over pieces in place of single shapes.
    """
    products = departures @ departures.T
    products += np.eye(len(products), dtype=np.float32) * (
        OWN_WORDS_RIDGE * products.diagonal().mean() + 1e-9
    )
    return vector - np.linalg.solve(products, departures @ vector) @ departures
