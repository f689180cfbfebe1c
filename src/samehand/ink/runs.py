"""A mask as its horizontal runs of ink, so that work follows the ink and not the page."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.arrays import Array, Mask


@dataclass(frozen=True, eq=False)
class Runs:
    """In reading order. A run covers the columns from `start` up to, but not including, `stop`."""

    shape: tuple[int, int]
    row: Array
    start: Array
    stop: Array

    @classmethod
    def of(cls, mask: Mask, *, row_step: int = 1) -> "Runs":
        """All the runs of a mask, or those of every so many rows."""
        shape, mask = mask.shape, mask[::row_step]
        height, width = mask.shape
        # Each row ends in at least one blank bit, so no run carries over to the next.
        row_bytes = width // 8 + 1
        packed = np.zeros((height, row_bytes), np.uint8)
        packed[:, : (width + 7) // 8] = np.packbits(mask, axis=1)
        bits = packed.reshape(-1)
        changes: Array = bits >> 1
        changes[1:] |= bits[:-1] * np.uint8(128)
        changes ^= bits
        busy = np.flatnonzero(changes != 0)
        within = np.flatnonzero(np.unpackbits(changes.take(busy)).view(bool))
        edges = (busy.take(within >> 3) << 3 | within & 7).reshape(-1, 2).T
        row = edges[0] // (8 * row_bytes)
        start, stop = np.subtract(edges, row * (8 * row_bytes), order="C")
        return cls(shape, row * row_step, start, stop)

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, chosen: Array | slice) -> "Runs":
        return Runs(self.shape, self.row[chosen], self.start[chosen], self.stop[chosen])

    @cached_property
    def length(self) -> Array:
        return self.stop - self.start

    @cached_property
    def middle(self) -> Array:
        return (self.start + self.stop - 1) >> 1

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height, as `cv2.boundingRect` gives them."""
        if not len(self):
            return 0, 0, 0, 0
        left, top = int(self.start.min()), int(self.row[0])
        return left, top, int(self.stop.max()) - left, int(self.row[-1]) + 1 - top

    def end_to_end(self) -> tuple[Array, Array, int]:
        """Starts and stops with all rows laid in one line, a little apart, and the step from row to row."""
        pitch = self.shape[1] + 2
        origin = self.row * pitch
        return origin + self.start, origin + self.stop, pitch

    def paint(self, mask: Mask, value: int) -> None:
        """Set these runs' pixels in a contiguous mask of the same shape."""
        mask.reshape(-1)[ranges(self.row * self.shape[1] + self.start, self.length)] = value

    def mask(self) -> Mask:
        mask = np.zeros(self.shape, np.uint8)
        self.paint(mask, 255)
        return mask


def first_reaching(stops: Array, places: Array) -> Array:
    """`np.searchsorted` for places that ascend too, where merging the two takes half the time."""
    merged = np.concatenate([2 * places, 2 * stops + 1])
    merged.sort(kind="stable")
    return np.flatnonzero(merged & 1 == 0) - np.arange(len(places))


def ranges(starts: Array, lengths: Array) -> Array:
    """The ranges of the given starts and lengths, one after another."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)
