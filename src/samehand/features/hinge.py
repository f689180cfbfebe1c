"""Contour directions and hinges: F_DH of paper A, section 5.2, after Bulacu and Schomaker (2007)."""

import numpy as np

from samehand.arrays import Array
from samehand.features.parts import Parts
from samehand.features.sums import counts_by_line, even_bins, shares

DIRECTIONS = 12
HINGES = DIRECTIONS * (2 * DIRECTIONS + 1)

_PAIR = np.zeros((2 * DIRECTIONS, 2 * DIRECTIONS), int)
_PAIR[np.triu_indices(2 * DIRECTIONS)] = np.arange(HINGES)
_PAIR = np.maximum(_PAIR, _PAIR.T)


def leg_length(stroke_width: float, deviation: float) -> int:
    """The epsilon of eq. 1, in steps along the contour."""
    return max(2, int(stroke_width - deviation))


def hinge_sums(parts: Parts, leg: int = 0) -> Array:
    """For each line, the counts of 12 directions over half a turn and of 300 pairs of leg directions.

    `leg` fixes the legs' length in steps. At 0 it follows the stroke width, as in the paper.
    """
    contours = parts.contours
    leg = leg or leg_length(parts.skeleton.stroke_width, parts.skeleton.stroke_width_deviation)
    ahead, behind = (
        _sectors(contours.curve[contours.along(steps)] - contours.curve) for steps in (leg, -leg)
    )
    lines, count = parts.line_of(contours.points), len(parts.layout.lines)
    return np.hstack(
        [
            counts_by_line(lines, ahead % DIRECTIONS, count, DIRECTIONS),
            counts_by_line(lines, _PAIR[ahead, behind], count, HINGES),
        ]
    )


def _sectors(legs: Array) -> Array:
    """Eq. 1, in 24 steps anticlockwise from the right."""
    degrees = np.degrees(np.arctan2(-legs[:, 1], legs[:, 0]))
    # Straight legs lie exactly on a border between sectors, where rounding must not choose the side.
    return even_bins((degrees + 0.1) % 360, 0, 360, 2 * DIRECTIONS)


def hinge_vectors(sums: Array) -> Array:
    return np.hstack([shares(sums[:, :DIRECTIONS]), shares(sums[:, DIRECTIONS:])])
