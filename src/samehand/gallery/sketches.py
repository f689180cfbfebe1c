"""A page's vector as 512 bytes, so that a large gallery is searched in little time and memory.

Each bit is the side of a fixed hyperplane on which the vector lies. The share of bits in which two
sketches differ estimates the angle between their vectors (Charikar, 2002). Sketches only draw up a
shortlist: every score that is shown comes from the full descriptions.
"""

import hashlib
from array import array
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from samehand.arrays import Array

LONGEST_VECTOR = 2048
SKETCH_BITS = 4096

# Random signs and then a Fourier transform make a rotation with no matrix to store. The signs come from
# a hash because NumPy does not promise the same random numbers in every release.
_SIGNS = (
    2.0 * np.unpackbits(np.frombuffer(hashlib.shake_128(b"sketch").digest(SKETCH_BITS // 8), np.uint8)) - 1
)


def sketch_of(vector: Array) -> bytes:
    signs = _SIGNS.reshape(-1, LONGEST_VECTOR)[:, : len(vector)]
    turned = np.fft.rfft(signs * vector, LONGEST_VECTOR)[:, 1:]
    return np.packbits([turned.real > 0, turned.imag > 0]).tobytes()


def likeness(sketch: bytes, others: Sequence[bytes]) -> Array:
    """The estimated cosine with each of a few others."""
    return _cosines(_differing_bits(sketch, b"".join(others)))


def _differing_bits(sketch: bytes, others: bytes | bytearray) -> Array:
    rows, own = (np.frombuffer(bits, np.uint8).reshape(-1, SKETCH_BITS // 8) for bits in (others, sketch))
    return cv2.batchDistance(rows, own, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1)[0].ravel()


def _cosines(differing_bits: Array) -> Array:
    return np.cos(np.pi / SKETCH_BITS * differing_bits)


class SketchIndex:
    """Sketches under whole-number keys, searched by brute force."""

    def __init__(self) -> None:
        self._keys, self._bits = array("q"), bytearray()
        self._last: tuple[bytes, Array] = b"", np.zeros(0)
        """A search asks twice about one page: for its duplicates, and for its shortlist."""

    def __len__(self) -> int:
        return len(self._keys)

    def extend(self, entries: Iterable[tuple[int, bytes]]) -> None:
        for key, sketch in entries:
            self._keys.append(key)
            self._bits += sketch

    def nearest(self, sketch: bytes, count: int) -> list[tuple[int, float]]:
        """The keys of the nearest sketches, best first, each with the estimated cosine."""
        if not self:
            return []
        if self._last[0] != sketch or len(self._last[1]) != len(self):
            self._last = sketch, _differing_bits(sketch, self._bits)
        differing = self._last[1]
        best = np.argpartition(differing, min(count, len(self)) - 1)[:count]
        best = best[np.lexsort((best, differing[best]))]
        keys = [self._keys[place] for place in best.tolist()]
        return list(zip(keys, _cosines(differing[best]).tolist(), strict=True))
