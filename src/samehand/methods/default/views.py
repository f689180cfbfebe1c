"""One page seen in ways that fail differently: how the pen turns, and local shape at three sizes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from samehand.arrays import Array
from samehand.features.chords import chord_counts, chord_vectors
from samehand.features.codebook import Codebook, departure_vectors, unit
from samehand.features.neighbourhoods import neighbourhoods, ring_columns
from samehand.features.posture import Posture

SHAPE_VIEWS = {"stroke": ring_columns(0, 3), "letter": ring_columns(0, 5), "context": ring_columns(2, 6)}
POINTS_A_WORD = 300
MOST_SHAPES = 6000


class Views:
    """The raw measurements of a page, kept for horizontal bands so that its parts can be told apart."""

    def __init__(self, posture: Posture, bands: int = 1) -> None:
        self.posture, self.bands = posture, bands
        outlines = posture.outlines
        on_strokes = np.flatnonzero(np.repeat(outlines.lengths > 8, outlines.lengths))
        chosen = on_strokes[np.arange(0, len(on_strokes), max(2, len(on_strokes) / MOST_SHAPES)).astype(int)]
        heights = outlines.points.imag[chosen]
        self.cuts = np.quantile(heights, np.arange(1, bands) / bands)
        band = np.searchsorted(self.cuts, heights)
        # Within a band, points stay in the order of their strokes, which is kind to the cache.
        self.chosen = chosen[np.argsort(band, kind="stable")]
        self.edges = np.r_[0, np.cumsum(np.bincount(band, minlength=bands))]
        self.words = len(outlines.points) / POINTS_A_WORD

    @cached_property
    def local(self) -> Array:
        return neighbourhoods(self.posture.outlines, self.chosen)

    def shape_sums(self, codebook: Codebook, columns: slice) -> Array:
        bands = pairwise(self.edges)
        return np.stack([codebook.sums(*codebook.encode(self.local[a:b, columns])) for a, b in bands])

    def vectors(self, codebooks: Sequence[Codebook], groups: Array) -> list[Array]:
        """Each view's unit vectors, a row for each group of bands (a row of zeros and ones)."""
        outlines = self.posture.outlines
        band = np.searchsorted(self.cuts, outlines.points.imag)
        views = [chord_vectors(np.tensordot(groups, chord_counts(outlines, band, self.bands), 1))]
        for codebook, columns in zip(codebooks, SHAPE_VIEWS.values(), strict=True):
            views.append(departure_vectors(np.tensordot(groups, self.shape_sums(codebook, columns), 1)))
        return views

    def bearing(self) -> Array:
        """Slant and proportion, as a unit vector whose dot products fall smoothly with their differences."""
        slant = (np.arctan(self.posture.slant) - np.linspace(-0.9, 1.3, 36)) / 0.11
        narrowness = (self.posture.narrowness - np.linspace(-0.8, 0.8, 28)) / 0.1
        return unit(np.concatenate([1.3 * unit(np.exp(-(slant**2))), unit(np.exp(-(narrowness**2)))]))
