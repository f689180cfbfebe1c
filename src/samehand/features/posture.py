"""Stand writing upright and make it square, keeping its slant and proportion as measurements."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array
from samehand.cleaning.writing import Writing
from samehand.errors import TooLittleWritingError
from samehand.features.outlines import SPACING, STEP, Outlines, rescale, trace

LARGEST_AREA = 24e6
"""Pixels of rescaled writing that are looked at: some 2,000 words, past which a description is settled."""
_TYPICAL_RADIUS = 10.0
_TYPICAL_STROKE = 25.0
_NO_STROKES = "The page has marks but no strokes of writing. Give at least five handwritten words."


@dataclass(frozen=True, eq=False)
class Posture:
    outlines: Outlines
    """With no mean slant, equal travel across and down, and letters of a usual size."""
    slant: float
    """The tangent of the lean to the right."""
    narrowness: float
    """Half the logarithm of the pen's travel down the page over its travel across."""
    pen: float
    """The width of the line over the spacing of the strokes."""
    to_mask: Array
    """The 2 x 3 map from (x, y, 1) of an outline back to the mask."""


def posture_of(writing: Writing) -> Posture:
    (left, top, width, height), spacing, pen = writing.runs.box, writing.spacing, writing.stroke_width
    if not spacing:
        raise TooLittleWritingError(_NO_STROKES)
    scale, margin = SPACING / spacing, 8
    height = min(height, max(int(LARGEST_AREA / scale**2 / width), 1))
    cut = np.pad(writing.mask[top : top + height, left : left + width], margin)
    outlines = trace(rescale(cut, scale, pen)).resampled(STEP)
    if np.count_nonzero(outlines.lengths > 12) < 2:
        raise TooLittleWritingError(_NO_STROKES)
    outlines = outlines.curves(outlines.lengths > 5)
    on_strokes = np.repeat(outlines.lengths > 12, outlines.lengths)

    moves = outlines.chords(-1, 2)[on_strokes]
    shear = float(moves.real @ moves.imag / (moves.imag @ moves.imag))
    stretch = float(np.sqrt(np.abs(moves.imag).sum() / np.abs(moves.real - shear * moves.imag).sum()))
    affine = np.array([[stretch, -shear * stretch], [0, 1 / stretch]])
    affine /= np.clip(_size(outlines.mapped(affine), on_strokes), 0.5, 2)
    to_mask = np.c_[np.linalg.inv(affine) / scale, [left - margin, top - margin]]
    return Posture(
        outlines.mapped(affine).resampled(STEP), -shear, float(np.log(stretch)), pen / spacing, to_mask
    )


def _size(outlines: Outlines, counted: Array) -> float:
    """How large the letters are against the usual, by two lengths that haste changes less than spacing."""
    length = np.abs(outlines.chords(0, 1))[counted].sum()
    headings = outlines.chords(-3, 3)
    turned = np.abs(np.angle(headings.take(outlines.ahead(2)) * headings.conj()))[counted].sum() / 2
    descending = outlines.chords(-2, 2).imag > 0
    reversals = max(np.count_nonzero((descending != descending.take(outlines.following)) & counted), 1)
    return float((length / turned / _TYPICAL_RADIUS) ** 0.3 * (length / reversals / _TYPICAL_STROKE) ** 0.5)
