"""Pictures of what was read on a page."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from samehand.arrays import Array, Mask
from samehand.cleaning.writing import REASONS, Writing
from samehand.features.parts import parts_of
from samehand.ink.graph import KeypointKind
from samehand.layout.outline import outline
from samehand.layout.pieces import Piece

Colour: TypeAlias = tuple[int, int, int]
Legend: TypeAlias = dict[str, Colour]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BLUE, _SKY, _GREEN, _ORANGE = (0, 114, 178), (86, 180, 233), (0, 158, 115), (230, 159, 0)
_RED, _PINK, _YELLOW = (213, 94, 0), (204, 121, 167), (240, 228, 66)
_BLACK, _GREY = (0, 0, 0), (170, 170, 170)
_REASON_COLOURS = dict(zip(REASONS, (_SKY, _YELLOW, _ORANGE, _BLUE, _GREEN, _RED, _PINK), strict=False))


class _Canvas:
    """A picture that is drawn on in the page's coordinates, whatever its own size."""

    def __init__(self, writing: Writing, scan: Array | None, longest: int) -> None:
        height, width = writing.mask.shape
        self.scale = min(1.0, longest / max(height, width))
        self.size = (max(1, round(width * self.scale)), max(1, round(height * self.scale)))
        self.pen = max(1, round(max(self.size) / 1800))
        self.pixels = np.full((*self.size[::-1], 3), 255, np.uint8)
        if scan is not None:
            faded = cv2.convertScaleAbs(self._fitted(writing.align(scan)), alpha=0.3, beta=178)
            self.pixels[:] = faded.reshape(*self.size[::-1], -1)

    def fill(self, mask: Mask, colour: Colour) -> None:
        self.pixels.reshape(-1, 3)[np.flatnonzero(self._fitted(mask) > 63)] = colour

    def paint(self, piece: Piece, colour: Colour) -> None:
        across, down = np.minimum(
            self._places(np.column_stack([piece.columns, piece.rows])), np.subtract(self.size, 1)
        ).T
        self.pixels[down, across] = colour

    def trace(self, points: ArrayLike, colour: Colour, *, closed: bool = True) -> None:
        cv2.polylines(self.pixels, [self._places(points)], closed, colour, self.pen, cv2.LINE_AA)

    def flood(self, points: ArrayLike, colour: Colour) -> None:
        cv2.fillPoly(self.pixels, [self._places(points)], colour)

    def dot(self, points: Array, colour: Colour, radius: float) -> None:
        for centre in self._places(points).tolist():
            cv2.circle(self.pixels, centre, max(1, round(radius * self.scale)), colour, -1, cv2.LINE_AA)

    def _places(self, points: ArrayLike) -> Array:
        return np.rint(np.asarray(points) * self.scale).astype(np.int32)

    def _fitted(self, image: Array) -> Array:
        return image if self.scale == 1 else cv2.resize(image, self.size, interpolation=cv2.INTER_AREA)


def _cleaning(canvas: _Canvas, writing: Writing) -> Legend:
    legend = {"kept": _BLACK}
    for reason, mask in writing.removed.items():
        legend[reason] = _REASON_COLOURS.get(reason, _GREY)
        canvas.fill(mask, legend[reason])
    canvas.fill(writing.mask, _BLACK)
    return legend


def _layout(canvas: _Canvas, writing: Writing) -> Legend:
    layout = parts_of(writing).layout
    canvas.fill(writing.mask, _GREY)
    for number, line in enumerate(layout.lines):
        canvas.trace(outline(line, round(layout.text_height)), _SKY)
        canvas.paint(line, (_BLACK, _BLUE)[number % 2])
        for word in line.words:
            left, top, right, bottom = layout.frame(word)
            canvas.trace([(left, top), (right, top), (right, bottom), (left, bottom)], _GREEN)
            rise = np.tan(np.radians(line.skew)) * (right - left) / 2
            for row, colour in ((word.zones.upper_baseline, _ORANGE), (word.zones.lower_baseline, _RED)):
                canvas.trace([(left, row + rise), (right, row - rise)], colour, closed=False)
    return {
        "lines": _SKY,
        "words": _GREEN,
        "upper baseline": _ORANGE,
        "lower baseline": _RED,
        "dots, not measured": _GREY,
    }


def _characters(canvas: _Canvas, writing: Writing) -> Legend:
    canvas.fill(writing.mask, _GREY)
    for number, character in enumerate(parts_of(writing).layout.characters):
        canvas.paint(character, (_BLUE, _RED, _GREEN)[number % 3])
    return {"one character": _BLUE, "the next": _RED, "the third": _GREEN}


def _strokes(canvas: _Canvas, writing: Writing) -> Legend:
    parts = parts_of(writing)
    for loop in parts.loops:
        canvas.flood(loop.outline, _YELLOW)
    canvas.fill(writing.mask, (205, 205, 205))
    columns, rows = parts.skeleton.points.T
    canvas.paint(Piece(rows, columns), _BLACK)
    colours = {
        KeypointKind.BEND: _GREEN,
        KeypointKind.SIFT: _PINK,
        KeypointKind.BRANCH: _BLUE,
        KeypointKind.END: _RED,
    }
    for kind, colour in colours.items():
        canvas.dot(
            parts.graph.keypoints[parts.graph.kinds == kind], colour, 0.45 * parts.skeleton.stroke_width
        )
    return {
        "skeleton": _BLACK,
        "ends": _RED,
        "branches": _BLUE,
        "bends": _GREEN,
        "SIFT": _PINK,
        "loops": _YELLOW,
    }


VIEWS: dict[str, Callable[[_Canvas, Writing], Legend]] = {
    "cleaning": _cleaning,
    "layout": _layout,
    "characters": _characters,
    "strokes": _strokes,
}


def overlay(writing: Writing, view: str, *, scan: Array | None = None, longest: int = 3600) -> Array:
    """One of `VIEWS` as RGB, with its legend below. The page's own pixels, `scan`, show faintly."""
    canvas = _Canvas(writing, scan, longest)
    legend = VIEWS[view](canvas, writing)
    return np.vstack([canvas.pixels, _legend(legend, canvas.size[0])])


def overlay_png(writing: Writing, view: str, *, scan: Array | None = None, longest: int = 3600) -> bytes:
    picture = overlay(writing, view, scan=scan, longest=longest)
    return cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def _legend(legend: Legend, width: int) -> Array:
    unit = max(12, width // 70)
    font, thickness = cv2.FONT_HERSHEY_SIMPLEX, max(1, unit // 14)
    scale = cv2.getFontScaleFromHeight(font, unit, thickness)
    strip = np.full((2 * unit * (len(legend) + 1), width, 3), 245, np.uint8)
    left, top = unit, unit
    for label, colour in legend.items():
        length = cv2.getTextSize(label, font, scale, thickness)[0][0] + 3 * unit
        if left > unit and left + length > width:
            left, top = unit, top + 2 * unit
        cv2.rectangle(strip, (left, top), (left + unit, top + unit), colour, -1)
        cv2.putText(
            strip, label, (left + 3 * unit // 2, top + unit), font, scale, _BLACK, thickness, cv2.LINE_AA
        )
        left += length
    return strip[: top + 2 * unit]
