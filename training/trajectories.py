"""Guess the path that the pen took, and write it again as the same hand might: faster, or less joined."""

from collections import defaultdict
from collections.abc import Callable

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates
from variation import random_affine

from samehand.arrays import Array, Mask
from samehand.features.outlines import SPACING
from samehand.ink.skeleton import pruned_skeleton

Strokes = list[Array]
"""Each runs from where the pen lands to where it lifts. A point is the complex number x + iy."""


def strokes_of(mask: Mask) -> Strokes:
    """Walk the skeleton from left to right, going back over short dead ends as a pen does."""
    skeleton = pruned_skeleton(mask)
    ways: dict[complex, list[tuple[int, Array]]] = defaultdict(list)
    for number, path in enumerate(np.split(skeleton.points @ [1, 1j], skeleton.starts[1:-1])):
        ways[path[0]].append((number, path))
        ways[path[-1]].append((number, path[::-1]))

    def lateness(way: tuple[int, Array]) -> float:
        path = way[1]
        leads_on = len(ways[path[-1]]) > 1 and path[-1].real > path[0].real + 3
        return path.real.max() + SPACING / 2 * leads_on

    walked: set[int] = set()
    strokes: list[Strokes] = []
    for here in sorted(ways, key=lambda at: at.real + 0.3 * at.imag + SPACING * (len(ways[at]) > 1)):
        trail: Strokes = []
        way_back: Strokes = []
        strokes.append([])
        while (open_ways := [way for way in ways[here] if way[0] not in walked]) or trail:
            if open_ways:
                if sum(map(len, way_back)) > 1.4 * SPACING:
                    strokes.append([])
                    way_back = []
                number, path = min(open_ways, key=lateness)
                walked.add(number)
                strokes[-1] += [*way_back, path]
                trail.append(path)
                way_back = []
            else:
                path = trail.pop()[::-1]
                way_back.append(path)
            here = path[-1]
    return [np.concatenate(paths) for paths in strokes if paths]


def drawn(strokes: Strokes, random: np.random.Generator, warp: Callable[[Array], Array] = np.copy) -> Mask:
    points = np.concatenate(strokes).astype(np.complex64).view(np.float32).reshape(-1, 2)
    points = warp(points - points.min(axis=0))
    points += 8 - points.min(axis=0)
    sixteenths = np.split(np.rint(16 * points).astype(np.int32), np.cumsum(list(map(len, strokes)))[:-1])
    paper = np.zeros(points.max(axis=0)[::-1].astype(int) + 9, np.uint8)
    cv2.polylines(paper, sixteenths, False, 255, 2, cv2.LINE_AA, shift=4)
    return cv2.threshold(paper, random.uniform(100, 250), 255, cv2.THRESH_BINARY)[1]


def rounded(stroke: Array, blur: float, dwell: float = 0.0) -> Array:
    """Smooth over time. A pen that dwells in its turns keeps them sharper."""
    if len(stroke) < 6:
        return stroke
    moves = np.diff(gaussian_filter1d(stroke, 1.5, mode="nearest"))
    turns = np.abs(np.angle(moves[1:] * moves[:-1].conj()))
    times = np.r_[0, np.cumsum(np.abs(moves) + dwell * np.r_[0, turns] + 1e-3)]
    in_time = np.interp(np.linspace(0, times[-1], int(times[-1]) + 2), times, stroke)
    return gaussian_filter1d(in_time, blur, mode="nearest")


def _linked(strokes: Strokes, share: float, random: np.random.Generator) -> Strokes:
    """Leave the pen down between some strokes and the one that begins nearest to their end."""
    beginnings = np.array([stroke[0] for stroke in strokes])
    long, waiting = np.array([len(stroke) > 8 for stroke in strokes]), np.ones(len(strokes), bool)
    linked = []
    for at in range(len(strokes)):
        parts: Strokes = []
        while waiting[at]:
            waiting[at] = False
            parts.append(strokes[at])
            end = strokes[at][-1]
            gaps = np.where(waiting & long, np.abs(beginnings - end - 0.2 * SPACING), np.inf)
            if long[at] and random.random() < share and gaps.min() < 1.2 * SPACING:
                at = int(gaps.argmin())
                parts.append(np.linspace(end, beginnings[at], int(abs(beginnings[at] - end)) + 2))
        if parts:
            linked.append(np.concatenate(parts))
    return linked


