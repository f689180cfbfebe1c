"""Characters, cut apart at the bases of water reservoirs (paper A, section 4, after Pal and Datta, 2003).

Water poured on a word from above gathers where Latin letters join, near the lower baseline. Letters that hang
from a headline join at the top, so for them the water is poured from below.
"""

from itertools import pairwise

import numpy as np
from numba import njit

from samehand.arrays import Array
from samehand.layout.pieces import Piece, members
from samehand.layout.zones import upright_columns


def cut_characters(word: Piece, components: Array, slant: float, body: float, headline: bool) -> list[Piece]:
    """The word's characters from left to right. `components` gives each pixel's connected component."""
    columns = upright_columns(word, slant)
    columns -= columns.min()
    depths = word.rows[-1] - word.rows if headline else word.rows - word.rows[0]
    labels = np.zeros(len(columns), np.int32)
    spans: list[tuple[int, int]] = []
    for own in sorted(members(components - components.min()), key=len, reverse=True):
        own_columns = columns[own]
        left, right = int(own_columns.min()), int(own_columns.max()) + 1
        # An accent, or a bar that was drawn apart, belongs to the character that it lies over.
        overlaps = [min(right, end) - max(left, start) for start, end in spans]
        if overlaps and max(overlaps) > 0.6 * (right - left):
            labels[own] = int(np.argmax(overlaps))
            continue
        cuts = left + reservoir_cuts(depths[own], own_columns - left, body)
        labels[own] = len(spans) + np.searchsorted(cuts, own_columns, side="right")
        borders = [left, *cuts.tolist(), right]
        spans += pairwise(borders)
    place = np.argsort(np.argsort([start + end for start, end in spans]))
    return [word[own] for own in members(place[labels])]


@njit(cache=True)
def reservoir_cuts(depths: Array, columns: Array, body: float) -> Array:
    """The columns, from 0, at which to cut one component. `depths` grow in the direction the water falls."""
    width = columns.max() + 1
    floor, underside = np.full(width, depths.max()), np.zeros(width, np.int64)
    for depth, column in zip(depths, columns):  # noqa: B905 (Numba has no `strict`)
        floor[column] = min(floor[column], depth)
        underside[column] = max(underside[column], depth)
    left_rim, right_rim = floor.copy(), floor.copy()
    for column in range(1, width):
        left_rim[column] = min(left_rim[column - 1], floor[column])
        right_rim[-column - 1] = min(right_rim[-column], floor[-column - 1])
    water = floor - np.maximum(left_rim, right_rim)

    # A base is a cut only if one thin stroke lies under it, and it leaves a letter's width on both sides.
    narrowest = max(2, int(0.55 * body))
    free = (water >= 0.35 * body) & (underside - floor <= 0.45 * body)
    free[:narrowest] = False
    free[max(0, width - narrowest) :] = False
    cut = np.zeros(width, np.bool_)
    while free.any():
        base = np.where(free, floor, -1).argmax()
        start, end = base, base
        while start > 0 and water[start - 1] >= 0.35 * body:
            start -= 1
        while end + 1 < width and water[end + 1] >= 0.35 * body:
            end += 1
        last = base
        while last < end and free[last + 1] and floor[last + 1] == floor[base]:
            last += 1
        base = (base + last) // 2
        cut[base] = True
        free[max(0, min(start, base - narrowest)) : max(end, base + narrowest) + 1] = False
    return np.flatnonzero(cut)


def hangs_from_headline(words: list[Piece]) -> bool:
    """Whether long level strokes lie mostly above the words' middles, as in Bengali and Devanagari."""
    high, low = np.sum([_level_ink(word.rows, word.columns) for word in words], axis=0)
    return bool(high > 2.2 * low and high > 0.02 * sum(len(word.rows) for word in words))


@njit(cache=True)
def _level_ink(rows: Array, columns: Array) -> tuple[int, int]:
    """The pixels in long level runs above the word's middle row, and those below it."""
    quartile = len(rows) // 4
    middle, long = rows[2 * quartile], 0.9 * (rows[3 * quartile] - rows[quartile])
    high = low = start = 0
    for pixel in range(1, len(rows) + 1):
        if pixel < len(rows) and rows[pixel] == rows[start] and columns[pixel] == columns[pixel - 1] + 1:
            continue
        # A hyphen is all one level stroke, and says nothing.
        if long <= pixel - start and pixel - start < quartile:
            if rows[start] < middle:
                high += pixel - start
            else:
                low += pixel - start
        start = pixel
    return high, low
