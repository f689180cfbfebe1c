"""Macro and micro features: F_MM of paper A, section 5.1, after Srihari, Cha, Arora and Lee (2002)."""

import numpy as np

from samehand.arrays import Array
from samehand.features.gsc import gsc_bits
from samehand.features.parts import Parts
from samehand.features.sums import counts_by_line, shares

MACRO_UNITS = {
    "grey_entropy": 8,
    "grey_threshold": 255,
    "ink_pixels": 1000,
    "interior_contours": 1,
    "exterior_contours": 1,
    "vertical_slope": 1,
    "negative_slope": 1,
    "positive_slope": 1,
    "horizontal_slope": 1,
    "angle_to_the_level": 45,
    "line_height": 100,
    "aspect_ratio": 4,
    "left_margin": 1000,
    "upper_zone": 1,
    "lower_zone": 1,
    "word_length": 200,
}
"""f1 to f16, and what each is divided by. The units are fixed, so that a distance needs no fit."""

_SLOPE_OF_STEP = np.array([[1, 0, 2], [3, 3, 3], [2, 0, 1]])
"""By row step and column step, each plus one: 0 vertical, 1 negative, 2 positive, 3 horizontal."""


def grey_entropy(histogram: Array) -> float:
    """In bits."""
    present = shares(histogram[histogram > 0].astype(float))
    return float(-(present @ np.log2(present)))


def macro_micro_sums(parts: Parts) -> Array:
    """For each line: its characters' count, then the 16 macro features and 512 bits, summed over them."""
    layout, contours, ink = parts.layout, parts.contours, parts.ink
    count, margins = len(layout.lines), layout.margins
    across, down = (contours.points[contours.along(1)] - contours.points).T + 1
    slopes = shares(counts_by_line(parts.line_of(contours.points), _SLOPE_OF_STEP[down, across], count, 4))
    rings = counts_by_line(parts.line_of(contours.points[contours.starts]), 1 - contours.interior, count, 2)
    block_height = layout.shape[0] - margins.top - margins.bottom
    block_width = layout.shape[1] - margins.left - margins.right

    sums = []
    for index, (line, characters) in enumerate(zip(layout.lines, layout.characters_by_line, strict=True)):
        zones = [word.zones for word in line.words]
        macro = [
            grey_entropy(ink.histogram),
            ink.threshold,
            len(line.rows) / len(characters),
            *rings[index] / len(characters),
            *slopes[index],
            90 - np.mean([word.slant for word in line.words]),
            line.height,
            block_height / block_width,
            margins.left,
            np.mean([(zone.upper_baseline - zone.top) / (zone.bottom - zone.top) for zone in zones]),
            np.mean([(zone.bottom - zone.lower_baseline) / (zone.bottom - zone.top) for zone in zones]),
            np.mean([word.box[2] - word.box[0] for word in line.words]),
        ]
        micro = np.sum([gsc_bits(character.crop()) for character in characters], axis=0)
        sums.append(
            np.r_[len(characters), len(characters) * np.array(macro) / [*MACRO_UNITS.values()], micro]
        )
    return np.array(sums)


def macro_micro_vectors(sums: Array) -> Array:
    return sums[:, 1:] / sums[:, :1]
