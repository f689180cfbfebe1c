"""Text lines, as the ridges of the ink after anisotropic Gaussian smoothing (paper A 4; paper B II-A 2)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from samehand.arrays import Array
from samehand.layout.letters import Letters
from samehand.layout.pieces import members

_CELLS = 8
"""Rows of the density map to one unit of smoothing."""
_STRETCH = 4
"""A cell is this many times wider than high."""
_SIGMA_ALONG, _SIGMA_ACROSS = 2.5, 0.42
"""In units."""
_FAINTEST_RIDGE = 0.12
"""As a share of the density on a typical line."""


@dataclass(eq=False)
class _Ridge:
    rows: Array
    """The ridge's row in each column of the density map, and NaN where it is absent."""
    mass: float

    @property
    def columns(self) -> Array:
        return np.flatnonzero(~np.isnan(self.rows))


@dataclass(frozen=True, eq=False)
class _Density:
    """The smoothed ink on a coarse grid, whose cells follow the size of the writing."""

    cell_rows: Array
    cell_columns: Array
    """The cell of each ink pixel."""
    map: Array
    """1 on a typical line."""

    @classmethod
    def of(cls, rows: Array, columns: Array, unit: float) -> "_Density":
        cell = unit / _CELLS
        cell_rows = ((rows - rows.min()) / cell).astype(np.int32) + _CELLS
        cell_columns = ((columns - columns.min()) / (cell * _STRETCH)).astype(np.int32)
        height, width = int(cell_rows.max()) + _CELLS + 1, int(cell_columns.max()) + 1
        counts = np.bincount(cell_rows * width + cell_columns, minlength=height * width)
        smooth = cv2.GaussianBlur(
            counts.reshape(height, width).astype(np.float32),
            (0, 0),
            sigmaX=_SIGMA_ALONG * _CELLS / _STRETCH,
            sigmaY=_SIGMA_ACROSS * _CELLS,
            borderType=cv2.BORDER_CONSTANT,
        )
        return cls(cell_rows, cell_columns, smooth / np.median(smooth[cell_rows[::7], cell_columns[::7]]))

    def crests(self, faintest: float) -> Array:
        crest, inner = np.zeros(self.map.shape, bool), self.map[1:-1]
        crest[1:-1] = (inner > self.map[:-2]) & (inner >= self.map[2:]) & (inner > faintest)
        return crest

    def pitch(self) -> float:
        """The usual distance between strong crests, in units; 2 if there is only one line."""
        columns, rows = np.nonzero(self.crests(0.5).T)
        steps = np.diff(rows)[np.diff(columns) == 0]
        return float(np.median(steps)) / _CELLS if len(steps) > self.map.shape[1] / 4 else 2.0


def line_labels(letters: Letters) -> Array:
    """For each ink pixel its line, counted from the top; -1 for stray marks far from any line."""
    columns, height = letters.ink.columns, letters.text_height
    rows = letters.ink.rows + columns * np.float32(
        dominant_slope(letters.ink.rows, columns, height / 4, limit=30)
    )
    # The unit of smoothing is half the pitch of the lines, as a first look with the text height finds it.
    pitch = 0.8 * height * _Density.of(rows[::5], columns[::5], 0.8 * height).pitch()
    unit = float(np.clip(pitch / 2, 0.6 * height, 1.6 * height))
    density = _Density.of(rows, columns, unit)
    cell_rows, cell_columns = density.cell_rows, density.cell_columns
    ridges = _join(_ridges(density))
    if not ridges:
        return np.zeros(len(rows), np.int32)

    # A ridge that owns next to no whole components runs through the tails of its neighbours' letters.
    for _ in range(2):
        spines = np.array([ridge.rows for ridge in ridges])
        basin, distance = _basins(density.map, spines)
        nearest, away = basin[cell_rows, cell_columns], distance[cell_rows, cell_columns]
        labels = _keep_components_whole(letters.components, nearest, away, len(ridges))
        owned = np.bincount(labels[labels >= 0], minlength=len(ridges))
        reached = np.bincount(nearest[nearest >= 0], minlength=len(ridges))
        real = (owned >= 0.5 * reached) & (owned >= 0.25 * height**2)
        if real.all() or not real.any():
            break
        ridges = [ridge for ridge, keep in zip(ridges, real, strict=True) if keep]
    return labels


