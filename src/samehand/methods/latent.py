"""Paper B's system: 23 features of each text line, and four classifiers that identify and verify."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samehand.arrays import Array, prefixed
from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError
from samehand.features.latent import (
    FEATURE_OF_COLUMN,
    FEATURES,
    INHERITED,
    SINGLE_VALUED,
    latent_sums,
    latent_vectors,
)
from samehand.features.parts import parts_of
from samehand.methods.base import Description, FitSettings, Sample
from samehand.methods.classified import (
    CLASSIFIER_OPTIONS,
    FOLDS,
    ClassifiedMethod,
    LineGroups,
    means_over,
    totals,
)
from samehand.methods.classifiers.committee import committee_confidences
from samehand.methods.classifiers.fusion import fuse

_FEWEST_WORDS = 3
_MOST_PAIRS = 1500
"""Of each kind. More make comparing slower and no better."""
_PAIRS_AT_ONCE = 50_000


class Latent(ClassifiedMethod):
    def __init__(self, name: str, options: dict[str, str]) -> None:
        super().__init__(name, options, classifier="fused")
        self.choices.allow("features", *CLASSIFIER_OPTIONS)
        self.training = replace(self.training, cost_powers=range(-2, 8), gamma_powers=range(-3, 5))
        last = self.choices.number("features", 1, len(FEATURES), len(FEATURES))
        self._features = FEATURE_OF_COLUMN[last >= FEATURE_OF_COLUMN]

    @property
    def compare_needs_fit(self) -> bool:
        return True

    def describe(self, writing: Writing) -> Description:
        """A line of one or two words is too little to classify, and joins the line before it."""
        sums = latent_sums(parts_of(writing))
        full = np.flatnonzero(sums[:, 0] >= _FEWEST_WORDS)
        return {"sums": np.add.reduceat(sums, np.r_[0, full[1:]]).astype(np.float32)}

    def inputs(self, sums: Array) -> Array:
        vectors = latent_vectors(sums)[:, : len(self._features)]
        vectors[:, SINGLE_VALUED:] **= 0.5
        return vectors

    def cut(self, description: Description, wanted: int) -> Array:
        return description["sums"]

    def vector(self, description: Description) -> Array:
        return latent_vectors(totals([description]))[0, : len(self._features)].astype(np.float32)

    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        self.fit_identifier(samples, settings.seed)
        self.fit_verifier(samples, settings.seed)

    def fit_verifier(self, samples: Sequence[Sample], seed: int) -> None:
        """Learn two classes of differences: a line from other writing of its writer, and from another's."""
        _, lines = self.line_groups(samples)
        rng = np.random.default_rng(seed)
        chosen, own, across_pages = _own_writing(lines, rng)
        if len(np.unique(lines.labels[chosen])) < 2:
            raise SamehandError(f"Fitting {self.name} takes two lines or more from two writers.")
        labels = lines.labels[chosen]
        other = own[[rng.choice(np.flatnonzero(labels != label)) for label in labels]]
        differences = np.abs(
            np.tile(self.inputs(lines.sums[chosen]), (2, 1)) - self.inputs(np.vstack([other, own]))
        )
        if not across_pages:
            # Lines of one page share these exactly, and no two pages do.
            differences[:, np.isin(self._features, INHERITED)] = 0
        same = np.repeat([0, 1], len(chosen))
        folds = np.tile(np.unique(labels, return_inverse=True)[1] % FOLDS, 2)
        self._fitted |= prefixed("verifier", self._fit_committee(differences, same, folds, seed))

    def pair_confidences(self, lines: Array, known: Array) -> Array:
        """Classifiers x pairs x (different, same), for the sums of lines and of known writing."""
        differences = np.abs(self.inputs(lines) - self.inputs(known))
        return committee_confidences(self.classifiers, self._part("verifier"), differences)

    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        """The mean, over the questioned lines, of the fused confidence in the same writer."""
        if not (questioned and known):
            return np.zeros((len(questioned), len(known)))
        lines, pooled = self.pool(questioned)["sums"], totals(known)
        same = []
        for some in np.array_split(lines, min(len(lines), len(lines) * len(known) // _PAIRS_AT_ONCE + 1)):
            confidences = self.pair_confidences(
                np.repeat(some, len(known), axis=0), np.tile(pooled, (len(some), 1))
            )
            same.append(fuse(list(confidences), self.fusion)[:, 1].reshape(len(some), len(known)))
        return means_over(np.vstack(same), [len(description["sums"]) for description in questioned])


def _own_writing(lines: LineGroups, rng: np.random.Generator) -> tuple[Array, Array, bool]:
    """Some lines, the sums of their writers' other writing, and whether that is all from other pages."""
    pages_of_writer = np.bincount(np.unique(np.column_stack([lines.labels, lines.groups]), axis=0)[:, 0])
    across_pages = bool((pages_of_writer > 1).sum() >= max(2, len(pages_of_writer) / 4))
    apart = lines.groups if across_pages else np.arange(len(lines.labels))
    chosen, own = [], []
    for line in rng.permutation(len(lines.labels)):
        rest = (lines.labels == lines.labels[line]) & (apart != apart[line])
        if rest.any():
            chosen.append(line)
            own.append(lines.sums[rest].sum(axis=0))
        if len(chosen) == _MOST_PAIRS:
            break
    return np.array(chosen, int), np.array(own), across_pages
