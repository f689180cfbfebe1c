"""Simulated strikes, doodles and comments on real writing, to fit and to measure their removal."""

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.components import Components
from samehand.layout.pieces import Box

STRIKES = ("single", "double", "slanted", "cross", "wavy", "zigzag", "scribble", "loops")


def word_boxes(mask: Mask, spacing: float) -> list[Box]:
    """Left, top, right and bottom of the word-sized groups of ink."""
    groups = Components.of(
        cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((1, round(0.9 * spacing) | 1), np.uint8))
    )
    width, height = groups.width / spacing, groups.height / spacing
    wordlike = (width > 1.5) & (width < 16) & (height > 0.9) & (height < 6) & (width > 0.7 * height)
    boxes = np.stack([groups.left, groups.top, groups.right, groups.bottom], axis=1)[wordlike]
    return [(left, top, right, bottom) for left, top, right, bottom in boxes.tolist()]


def strike(mask: Mask, box: Box, kind: str, pen: float, random: np.random.Generator) -> list[Array]:
    """Strike out the word in `box`, in place, in one of the ways in `STRIKES`. Returns the pen's paths."""
    left, top, right, bottom = box
    width = right - left
    # The body of a word is where most strokes are crossed along a row.
    crossings = np.cumsum(np.square(np.count_nonzero(np.diff(mask[top:bottom, left:right]), axis=1)) + 1e-6)
    upper, middle, lower = top + np.searchsorted(crossings, crossings[-1] * np.array([0.1, 0.5, 0.9]))
    body = max(lower - upper, 3 * pen)
    t = np.linspace(0, 1, 240)

    def line(offset: float, rise: float) -> Array:
        start, stop = left - random.uniform(-0.12, 0.15) * width, right + random.uniform(-0.12, 0.15) * width
        y = middle + body * (offset + rise * (0.5 - t) + _wobble(t, random.uniform(0.02, 0.1), random))
        return np.column_stack([start + t * (stop - start), y])

    paths = [line(random.normal(0, 0.1), random.normal(0, 0.25))]
    if kind == "double":
        offsets = np.linspace(-1, 1, random.integers(2, 4)) * random.uniform(0.12, 0.35)
        paths = [line(offset, random.normal(0, 0.25)) for offset in offsets]
    elif kind in ("slanted", "cross"):
        rise = random.uniform(0.7, 1.6) * random.choice([1, 1, -1])
        paths = [line(random.normal(0, 0.1), sign * rise) for sign in ((1, -1) if kind == "cross" else (1,))]
    elif kind in ("wavy", "zigzag"):
        waves = width / body * (random.uniform(0.5, 1.1) if kind == "wavy" else random.uniform(1.3, 3))
        phase = 2 * np.pi * waves * (t + _wobble(t, 0.03, random)) + random.uniform(0, 7)
        swing = body * (1 + _wobble(t, 0.25, random))
        swing *= 0.3 * np.sin(phase) if kind == "wavy" else 0.45 * np.arcsin(np.sin(phase))
        paths[0] += np.column_stack([-random.uniform(0, 0.6) * swing, swing])
    elif kind == "loops":
        phase = 2 * np.pi * random.uniform(1.5, 4) * max(1, width / body / 2) * t + random.uniform(0, 7)
        radius = body * random.uniform(0.35, 0.6) * (1 + _wobble(t, 0.3, random))
        x = left + 0.4 * body + t * (width - 0.8 * body) + radius * np.cos(phase + random.normal(0.4, 0.4))
        paths = [np.column_stack([x, middle + radius * np.sin(phase) + body * _wobble(t, 0.1, random)])]
    elif kind == "scribble":
        phase = 2 * np.pi * random.uniform(1.2, 6) * t + random.uniform(0, 7)
        reach = random.uniform(0.25, 0.55)
        x = left + width * (
            0.5 + (1 - 2 * reach) * (t - 0.5) + reach * np.cos(phase) * (1 + _wobble(t, 0.15, random))
        )
        y = body * (
            random.uniform(0.1, 0.45) * np.sin(phase + random.normal(0, 0.5)) + _wobble(t, 0.3, random)
        )
        paths = [np.column_stack([x, middle + y])]
    _draw(mask, paths, pen * random.uniform(0.6, 1.2), random)
    return paths


