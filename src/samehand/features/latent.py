"""The 23 latent features of paper B, section II-A. Lengths are in line heights, and angles in degrees."""

from dataclasses import astuple

import numpy as np

from samehand.arrays import Array
from samehand.features import hog
from samehand.features.keypoint_direction import keypoint_direction_sums
from samehand.features.parts import Parts
from samehand.features.sums import counts_by_line, even_bins, shares
from samehand.layout.layout import Layout
from samehand.layout.spacing import line_gaps, word_gaps

_DIRECTION_BINS, _LOOP_BINS = 16, 6
_WINDOW = 0.5
"""The side of the window around a keypoint, in line heights."""

FEATURES = {
    "left_margin": 1,
    "top_margin": 1,
    "right_margin": 1,
    "bottom_margin": 1,
    "upward_skew": 1,
    "upward_skew_deviation": 1,
    "downward_skew": 1,
    "downward_skew_deviation": 1,
    "slant": 1,
    "slant_deviation": 1,
    "line_gap": 1,
    "line_gap_deviation": 1,
    "word_gap": 1,
    "word_gap_deviation": 1,
    "body_height": 1,
    "body_height_deviation": 1,
    "keypoint_gradients": hog.CELLS**2 * hog.ORIENTATIONS,
    "direction_cosine": _DIRECTION_BINS,
    "direction_sine": _DIRECTION_BINS,
    "curvature_cosine": _DIRECTION_BINS,
    "curvature_sine": _DIRECTION_BINS,
    "loop_deviation": _LOOP_BINS,
    "loop_roundness": _LOOP_BINS,
}
"""f1 to f23, and how many numbers each has."""
FEATURE_OF_COLUMN = np.repeat(np.arange(1, len(FEATURES) + 1), [*FEATURES.values()])
SINGLE_VALUED = 16
INHERITED = (1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 14)
"""The features that a line takes from its page."""


def line_height(layout: Layout) -> float:
    """The height of a typical line, from its ascenders to its descenders."""
    return float(
        np.average([line.height for line in layout.lines], weights=[len(line.rows) for line in layout.lines])
    )


def latent_sums(parts: Parts) -> Array:
    """For each line: its words' count, f1 to f16 summed over them, and the counts behind f17 to f23."""
    layout, count = parts.layout, len(parts.layout.lines)
    height = line_height(layout)
    skews = parts.skews
    margins = np.array(astuple(layout.margins)) / height
    skew = [*_mean_and_deviation(skews[skews > 0]), *_mean_and_deviation(-skews[skews < 0])]
    gaps = [
        *_mean_and_deviation(line_gaps(layout) / height),
        *_mean_and_deviation(word_gaps(layout) / height),
    ]
    single_valued = []
    for line in layout.lines:
        slant = _mean_and_deviation(np.array([word.slant for word in line.words]))
        body = _mean_and_deviation(np.array([word.zones.body_height for word in line.words]) / height)
        single_valued.append(len(line.words) * np.r_[1, margins, skew, slant, gaps, body])

    keypoints = parts.graph.keypoints
    on_line = parts.line_of(keypoints) == np.arange(count)[:, None]
    gradients = on_line.astype(np.float32) @ hog.keypoint_hogs(layout.mask, keypoints, _WINDOW * height)

    loops = parts.loops
    deviations = even_bins(np.array([loop.deviation for loop in loops]) / height, 0, 0.06, _LOOP_BINS)
    roundness = even_bins(np.array([loop.roundness for loop in loops]), 0.4, 1, _LOOP_BINS)
    return np.hstack(
        [
            single_valued,
            gradients,
            keypoint_direction_sums(parts, _DIRECTION_BINS),
            counts_by_line(parts.loop_lines, deviations, count, _LOOP_BINS),
            counts_by_line(parts.loop_lines, roundness, count, _LOOP_BINS),
        ]
    )


def latent_vectors(sums: Array) -> Array:
    words, values = sums[:, :1], sums[:, 1:]
    histograms = [shares(values[:, feature == FEATURE_OF_COLUMN]) for feature in range(SINGLE_VALUED + 1, 24)]
    return np.hstack([values[:, :SINGLE_VALUED] / words, *histograms])


def _mean_and_deviation(values: Array) -> tuple[float, float]:
    return (float(values.mean()), float(values.std())) if len(values) else (0.0, 0.0)
