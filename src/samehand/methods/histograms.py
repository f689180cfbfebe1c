"""Paper A's handcrafted systems: an SVM names the writer (section 7.1), and a distance verifies (8.1)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from samehand.arrays import Array
from samehand.cleaning.writing import Writing
from samehand.features.hinge import hinge_sums, hinge_vectors
from samehand.features.keypoint_direction import BINS, keypoint_direction_sums, keypoint_direction_vectors
from samehand.features.macro_micro import macro_micro_sums, macro_micro_vectors
from samehand.features.parts import Parts, parts_of
from samehand.methods.base import Description
from samehand.methods.classified import CLASSIFIER_OPTIONS, ClassifiedMethod, totals
from samehand.methods.distances import DISTANCES


class Histograms(ClassifiedMethod):
    def __init__(self, name: str, options: dict[str, str]) -> None:
        super().__init__(name, options, classifier="svm")
        own_options = {"hinge": ["leg"], "keypoint-direction": ["smoothing"]}.get(name, [])
        self.choices.allow("distance", *own_options, *CLASSIFIER_OPTIONS)
        self.distance = self.choices.one_of("distance", DISTANCES, "chi-square")
        self.smoothing = self.choices.number("smoothing", 0, 50, 5 if name == "keypoint-direction" else 0)
        families: dict[str, tuple[Callable[[Parts], Array], Callable[[Array], Array]]] = {
            "macro-micro": (macro_micro_sums, macro_micro_vectors),
            "hinge": (partial(hinge_sums, leg=self.choices.number("leg", 0, 100, 0)), hinge_vectors),
            "keypoint-direction": (keypoint_direction_sums, keypoint_direction_vectors),
        }
        self._sums, self._vectors = families[name]

    def describe(self, writing: Writing) -> Description:
        parts = parts_of(writing)
        ink = np.array([len(line.rows) for line in parts.layout.lines], np.float32)
        return {"sums": self._sums(parts).astype(np.float32), "ink": ink}

    def inputs(self, sums: Array) -> Array:
        vectors = self._vectors(sums)
        if self.smoothing:
            # A line has about one stroke a bin, and a kernel cannot tell that two bins are neighbours.
            vectors = gaussian_filter1d(vectors.reshape(-1, BINS), self.smoothing).reshape(vectors.shape)
        # The square root evens out the noise of rare and common bins.
        return np.sqrt(vectors)

    def cut(self, description: Description, wanted: int) -> Array:
        """Consecutive lines with about equal ink. A short line is never a group by itself."""
        ink = description["ink"]
        count = max(1, min(wanted, round(ink.sum() / ink.max())))
        group = ((np.cumsum(ink) - ink / 2) / ink.sum() * count).astype(int)
        return np.add.reduceat(description["sums"], np.flatnonzero(np.diff(group, prepend=-1)))

    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        if not (questioned and known):
            return np.zeros((len(questioned), len(known)))
        return -DISTANCES[self.distance](self._vectors(totals(questioned)), self._vectors(totals(known)))

    def vector(self, description: Description) -> Array:
        return self._vectors(totals([description]))[0].astype(np.float32)
