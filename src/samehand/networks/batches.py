"""Labelled ink, and batches of patches drawn from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array
from samehand.networks.checkpoints import digest
from samehand.networks.patches import PatchedInk, spread

_HELD_OUT = 8
"""Without validation pages, the last of this many parts of each page is held out."""
_JITTER = 4
_WARP_DEVIATIONS = np.array([0.07, 0.04, 0.05])
"""Of the log of the size, the log of the stretch, and the slant's tangent: as a hand varies between pages."""


@dataclass(frozen=True, eq=False)
class Group:
    """A page or half page with its variants, which are near copies of it."""

    label: int
    variants: tuple[PatchedInk, ...]
    size: float = 1.0
    """How many times as large `cut` draws the writing."""

    @property
    def digest(self) -> str:
        return digest([ink.digest for ink in self.variants])

    def patch_count(self, most: int) -> int:
        return min(most, len(self.variants[0]))

    def cut(self, places: Array, count: int, side: int) -> Array:
        """Some of `count` patches, spread over the writing in reading order. The variants take turns."""
        patches = np.zeros((len(places), side, side), np.uint8)
        for turn, ink in enumerate(self.variants):
            own = np.flatnonzero(places % len(self.variants) == turn)
            squares = np.zeros((len(own), side, side), np.uint8)
            centres = ink.centres[spread(len(ink), count)[places[own]]]
            ink.cut(centres, squares, np.array([self.size, self.size, 0.0]))
            patches[own] = squares
        return patches


def hold_out(groups: Sequence[Group]) -> tuple[list[Group], list[Group]]:
    """Groups to train on and to validate on: the ends of the pages, since a writer may have only one."""
    training, validation = [], []
    for group in groups:
        ends = [(ink, len(ink) - max(1, len(ink) // _HELD_OUT)) for ink in group.variants]
        training.append(Group(group.label, tuple(ink.only(np.s_[:end]) for ink, end in ends)))
        validation.append(Group(group.label, tuple(ink.only(np.s_[end:]) for ink, end in ends)))
    return training, validation


class PatchSource:
    """Draws every label equally often, however much writing it has."""

    def __init__(self, groups: Sequence[Group], side: int) -> None:
        self.side = side
        self.inks: dict[int, list[PatchedInk]] = defaultdict(list)
        for group in groups:
            self.inks[group.label] += group.variants
        self.labels = np.array(sorted(self.inks))

    def draw(self, random: np.random.Generator, labels: Array, size: int) -> Array:
        """For each label in turn, `size` patches of one of its samples, all warped alike."""
        patches = np.zeros((len(labels), size, self.side, self.side), np.uint8)
        samples, places = random.random(len(labels)).tolist(), random.random((len(labels), size))
        jitter = random.integers(-_JITTER, _JITTER + 1, (len(labels), size, 2), np.int32)
        scale, stretch, slant = (random.normal(size=(len(labels), 3)) * _WARP_DEVIATIONS).T
        warps = np.column_stack([np.exp(scale + stretch), np.exp(scale - stretch), slant])
        for bag, label in enumerate(labels.tolist()):
            own = self.inks[label]
            ink = own[int(samples[bag] * len(own))]
            centres = ink.centres[(places[bag] * len(ink)).astype(np.intp)] + jitter[bag]
            ink.cut(centres, patches[bag], warps[bag])
        return patches.reshape(-1, self.side, self.side)
