"""Connected pieces of ink, labelled on runs: several times faster than on pixels, and with no label image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.runs import Runs, first_reaching, ranges


@dataclass(frozen=True, eq=False)
class Components:
    """Eight-connected components. `right` and `bottom` lie just outside each box."""

    runs: Runs
    label: Array
    """The component of each run."""
    left: Array
    top: Array
    right: Array
    bottom: Array
    area: Array
    holes: Array

    @classmethod
    def of(cls, mask: Mask) -> "Components":
        runs = Runs.of(mask)
        label, contacts = _label(runs)
        count = int(label.max(initial=-1)) + 1
        boxes = enclose(label, count, runs.start, runs.row, runs.stop, runs.row + 1)
        area = np.bincount(label, runs.length, count).astype(np.int64)
        # Euler's formula: every contact between runs beyond a spanning tree closes one hole.
        holes = np.bincount(label, contacts - 1, count).astype(np.int64) + 1
        return cls(runs, label, *boxes, area, holes)

    def __len__(self) -> int:
        return len(self.area)

    @property
    def width(self) -> Array:
        return self.right - self.left

    @property
    def height(self) -> Array:
        return self.bottom - self.top

    @property
    def size(self) -> Array:
        return np.maximum(self.width, self.height)

    @cached_property
    def run_count(self) -> Array:
        """The height of all of a component's strokes, end to end."""
        return np.bincount(self.label, minlength=len(self))

    def total(self, per_run: Array | None = None) -> Array:
        """The sum of a value over each component's runs, or the number of its runs."""
        return self.run_count if per_run is None else np.bincount(self.label, per_run, len(self))

    def centred_in(self, index: int) -> Array:
        """Which components have the centre of their box inside this one's."""
        x, y = (self.left + self.right) / 2, (self.top + self.bottom) / 2
        across = (x > self.left[index]) & (x < self.right[index])
        return across & (y > self.top[index]) & (y < self.bottom[index])

    def runs_of(self, chosen: Array) -> Runs:
        return self.runs[np.flatnonzero(chosen.take(self.label))]

    def only(self, chosen: Array) -> "Components":
        kept = np.flatnonzero(chosen.take(self.label))
        label = (np.cumsum(chosen) - 1).take(self.label.take(kept))
        columns = (self.left, self.top, self.right, self.bottom, self.area, self.holes)
        return Components(self.runs[kept], label, *(column[chosen] for column in columns))

    def pictures(self, indices: Array) -> list[Mask]:
        """Each of these components alone, cut to its box."""
        width, height = self.width, self.height
        ends = np.cumsum((width * height)[indices])
        origin = np.full(len(self), -1)
        origin[indices] = ends - (width * height)[indices]
        own = np.flatnonzero((origin >= 0).take(self.label))
        runs, label = self.runs[own], self.label[own]
        starts = origin[label] + (runs.row - self.top[label]) * width[label] + runs.start - self.left[label]
        pixels = np.zeros(ends[-1] if len(ends) else 0, np.uint8)
        pixels[ranges(starts, runs.length)] = 255
        pieces = zip(np.split(pixels, ends), width[indices], strict=False)
        return [piece.reshape(-1, across) for piece, across in pieces]


def enclose(
    group: Array, count: int, left: Array, top: Array, right: Array, bottom: Array
) -> tuple[Array, Array, Array, Array]:
    """The box around each group of boxes."""
    low = np.full((2, count), np.iinfo(np.int32).max, np.int64)
    high = np.zeros((2, count), np.int64)
    np.minimum.at(low[0], group, left)
    np.minimum.at(low[1], group, top)
    np.maximum.at(high[0], group, right)
    np.maximum.at(high[1], group, bottom)
    return low[0], low[1], high[0], high[1]


def linked_groups(count: int, first: Array, second: Array) -> Array:
    """A group number, from 0, for each of `count` things, given the pairs that belong together."""
    parent = np.arange(count)
    while len(first):
        np.minimum.at(parent, np.maximum(first, second), np.minimum(first, second))
        parent = _roots(parent)
        first, second = parent[first], parent[second]
        apart = first != second
        first, second = first[apart], second[apart]
    return _numbered(parent)


def _roots(parent: Array) -> Array:
    while not np.array_equal(grandparent := parent.take(parent), parent):
        parent = grandparent
    return parent


def _numbered(root: Array) -> Array:
    is_root = np.flatnonzero(root == np.arange(len(root)))
    number = np.empty(len(root), np.intp)
    number[is_root] = np.arange(len(is_root))
    return number.take(root)


def _label(runs: Runs) -> tuple[Array, Array]:
    """Each run's component, and how many runs it touches in the row above."""
    start, stop, pitch = runs.end_to_end()
    above = first_reaching(stop, start - pitch)
    reach = stop - pitch
    touches = start.take(above) <= reach
    contacts = touches.astype(np.intp)
    # Most runs continue one run above them. Those chains are followed first, leaving few real merges.
    strand = _numbered(_roots(np.where(touches, above, np.arange(len(runs)))))
    merging = np.flatnonzero(start.take(above + 1, mode="clip") <= reach)
    further = np.searchsorted(start, reach[merging], side="right") - above[merging] - 1
    contacts[merging] += further
    lower, upper = strand[np.repeat(merging, further)], strand[ranges(above[merging] + 1, further)]
    return linked_groups(int(strand.max(initial=-1)) + 1, lower, upper).take(strand), contacts
