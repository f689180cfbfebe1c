"""Half pages and their DropStroke variants: the samples of paper A, section 9.1.1."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import cv2
import numpy as np
from scipy.spatial import KDTree

from samehand.arrays import Mask
from samehand.cleaning.writing import Writing
from samehand.errors import TooLittleWritingError
from samehand.features.parts import parts_of
from samehand.ink.dropstroke import dropstroke_variants
from samehand.ink.graph import stroke_graph
from samehand.layout.layout import Layout
from samehand.layout.pieces import Piece

AnyPiece = TypeVar("AnyPiece", bound=Piece)
_MARGIN = 16


def half_pages(writing: Writing) -> tuple[Writing, Writing]:
    """The upper and the lower lines, with about as much ink in each. They share no pixel."""
    layout = parts_of(writing).layout
    if len(layout.lines) < 2:
        raise TooLittleWritingError(
            "One line cannot be cut into half pages. Give pages of two lines or more."
        )
    running = np.cumsum([len(line.rows) for line in layout.lines])
    upper_lines = 1 + int(np.abs(running[:-1] - running[-1] / 2).argmin())
    line_map = layout.line_map.copy()
    on_lines = np.concatenate([np.column_stack([line.rows, line.columns])[::16] for line in layout.lines])
    dots = layout.set_aside
    nearest = on_lines[KDTree(on_lines).query(np.column_stack([dots.rows, dots.columns]))[1]]
    line_map[dots.rows, dots.columns] = line_map[nearest[:, 0], nearest[:, 1]]

    def half(first: int, last: int) -> Writing:
        mask = ((line_map >= first) & (line_map <= last)).view(np.uint8) * np.uint8(255)
        _, top, _, height = cv2.boundingRect(mask)
        mask = mask[max(0, top - _MARGIN) : top + height + _MARGIN]
        share = cv2.countNonZero(mask) / cv2.countNonZero(writing.mask)
        return replace(writing, mask=mask, words=round(writing.words * share), set_aside=())

    return half(1, upper_lines), half(upper_lines + 1, len(layout.lines))


def with_variants(half: Writing, count: int, share: float, random: np.random.Generator) -> Iterator[Writing]:
    """The half page itself, and then `count` variants that lack a stroke in `share` of the characters.

    A variant keeps the half page's layout, and its graph the SIFT keypoints: to find them again would
    more than double its cost.
    """
    yield half
    if not count:
        return
    parts = parts_of(half)
    characters = np.zeros(half.mask.shape, np.int32)
    for number, character in enumerate(parts.layout.characters, 1):
        characters[character.rows, character.columns] = number
    for mask in islice(dropstroke_variants(half.mask, parts.graph, characters, share, random), count):
        variant = replace(half, mask=mask)
        own = parts_of(variant)
        own.layout = _layout_within(parts.layout, mask)
        own.graph = stroke_graph(own.layout.mask, sift_points=parts.sift.points, skeleton=own.skeleton)
        yield variant


def _layout_within(layout: Layout, mask: Mask) -> Layout:
    """The same lines, words and characters, with only the ink that the mask has."""

    def within(piece: AnyPiece) -> AnyPiece:
        kept = mask[piece.rows, piece.columns] > 0
        if kept.all():
            return piece
        of_pixels = ("rows", "columns", "components")
        return replace(piece, **{key: own[kept] for key, own in vars(piece).items() if key in of_pixels})

    def left(pieces: Sequence[AnyPiece]) -> list[AnyPiece]:
        return [piece for piece in map(within, pieces) if len(piece.rows)]

    lines = tuple(replace(line, words=tuple(left(line.words))) for line in left(layout.lines))
    thinned = replace(layout, lines=lines)
    vars(thinned)["characters_by_line"] = list(filter(None, map(left, layout.characters_by_line)))
    return thinned