def joined(strokes: Strokes, random: np.random.Generator) -> Mask:
    return drawn([rounded(s, 1.5) for s in _linked(strokes, random.uniform(0.4, 0.9), random)], random)


def unjoined(strokes: Strokes, random: np.random.Generator) -> Mask:
    """Lift the pen on the level and rising strokes between letters, as many do in a second alphabet."""
    points = np.concatenate(strokes)
    inked = np.zeros((int(points.imag.max()) + 2, int(points.real.max()) + 2), np.uint8)
    inked[points.imag.astype(int), points.real.astype(int)] = 1
    alone_in_column = cv2.boxFilter(inked, -1, (3, int(SPACING)), normalize=False) < 8
    share, kept = random.uniform(0.5, 1), []
    for stroke in (rounded(stroke, 1) for stroke in strokes):
        landed = 0
        if len(stroke) >= 15:
            rise = -np.angle(np.gradient(gaussian_filter1d(stroke, 2, mode="nearest")))
            link = (
                (rise > -0.3)
                & (rise < 1.1)
                & alone_in_column[stroke.imag.astype(int), stroke.real.astype(int)]
            )
            for start, stop in np.flatnonzero(np.diff(np.r_[0, link, 0])).reshape(-1, 2):
                if stop - start >= 5 and random.random() < share:
                    kept.append(stroke[landed : start + int((stop - start) * random.uniform(0, 0.4))])
                    landed = stop
        kept.append(stroke[landed:])
    return drawn([stroke for stroke in kept if len(stroke) > 3], random)


def _wobble(points: Array, wavelength: float, random: np.random.Generator) -> Array:
    """A smooth random field of unit size, for x and for y."""
    waves = random.normal(0, 2 * np.pi / wavelength, (2, 6)).astype(np.float32)
    phases = random.uniform(0, 2 * np.pi, 6).astype(np.float32)
    return np.sin(points @ waves + phases) @ random.normal(0, 3**-0.5, (6, 2)).astype(np.float32)


def _flattened(points: Array, share: float) -> Array:
    """Shrink the middle zone by `share`, drawing ink towards the spine of its line."""
    cell = 4
    columns, rows = (points / cell).astype(int).T
    density = np.zeros((rows.max() + 2, columns.max() + 2), np.float32)
    np.add.at(density, (rows, columns), 1)
    reach = 0.55 * SPACING / cell
    density = cv2.GaussianBlur(
        density, (0, 0), sigmaX=4 * reach, sigmaY=reach, borderType=cv2.BORDER_CONSTANT
    )
    pull = np.gradient(np.log(density + 0.05 * density.max()), axis=0) * reach**2 * cell
    shift = map_coordinates(pull, points[:, ::-1].T / cell - 0.5, order=1, mode="nearest")
    return points + np.c_[np.zeros_like(shift), 1.8 * share * shift]


def hurried(strokes: Strokes, haste: float, random: np.random.Generator) -> Mask:
    """With rounder corners, collapsed loops, joined and dropped strokes, more width and slant, and drift."""
    blur, dwell = 1 + 9 * haste * random.uniform(0.5, 1.2), random.uniform(0, 5)
    dropped, skimped = haste * random.uniform(0, 0.4), int(haste * random.uniform(0, 6))
    kept = [
        s[: max(len(s) - skimped, len(s) // 2 + 1)]
        for s in strokes
        if len(s) > 15 or random.random() > dropped
    ]
    linked = _linked(kept, haste * max(random.uniform(-0.3, 0.6), 0), random)

    def warp(points: Array) -> Array:
        points = _flattened(points, haste * random.uniform(0, 0.4))
        points = points + haste * (0.8 * _wobble(points, 70, random) + 3.5 * _wobble(points, 400, random))
        widen, lean = haste * random.uniform(0, 0.3), haste * random.normal(0.08, 0.1)
        return points @ random_affine(random, widen=widen, lean=lean).T

    return drawn([rounded(stroke, blur, dwell) for stroke in linked], random, warp)
