"""What the default model notices about writing, besides whose it is. The calibration weighs these."""

from enum import IntEnum

import numpy as np

from samehand.arrays import Array, Arrays

SCRIPTS = ("latin", "arabic", "bengali")


class Trait(IntEnum):
    WORDS = 0
    PEN = 1
    """The width of the line over the spacing of strokes. It only ever weakens evidence."""
    NOVELTY = 2
    """How far the writing is from that of any training script. The training passages average 0."""
    # The inventory of the letters, as in `features.inventory`.
    MARKS = 3
    TALL_MARKS = 4
    LOOPS = 5
    PIECES = 6
    ASCENDERS = 7
    DESCENDERS = 8
    BALANCE = 9
    HASTE = 10
    """From about 0 (calm) to 1 (the most hurried writing made in training)."""
    # How much the letters resemble each script's, from about 0 to 1.
    LATIN = 11
    ARABIC = 12
    BENGALI = 13
    # Latin turned over stands in for alphabets that the model never saw.
    HALF_TURNED = 14
    MIRRORED = 15
    UPENDED = 16


def script_likeness(readings: Array) -> Array:
    """A column for each of `SCRIPTS`, from the traits from `Trait.LATIN` on. Any alphabet counts as Latin."""
    return np.c_[readings[:, 0] + readings[:, 3:].sum(axis=1), readings[:, 1:3]]


def strangeness(arrays: Arrays, coordinates: Array, scripts: Array) -> Array:
    """The log of the mean squared Mahalanobis distance of each row from the passages of its script."""
    means, whiteners = arrays["script_means"], arrays["script_whiteners"]
    offsets = coordinates[:, : means.shape[1]] - means[scripts]
    return np.log(
        [np.mean((offset @ whiteners[at]) ** 2) for offset, at in zip(offsets, scripts, strict=True)]
    )


def amount_terms(words: Array) -> Array:
    return np.c_[np.ones_like(words), np.log1p(20 / words)]


def traits_of(
    arrays: Arrays, vectors: Array, coordinates: Array, words: Array, pen: float, letters: Array
) -> Array:
    """A row of traits for each joined vector, given its coordinates along the damped directions."""
    readings = vectors @ arrays["readers"].T + arrays["reader_offsets"]
    novelty = strangeness(arrays, coordinates, script_likeness(readings[:, 1:]).argmax(axis=1))
    novelty -= amount_terms(words) @ arrays["usual_strangeness"]
    each = np.ones((len(words), 1))
    return np.c_[words, pen * each, novelty, letters * each, readings].astype(np.float32)
