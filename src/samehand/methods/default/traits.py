"""What the default model notices about writing, besides whose it is. The calibration weighs these."""

from enum import IntEnum

import numpy as np

from samehand.arrays import Array, Arrays

SCRIPTS = ("latin", "arabic", "bengali")


class Trait(IntEnum):
    WORDS = 0
    NOVELTY = 1
    """How far the writing is from that of any training script. The training passages average 0."""
    # The inventory of the letters, as in `features.inventory`.
    MARKS = 2
    TALL_MARKS = 3
    LOOPS = 4
    PIECES = 5
    ASCENDERS = 6
    DESCENDERS = 7
    BALANCE = 8
    HASTE = 9
    """From about 0 (calm) to 1 (the most hurried writing made in training)."""
    # How much the letters resemble each script's, from about 0 to 1.
    LATIN = 10
    ARABIC = 11
    BENGALI = 12
    # Latin turned over stands in for alphabets that the model never saw.
    HALF_TURNED = 13
    MIRRORED = 14
    UPENDED = 15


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


def traits_of(arrays: Arrays, vectors: Array, coordinates: Array, words: Array, letters: Array) -> Array:
    """A row of traits for each joined vector, given its coordinates along the damped directions."""
    readings = vectors @ arrays["readers"].T + arrays["reader_offsets"]
    novelty = strangeness(arrays, coordinates, script_likeness(readings[:, 1:]).argmax(axis=1))
    novelty -= amount_terms(words) @ arrays["usual_strangeness"]
    return np.c_[words, novelty, np.tile(letters, (len(words), 1)), readings].astype(np.float32)
