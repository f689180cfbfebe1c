"""A character's 512 gradient, structural and concavity bits, after Srihari, Cha, Arora and Lee (2002).

The character is cut into 4 x 4 cells of equal ink. Each cell has 12 gradient bits, 12 structural bits and 8
concavity bits, and a bit is set when enough of the cell's pixels show its trait.
"""

import numpy as np
from numba import njit

from samehand.arrays import Array, Mask
from samehand.ink.thinning import NEIGHBOURS

BITS = 512
DENSE, LEVEL_STROKE, UPRIGHT_STROKE, OPEN_UP, OPEN_DOWN, OPEN_LEFT, OPEN_RIGHT, HOLE = range(8)
_STEPS = np.array(NEIGHBOURS)


def gsc_bits(character: Mask) -> Array:
    """192 gradient, 192 structural and 128 concavity bits; within each, cell after cell in reading order."""
    return _bits(character, _STEPS)


@njit(cache=True)
def _bits(character: Array, steps: Array) -> Array:
    height, width = character.shape
    ink = np.zeros((height + 4, width + 4), np.int32)
    per_row, per_column = np.zeros(height + 4), np.zeros(width + 4)
    for row in range(2, height + 2):
        for column in range(2, width + 2):
            if character[row - 2, column - 2]:
                ink[row, column] = 1
                per_row[row] += 1
                per_column[column] += 1
    band, strip = _quarters(per_row), _quarters(per_column)
    gradient, structure = _edge_counts(ink, band, strip, steps)
    concavity, area = _concavity_counts(ink, band, strip)

    bits = np.zeros(BITS, np.bool_)
    for cell in range(16):
        side = np.sqrt(area[cell])
        for trait in range(12):
            bits[12 * cell + trait] = gradient[cell, trait] > 0.25 * side
            # A corner is a pixel or two however large the character is.
            bits[192 + 12 * cell + trait] = structure[cell, trait] > (0.25 * side if trait < 8 else 0)
        for trait in range(8):
            bits[384 + 8 * cell + trait] = (
                concavity[cell, trait] > (0.4 if trait == DENSE else 0.1) * area[cell]
            )
    return bits


@njit(cache=True)
def _quarters(profile: Array) -> Array:
    """For each row or column, the quarter of the ink in which its middle lies."""
    quarters, total, passed = np.zeros(len(profile), np.int64), profile.sum(), 0.0
    for index, count in enumerate(profile):
        quarters[index] = min(3, int(4 * (passed + count / 2) / total))
        passed += count
    return quarters


@njit(cache=True)
def _edge_counts(ink: Array, band: Array, strip: Array, steps: Array) -> tuple[Array, Array]:
    gradient, structure = np.zeros((16, 12)), np.zeros((16, 12))
    # Sobel's gradient, in degrees clockwise from north, as `steps` are.
    facing = np.full(ink.shape, -1, np.int16)
    for row in range(1, ink.shape[0] - 1):
        for column in range(1, ink.shape[1] - 1):
            north = east = 0
            for offset in range(-1, 2):
                north += (2 - abs(offset)) * (ink[row - 1, column + offset] - ink[row + 1, column + offset])
                east += (2 - abs(offset)) * (ink[row + offset, column + 1] - ink[row + offset, column - 1])
            if north or east:
                facing[row, column] = round(np.degrees(np.arctan2(east, north))) % 360
    for row in range(1, ink.shape[0] - 1):
        for column in range(1, ink.shape[1] - 1):
            if facing[row, column] < 0:
                continue
            cell = 4 * band[row] + strip[column]
            gradient[cell, (facing[row, column] + 14) // 30 % 12] += 1
            # Eight straight edges: both neighbours along the edge face the way that it does.
            side = (facing[row, column] + 22) // 45 % 8
            down, right = steps[(side + 2) % 8, 0], steps[(side + 2) % 8, 1]
            one, other = facing[row + down, column + right], facing[row - down, column - right]
            structure[cell, side] += _faces(one, 45 * side) and _faces(other, 45 * side)
            # Four corners: the edges that leave the pixel both ways are a right angle apart.
            if side % 2:
                first, second = (side + 7) % 8, (side + 1) % 8
                one = facing[row + steps[first, 0], column + steps[first, 1]]
                other = facing[row + steps[second, 0], column + steps[second, 1]]
                structure[cell, 8 + side // 2] += _faces(one, 45 * second) and _faces(other, 45 * first)
    return gradient, structure


@njit(cache=True)
def _faces(facing: int, degrees: int) -> bool:
    return facing >= 0 and abs((facing - degrees + 180) % 360 - 180) <= 30


@njit(cache=True)
def _concavity_counts(ink: Array, band: Array, strip: Array) -> tuple[Array, Array]:
    height, width = ink.shape
    top, bottom = np.full(width, height), np.full(width, -1)
    left, right = np.full(height, width), np.full(height, -1)
    level, upright = np.zeros(ink.shape, np.int32), np.zeros(ink.shape, np.int32)
    for row in range(2, height - 2):
        for column in range(2, width - 2):
            if ink[row, column]:
                top[column], bottom[column] = min(top[column], row), row
                left[row], right[row] = min(left[row], column), column
                level[row, column] = level[row, column - 1] + 1
                upright[row, column] = upright[row - 1, column] + 1

    counts, area = np.zeros((16, 8)), np.zeros(16)
    long = 0.4 * (max(height, width) - 4)
    # Going backwards carries each run's full length to all its pixels.
    for row in range(height - 3, 1, -1):
        for column in range(width - 3, 1, -1):
            cell = 4 * band[row] + strip[column]
            area[cell] += 1
            if ink[row, column]:
                level[row, column] = max(level[row, column], level[row, column + 1])
                upright[row, column] = max(upright[row, column], upright[row + 1, column])
                counts[cell, DENSE] += 1
                counts[cell, LEVEL_STROKE] += level[row, column] > long
                counts[cell, UPRIGHT_STROKE] += upright[row, column] > long
                continue
            # Rays from a white pixel: one that escapes makes a concavity, and none a hole.
            up, down = int(row < top[column]), int(row > bottom[column])
            leftward, rightward = int(column < left[row]), int(column > right[row])
            escapes = up + down + leftward + rightward
            if escapes == 0:
                counts[cell, HOLE] += 1
            elif escapes == 1:
                counts[
                    cell, OPEN_UP * up + OPEN_DOWN * down + OPEN_LEFT * leftward + OPEN_RIGHT * rightward
                ] += 1
    return counts, area
