"""What the default model notices about writing, besides whose it is. The calibration weighs these."""

from collections.abc import Mapping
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
    DISTINCTNESS = 3
    """How far the hand is from the average one. A far one matches itself more closely. It averages 0 too."""
    # The inventory of the letters, as in `features.inventory`.
    MARKS = 4
    TALL_MARKS = 5
    LOOPS = 6
    PIECES = 7
    ASCENDERS = 8
    DESCENDERS = 9
    BALANCE = 10
    HASTE = 11
    """From about 0 (calm) to 1 (the most hurried writing made in training)."""
    # How much the letters resemble each script's, from about 0 to 1.
    LATIN = 12
    ARABIC = 13
    BENGALI = 14
    # Latin turned over stands in for alphabets that the model never saw.
    HALF_TURNED = 15
    MIRRORED = 16
    UPENDED = 17
    # How strongly the letters seem edited in each of the ways in which alphabets differ from the Latin.
    LOWERED = 18
    TAILED = 19
    ACCENTED = 20
    BARRED = 21
    SOME_HALF_TURNED = 22
    SOME_MIRRORED = 23
    SOME_UPENDED = 24


def script_likeness(readings: Array) -> Array:
    """A column for each of `SCRIPTS`, from the traits from `Trait.LATIN` on. Any alphabet counts as Latin."""
    return np.c_[readings[:, 0] + readings[:, 3:6].sum(axis=1), readings[:, 1:3]]


def strangeness(arrays: Arrays, letters: Array, scripts: Array) -> Array:
    """The log of the mean squared Mahalanobis distance of each letter view from those of its script."""
    means, whiteners = arrays["script_means"], arrays["script_whiteners"]
    offsets = letters @ arrays["script_axes"].T - means[scripts]
    return np.log(
        [np.mean((offset @ whiteners[at]) ** 2) for offset, at in zip(offsets, scripts, strict=True)]
    )


def amount_terms(words: Array) -> Array:
    return np.c_[np.ones_like(words), np.log1p(20 / words)]


def traits_of(
    arrays: Arrays, views: Mapping[str, Array], distances: Array, words: Array, pen: float, inventory: Array
) -> Array:
    """A row of traits for each row of the views' vectors, given their log squared distances from the mean."""
    readings = np.concatenate(list(views.values()), axis=1) @ arrays["readers"].T + arrays["reader_offsets"]
    novelty = strangeness(arrays, views["letter"], script_likeness(readings[:, 1:]).argmax(axis=1))
    # Little writing strays further by chance.
    novelty -= amount_terms(words) @ arrays["usual_strangeness"]
    distinctness = distances - amount_terms(words) @ arrays["usual_distance"]
    each = np.ones((len(words), 1))
    return np.c_[words, pen * each, novelty, distinctness, inventory * each, readings].astype(np.float32)
