"""A page's vector as 512 bytes, so that a large gallery is searched in little time and memory.

Each bit is the side of a fixed hyperplane on which the vector lies. The share of bits in which two
sketches differ estimates the angle between their vectors (Charikar, 2002). Sketches only draw up a
shortlist: every score that is shown comes from the full descriptions.
"""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from samehand.arrays import Array

LONGEST_VECTOR = 2048
SKETCH_BITS = 4096
_WORDS = SKETCH_BITS // 64
_BLOCK = 1024
"""Sketches compared at once: few enough to stay in the processor's cache."""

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
    words = np.frombuffer(b"".join(others), np.uint64).reshape(-1, _WORDS)
    return _cosines(np.bitwise_count(words ^ np.frombuffer(sketch, np.uint64)).sum(axis=1))


def _cosines(differing_bits: Array) -> Array:
    return np.cos(np.pi / SKETCH_BITS * differing_bits)


class SketchIndex:
    """Sketches under whole-number keys, searched by brute force."""

    def __init__(self) -> None:
        self._keys: list[Array] = []
        self._blocks: list[Array] = []
        """Words down and pages across, so that the sum over words runs along whole rows."""
        self._count = 0
        self._last: tuple[bytes, Array] = b"", np.zeros(0)
        """A search asks twice about one page: for its duplicates, and for its shortlist."""

    def __len__(self) -> int:
        return self._count

    def extend(self, entries: Iterable[tuple[int, bytes]]) -> None:
        entries = iter(entries)
        while batch := list(islice(entries, _BLOCK - self._count % _BLOCK)):
            keys, sketches = zip(*batch, strict=True)
            start = self._count % _BLOCK
            if start == 0:
                self._keys.append(np.zeros(_BLOCK, np.int64))
                self._blocks.append(np.zeros((_WORDS, _BLOCK), np.uint64))
            places = slice(start, start + len(batch))
            self._keys[-1][places] = keys
            self._blocks[-1][:, places] = np.frombuffer(b"".join(sketches), np.uint64).reshape(-1, _WORDS).T
            self._count += len(batch)

    def nearest(self, sketch: bytes, count: int) -> list[tuple[int, float]]:
        """The keys of the nearest sketches, best first, each with the estimated cosine."""
        if not self._count:
            return []
        if self._last[0] != sketch or len(self._last[1]) != self._count:
            words = np.frombuffer(sketch, np.uint64)[:, None]
            counts = [np.bitwise_count(block ^ words).sum(axis=0, dtype=np.uint16) for block in self._blocks]
            self._last = sketch, np.concatenate(counts)[: self._count]
        differing = self._last[1]
        best = np.argpartition(differing, min(count, self._count) - 1)[:count]
        best = best[np.lexsort((best, differing[best]))]
        cosines = _cosines(differing[best])
        return list(zip(np.concatenate(self._keys)[best].tolist(), cosines.tolist(), strict=True))