def doodle(size: int, pen: float, random: np.random.Generator) -> Mask:
    """A square picture of a spiral, a flower, a star, a few boxes and rings, a chart, a blot or a tangle."""
    t = np.linspace(0, 1, 400)
    kind = random.integers(7)
    if kind == 0:
        paths = [t * np.exp(2j * np.pi * random.uniform(2, 5) * t)]
    elif kind == 1:
        paths = [(0.2 + 0.8 * np.abs(np.sin(np.pi * random.integers(4, 9) * t))) * np.exp(2j * np.pi * t)]
    elif kind == 2:
        points = random.choice([5, 7])
        paths = [
            np.interp(t * points, np.arange(points + 1), np.exp(4j * np.pi * np.arange(points + 1) / points))
        ]
    elif kind == 3:
        paths = []
        for index in range(random.integers(1, 5)):
            sides = random.choice([3, 4, 4, 40])
            corners = np.exp(2j * np.pi * (np.arange(sides + 1) + 0.5) / sides)
            shift = complex(*random.uniform(-0.4, 0.4, 2)) if index else 0
            paths.append(shift + random.uniform(0.6, 1) * np.interp(t * sides, np.arange(sides + 1), corners))
    elif kind == 4:
        top = random.uniform(-0.8, 0)
        paths = [2 * t - 1 + 1j * top]
        for x in np.linspace(-1, 1, random.integers(2, 5)):
            paths.append(x + 1j * (top + t * random.choice([random.uniform(0.6, 1), -0.4], p=[0.8, 0.2])))
    elif kind == 5:
        paths = [0.5 * np.exp(1j * random.uniform(0.2, 4) * t + 1j * random.uniform(0, 7))]
        pen = max(3 * pen, size * random.uniform(0.1, 0.25))
    else:
        turns = random.uniform(1, 7, (4, 1)) * random.choice([-1, 1], (4, 1))
        paths = [np.exp(2j * np.pi * (turns * t + random.random((4, 1)))).sum(axis=0) / 3]
    turn = np.exp(1j * random.normal(0, 0.3))
    shaken = [turn * path + _wobble(t, 0.04, random) + 1j * _wobble(t, 0.04, random) for path in paths]
    squash = random.uniform(0.6, 1)
    picture = np.zeros((size, size), np.uint8)
    _draw(
        picture,
        [size * (0.5 + 0.36 * np.column_stack([z.real, squash * z.imag])) for z in shaken],
        pen,
        random,
    )
    return picture


def _wobble(t: Array, size: float, random: np.random.Generator) -> Array:
    waves = np.arange(1, 5)[:, None]
    return size * (np.sin(np.pi * waves * t + random.uniform(0, 7, (4, 1))) / waves).sum(axis=0)


def _draw(mask: Mask, paths: list[Array], pen: float, random: np.random.Generator) -> None:
    """Draw with a pen of any width, whose pressure varies. OpenCV's own thick lines have odd widths only."""
    points = np.vstack(paths)
    left, top = (points.min(axis=0) - pen - 2).clip(0).astype(int)
    right, bottom = (points.max(axis=0) + pen + 3).astype(int)
    view = mask[top:bottom, left:right]
    if not view.size:
        return
    fine = np.zeros((3 * len(view), 3 * view.shape[1]), np.uint8)
    for path in paths:
        pieces = np.rint(3 * (path - (left, top)) + 1).astype(np.int32)
        for first in range(0, len(pieces), 30):
            thickness = max(3, round(3 * pen * random.uniform(0.85, 1.15)) - 1)
            cv2.polylines(fine, [pieces[first : first + 31]], False, (255,), thickness)
    view[cv2.resize(fine, view.shape[::-1], interpolation=cv2.INTER_AREA) > 110] = 255


def with_comment(grey: Array, comment: Mask, left: int, top: int, colour: tuple[int, int, int]) -> Array:
    """An RGB page with more writing in a coloured ink, which darkens whatever it is written over."""
    page = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if grey.ndim == 2 else grey.copy()
    view = page[top : top + len(comment), left : left + comment.shape[1]]
    cover = cv2.GaussianBlur(comment[: len(view), : view.shape[1]], (3, 3), 0.6)[..., None] / 255
    view[:] = view * (1 - cover * (1 - np.array(colour) / 255))
    return page
