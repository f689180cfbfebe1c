"""A marker's comments in another ink, as distinct from a second colour of the writer's own.

Colour only raises the question. The shapes of the strokes, and where they stand, answer it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.cleaning.sorting import Sorting
from samehand.ink.ink import Ink
from samehand.ink.runs import Runs

DIRECTIONS = 12
CHORDS = (0.25, 0.6)
"""In stroke spacings."""
ENOUGH_TO_JUDGE = 55
"""Length of outline, in stroke spacings, on letter-sized marks: a word or two."""
RUNS_ENOUGH = 25_000
OTHER_HAND = 0.06
SURELY_OTHER_HAND = 0.11
"""Squared distances between two inks' histograms of stroke shapes, beyond what chance gives."""
MARKERS_COLOURS = ("red", "green")


@dataclass(frozen=True, eq=False)
class SecondHand:
    colour: str
    runs: Runs


def second_hands(page: Sorting, ink: Ink) -> Iterator[SecondHand]:
    if len(ink.colours) < 2:
        return
    spacing = page.spacing
    runs, colour = page.parts.runs, _colour_of_runs(page, ink)
    amounts = np.bincount(colour, minlength=len(ink.colours))
    names = [colour_name(rgb) for rgb in ink.colours]
    # A script may carry more marking than answer.
    main = int(np.argmax(amounts * np.where(np.isin(names, MARKERS_COLOURS), 1, 3)))
    others = [other for other in np.flatnonzero(amounts > 3 * spacing) if names[other] != names[main]]
    if not others:
        return
    own = runs[colour == main]
    for other in others:
        marks = runs[colour == other]
        intrudes = _intrudes(marks, own, spacing)
        if names[other] in MARKERS_COLOURS:
            distance = _distance(marks, own, spacing)
            foreign = (
                intrudes if np.isnan(distance) else distance > (OTHER_HAND / 3 if intrudes else OTHER_HAND)
            )
        else:
            slight = amounts[other] < amounts[main] / 3
            foreign = (
                slight
                and intrudes
                and _distance(marks, own, spacing, 2 * ENOUGH_TO_JUDGE) > SURELY_OTHER_HAND
            )
        if foreign:
            yield SecondHand(names[other], marks)


def colour_name(rgb: Array) -> str:
    hue, _, _ = cv2.cvtColor(rgb.reshape(1, 1, 3), cv2.COLOR_RGB2HSV)[0, 0]
    absorbed = 255 - rgb.astype(float)
    if np.ptp(absorbed) < 0.25 * absorbed.max():
        return "black"
    return ("red", "brown", "green", "blue", "red")[np.searchsorted((10, 30, 97, 150), hue)]


def _colour_of_runs(page: Sorting, ink: Ink) -> Array:
    """A component is of one ink, unless it is plainly two that cross."""
    parts = page.parts
    x, y = parts.runs.middle, parts.runs.row
    if page.turned:
        height, width = ink.mask.shape
        x, y, _ = (np.linalg.inv(page.from_ink) @ np.stack([x, y, np.ones_like(x)])).astype(np.intp)
        x, y = x.clip(0, width - 1), y.clip(0, height - 1)
    seen = ink.colour_at(y, x).astype(np.intp)
    kinds = len(ink.colours) + 1
    votes = np.bincount(parts.label * kinds + seen, minlength=len(parts) * kinds).reshape(-1, kinds)[:, 1:]
    mixed = votes.max(axis=1) < 0.88 * votes.sum(axis=1)
    return np.where(mixed[parts.label] & (seen > 0), seen - 1, votes.argmax(axis=1)[parts.label])


def _stroke_shapes(runs: Runs, spacing: float) -> Array:
    """For each letter-sized outline, its length in spacings, shared among pairs of successive directions."""
    spare = max(0, len(runs) - RUNS_ENOUGH) // 2
    runs = runs[spare : len(runs) - spare]
    top = runs.row[0]
    band = Runs((runs.row[-1] + 1 - top, runs.shape[1]), runs.row - top, runs.start, runs.stop)
    outlines = cv2.findContours(band.mask(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outlines = [outline[:, 0] for outline in outlines if len(outline) > 2.5 * spacing]
    if not outlines:
        return np.zeros((0, len(CHORDS) * DIRECTIONS**2))
    lengths = np.array([len(outline) for outline in outlines])
    points = np.concatenate(outlines).astype(np.float32)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    first = (np.cumsum(lengths) - lengths)[owner]
    histograms = []
    for chord in CHORDS:
        ahead = first + (np.arange(len(points)) - first + max(2, round(chord * spacing))) % lengths[owner]
        x, y = (points[ahead] - points).T
        direction = np.rint(np.arctan2(y, x) / (2 * np.pi) * DIRECTIONS).astype(np.intp) % DIRECTIONS
        pair = (owner * DIRECTIONS + direction) * DIRECTIONS + direction[ahead]
        histograms.append(np.bincount(pair, minlength=len(lengths) * DIRECTIONS**2).reshape(len(lengths), -1))
    return np.hstack(histograms) / (len(CHORDS) * spacing)


def _distance(marks: Runs, own: Runs, spacing: float, enough: float = ENOUGH_TO_JUDGE) -> float:
    """Chi-square between two inks' stroke shapes, less what chance explains. NaN if either has too little."""
    if (first := _stroke_shapes(marks, spacing)).sum() < enough:
        return np.nan
    if (second := _stroke_shapes(own, spacing)).sum() < enough:
        return np.nan
    means = [shapes.sum(axis=0) / shapes.sum() for shapes in (first, second)]
    chance = sum(
        np.square(shapes - shapes.sum(axis=1, keepdims=True) * mean).sum(axis=0)
        / max(shapes.sum() ** 2 - np.square(shapes.sum(axis=1)).sum(), 1)
        for shapes, mean in zip((first, second), means, strict=True)
    )
    return float(((np.square(means[0] - means[1]) - chance) / (means[0] + means[1] + 0.002)).sum())


def _intrudes(marks: Runs, own: Runs, spacing: float) -> bool:
    """Whether the marks are written over the main ink, or mostly outside its block."""
    cell = max(1, round(spacing / 3))
    taken = np.zeros((own.shape[0] // cell + 1, own.shape[1] // cell + 1), np.uint8)
    taken[own.row // cell, own.middle // cell] = 1
    over = cv2.dilate(taken, np.ones((3, 3), np.uint8))[marks.row // cell, marks.middle // cell].mean()
    left, right = np.percentile(own.middle, (0.5, 99.5))
    outside = np.mean((marks.middle < left - spacing) | (marks.middle > right + spacing))
    return bool(over > 0.15 or outside > 0.4)