def dominant_slope(rows: Array, columns: Array, bin_height: float, *, limit: float) -> float:
    """The rise per column, within `limit` degrees, along which the ink piles up most sharply."""
    stride = len(rows) // 8000 + 1
    y, x = rows[::stride] / bin_height, columns[::stride] / bin_height
    slopes = np.tan(np.radians(np.arange(-limit, limit + 0.1, 0.5)))
    # A word or two pile up along any tall stroke, so they need good reason to leave the level.
    return float(slopes[np.argmax(_sharpness(y, x, slopes) * (1 - 0.5 * np.abs(slopes)))])


@njit(cache=True)
def _sharpness(y: Array, x: Array, slopes: Array) -> Array:
    sharpness = np.zeros(len(slopes))
    reach = np.abs(slopes).max() * x.max()
    profile = np.zeros(int(y.max() + 2 * reach) + 3)
    for index, slope in enumerate(slopes):
        profile[:] = 0
        for pixel in range(len(y)):
            place = y[pixel] + slope * x[pixel] + reach
            profile[int(place)] += 1 - (place - int(place))
            profile[int(place) + 1] += place - int(place)
        for count in profile:
            sharpness[index] += count * count
    return sharpness


def _ridges(density: _Density) -> list[_Ridge]:
    crest = density.crests(_FAINTEST_RIDGE)
    rows, columns = np.nonzero(crest)
    ridges = []
    for own in members(cv2.connectedComponents(crest.view(np.uint8), connectivity=8)[1][rows, columns]):
        course = np.full(crest.shape[1], np.nan)
        course[columns[own]] = rows[own]
        ridges.append(_Ridge(course, float(density.map[rows[own], columns[own]].sum())))
    return ridges


def _join(fragments: list[_Ridge]) -> list[_Ridge]:
    """Join the fragments of each line, strongest first, and drop those that shadow a stronger one."""
    lines: list[_Ridge] = []
    courses = np.zeros((len(fragments), len(fragments[0].rows) if fragments else 0))
    for fragment in sorted(fragments, key=lambda ridge: -ridge.mass):
        own = fragment.columns
        offsets = np.abs(courses[: len(lines), own] - fragment.rows[own])
        apart = np.minimum(np.median(offsets, axis=1), offsets[:, [0, -1]].min(axis=1) + 0.25 * _CELLS)
        if not lines or apart.min() > _CELLS:
            index = len(lines)
            lines.append(fragment)
        else:
            index = int(apart.argmin())
            lines[index].rows = np.where(np.isnan(lines[index].rows), fragment.rows, lines[index].rows)
        known = lines[index].columns
        # Between fragments the line runs straight, and past its ends it runs level.
        courses[index] = np.interp(np.arange(courses.shape[1]), known, lines[index].rows[known])
    for line, course in zip(lines, courses, strict=False):
        reach = slice(max(0, line.columns[0] - 4), line.columns[-1] + 5)
        line.rows[reach] = course[reach]
    return sorted(lines, key=lambda line: float(np.nanmean(line.rows)))


@njit(cache=True)
def _basins(density: Array, spines: Array) -> tuple[Array, Array]:
    """Grow each ridge down the level sets of the density until it meets its neighbour in the valley.

    Gives each cell's ridge, and its distance from that ridge in units.
    """
    height, width = density.shape
    basin = np.full((height, width), -1, np.int32)
    distance = np.full((height, width), np.inf, np.float32)
    for column in range(width):
        present = np.flatnonzero(~np.isnan(spines[:, column]))
        present = present[np.argsort(spines[present, column])]
        top = 0
        for place, ridge in enumerate(present):
            crest, bottom = spines[ridge, column], height
            if place + 1 < len(present):
                # Where one line has a gap the valley slides up to its ridge, so keep it near the middle.
                span = spines[present[place + 1], column] - crest
                first, last = int(crest + 0.35 * span), int(crest + 0.65 * span)
                bottom = first + density[first : last + 1, column].argmin() + 1
            for row in range(top, bottom):
                basin[row, column], distance[row, column] = ridge, abs(row - crest) / _CELLS
            top = bottom
    return basin, distance


def _keep_components_whole(components: Array, nearest: Array, away: Array, lines: int) -> Array:
    """Give each component to one line, unless it reaches well into the cores of two."""
    count = int(components.max()) + 1
    near = away < 2.5
    slots = components[near].astype(np.int64) * lines + nearest[near]
    closeness = np.exp(-2 * np.square(away[near]))
    votes = np.bincount(slots, closeness, count * lines).reshape(count, lines)
    best = votes.max(axis=1)
    shared = votes > 0.3 * best[:, None]
    labels = np.where(best > 0, votes.argmax(axis=1), -1)[components]
    cut = (shared.sum(axis=1) > 1)[components] & near
    cut[cut] = shared[components[cut], nearest[cut]]
    labels[cut] = nearest[cut]
    return labels
