"""The basic network's first convolution and pooling, which on a CPU are half its work unless done by table.

Ink is 0 or 1, so a row of a pooled cell's window is one of few bit patterns, and most windows are blank.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from samehand.arrays import Array

MAPS, _FILTER = 8, 5
_SUMS = 4 * MAPS
"""Each map at each of a pooled cell's four places."""
_SILENT = 255
"""In place of the sum that won, where the ReLU let none through."""


class FirstStage(nn.Conv2d):
    """Eight maps of 56 x 56 from 5 x 5 filters, max-pooled to 28 x 28, and their ReLU."""

    def __init__(self, stride: int, padding: int) -> None:
        super().__init__(1, MAPS, _FILTER, stride, padding)

    def forward(self, patches: Tensor) -> Tensor:
        """`patches` is count x side x side, of 0 and 1 as uint8."""
        if patches.device.type != "cpu":
            return self.by_convolution(patches)
        stride, padding = self.stride[0], int(self.padding[0])
        with torch.autocast("cpu", enabled=False):
            table = _table(self.weight[:, 0], stride)
        pooled = _Pooled.apply(table, self.bias, _patterns(patches.numpy(), stride, padding))
        return pooled.permute(0, 3, 1, 2)

    def by_convolution(self, patches: Tensor) -> Tensor:
        return nn.functional.max_pool2d(super().forward(patches[:, None].float()), 2).relu()


def _table(filters: Tensor, stride: int) -> Tensor:
    """For each row of the window and each pattern of ink in it, what it adds to each of the sums."""
    window = _FILTER + stride
    shifts = [(left, stride - left, top, stride - top) for top in (0, stride) for left in (0, stride)]
    placed = torch.cat([nn.functional.pad(filters, shift) for shift in shifts])
    bits = (torch.arange(2**window)[:, None] >> torch.arange(window)) & 1
    return (bits.float() @ placed.permute(1, 2, 0)).contiguous()


class _Pooled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, bias: Tensor, patterns: Array) -> Tensor:
        pooled, cells, winners = _pool(table.detach().numpy(), bias.detach().numpy(), patterns)
        context.kept = (table.shape, bias.detach().numpy() > 0, patterns, cells, winners)
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        shape, blank_fires, patterns, cells, winners = context.kept
        of_table, of_bias = torch.zeros(shape), torch.zeros(MAPS)
        of_cells = gradient.contiguous().numpy().reshape(-1, MAPS)
        _spread(of_cells, blank_fires, patterns, cells, winners, of_table.numpy(), of_bias.numpy())
        return of_table, of_bias, None


@njit(cache=True)
def _patterns(patches: Array, stride: int, padding: int) -> Array:
    """For each pooled cell, its window as 64 bits: a byte for each row, and in it a bit for each column."""
    count, side, _ = patches.shape
    window, step = _FILTER + stride, 2 * stride
    cells = (side + 2 * padding - window) // step + 1
    patterns = np.zeros((count, cells, cells), np.int64)
    row = np.zeros(side + 2 * padding + 8, np.uint8)
    windows = np.zeros(cells, np.int64)
    for patch in range(count):
        for y in range((cells - 1) * step + window):
            if padding <= y < side + padding:
                for x in range(side):
                    row[padding + x] = patches[patch, y - padding, x]
            else:
                row[:] = 0
            for cell in range(cells):
                bits = 0
                for x in range(7):
                    bits |= row[np.uint32(cell * step + x)] << x
                windows[cell] = windows[cell] >> 8 | (bits & (2**window - 1)) << 8 * (window - 1)
            if y >= window - 1 and (y - window + 1) % step == 0:
                for cell in range(cells):
                    patterns[patch, (y - window + 1) // step, cell] = windows[cell]
    return patterns


@njit(cache=True, fastmath=True)
def _pool(table: Array, bias: Array, patterns: Array) -> tuple[Array, Array, Array]:
    """The pooled maps; the cells that have ink; and for each of those and each map, the sum that won."""
    flat = patterns.reshape(-1)
    pooled = np.empty((len(flat), MAPS), np.float32)
    cells, winners = np.empty(len(flat), np.uint32), np.empty((len(flat), MAPS), np.uint8)
    sums, inked = np.empty(_SUMS, np.float32), 0
    for cell in range(len(flat)):
        for own in range(MAPS):
            pooled[cell, own] = max(bias[own], 0)
        cells[inked] = cell
        inked += flat[cell] != 0
    for place in range(inked):
        cell = cells[place]
        for own in range(_SUMS):
            sums[own] = 0
        for y in range(len(table)):
            added = table[y, np.uint8(flat[cell] >> 8 * y)]
            for own in range(len(added)):
                sums[own] += added[own]
        for own in range(MAPS):
            best, winner = sums[own], own
            for other in range(own + MAPS, _SUMS, MAPS):
                winner = other if sums[other] > best else winner
                best = max(best, sums[other])
            best += bias[own]
            pooled[cell, own] = max(best, 0)
            winners[place, own] = winner if best > 0 else _SILENT
    return pooled.reshape((*patterns.shape, MAPS)), cells[:inked], winners


@njit(cache=True, fastmath=True)
def _spread(
    gradient: Array,
    blank_fires: Array,
    patterns: Array,
    cells: Array,
    winners: Array,
    table: Array,
    bias: Array,
) -> None:
    flat = patterns.reshape(-1)
    of_blank, passed, sums = np.zeros(MAPS, np.float32), np.empty(MAPS, np.float32), np.empty(MAPS, np.uint8)
    for cell in range(len(flat)):
        blank = np.float32(flat[cell] == 0)
        for own in range(MAPS):
            of_blank[own] += blank * gradient[cell, own]
    bias += of_blank * blank_fires
    for place, cell in enumerate(cells):
        for own in range(MAPS):
            passed[own] = gradient[cell, own] * (winners[place, own] != _SILENT)
            sums[own] = winners[place, own] % _SUMS
            bias[own] += passed[own]
        for y in range(len(table)):
            pattern = np.uint8(flat[cell] >> 8 * y)
            for own in range(MAPS if pattern else 0):
                table[y, pattern, sums[own]] += passed[own]
