"""A page's ink as runs, from which patches are cut when they are needed (paper A, section 6)."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numba import njit

from samehand.arrays import Array, Arrays, Mask
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError, TooLittleWritingError
from samehand.features.parts import parts_of
from samehand.ink.runs import Runs

_WIDEST = 2**16 - 1
AS_WRITTEN = np.array([1.0, 1.0, 0.0])
"""A warp: how many times wider and taller the writing is drawn, and the tangent of the slant added to it."""


@dataclass(frozen=True, eq=False)
class PatchedInk:
    """Ink, and where its patches lie. About 80 kB for a paragraph, whatever the patches' size."""

    first_runs: Array
    """For each row, and one more, the index of its first run."""
    runs: Array
    """The first column of each run, and the column after its last."""
    centres: Array
    """Column and row of each patch's centre, in reading order."""

    @classmethod
    def of(cls, mask: Mask, centres: Array) -> "PatchedInk":
        if mask.shape[1] > _WIDEST:
            raise DocumentError(f"The networks take pages up to {_WIDEST:,} pixels wide. Use --region.")
        runs = Runs.of(mask)
        return cls(
            np.searchsorted(runs.row, np.arange(len(mask) + 1)).astype(np.int32),
            np.column_stack([runs.start, runs.stop]).astype(np.uint16),
            np.rint(centres).astype(np.int32),
        )

    def arrays(self) -> Arrays:
        """A description of one page. Those of several pages may be joined, array by array."""
        own = {"first_runs": self.first_runs, "runs": self.runs, "centres": self.centres}
        return own | {"lengths": np.array([[len(array) for array in own.values()]])}

    @classmethod
    def pages_in(cls, description: Arrays) -> list["PatchedInk"]:
        ends = np.cumsum(description["lengths"], axis=0)[:-1].T
        split = map(np.split, (description[name] for name in ("first_runs", "runs", "centres")), ends)
        return [cls(*arrays) for arrays in zip(*split, strict=True)]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(array.tobytes() for array in self.arrays().values())).hexdigest()

    def __len__(self) -> int:
        return len(self.centres)

    def only(self, chosen: Array | slice) -> "PatchedInk":
        """The same ink with some of its patches."""
        return replace(self, centres=self.centres[chosen])

    def cut(self, centres: Array, into: Array, warp: Array = AS_WRITTEN) -> None:
        """Draw the ink around each centre, as 1 on 0, into blank squares. Past the page's edge is paper."""
        _cut(self.first_runs, self.runs, centres, warp, into)


def patched_ink(writing: Writing, patch: str) -> PatchedInk:
    """`char` patches lie on the characters' centres of gravity, and `allo` patches on the keypoints."""
    parts = parts_of(writing)
    if patch == "char":
        centres = np.array([character.centre for character in parts.layout.characters]).reshape(-1, 2)
    else:
        keypoints = parts.graph.keypoints
        centres = keypoints[np.lexsort((keypoints[:, 0], parts.line_of(keypoints)))]
    if len(centres) < 2:
        raise TooLittleWritingError("There are too few strokes to cut patches from. Give at least one line.")
    return PatchedInk.of(parts.layout.mask, centres)


def spread(available: int, wanted: int) -> Array:
    """Indices spread evenly over a sequence. They repeat when more are wanted than there are."""
    return (2 * np.arange(wanted) + 1) * available // (2 * wanted)


@njit(cache=True)
def _cut(first_runs: Array, runs: Array, centres: Array, warp: Array, patches: Array) -> None:
    side = patches.shape[1]
    half, wider, taller, slant = side // 2, warp[0], warp[1], warp[2]
    for patch in range(len(centres)):
        for y in range(side):
            down = (y - half) / taller
            row = centres[patch, 1] + math.floor(down + 0.5)
            if not 0 <= row < len(first_runs) - 1:
                continue
            left = centres[patch, 0] + slant * down - half / wider
            right = left + side / wider
            # Stored descriptions are data from a file: never read past the runs on their word.
            run, end = max(first_runs[row], 0), min(first_runs[row + 1], len(runs))
            beyond = end
            while run < beyond:
                middle = (run + beyond) // 2
                if runs[middle, 1] <= left:
                    run = middle + 1
                else:
                    beyond = middle
            while run < end and runs[run, 0] < right:
                start = int((runs[run, 0] - left) * wider + 0.5)
                stop = int((runs[run, 1] - left) * wider + 0.5)
                for x in range(max(start, 0), min(stop, side)):
                    patches[patch, y, x] = 1
                run += 1
