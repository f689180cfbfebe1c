"""The field's baseline: upright RootSIFT, VLAD, square root, whitening and the cosine."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError, TooLittleWritingError
from samehand.features.codebook import unit
from samehand.features.parts import parts_of
from samehand.features.sums import shares
from samehand.methods.base import Description, FitSettings, Method, Sample
from samehand.methods.choices import Choices
from samehand.methods.classifiers.examples import squared_distances

_MOST_CLUSTERED = 100_000
_MOST_WHITENED = 512
"""Pages that the whitening is estimated from."""


def root_sift(descriptors: Array) -> Array:
    """Arandjelović and Zisserman (2012)."""
    return np.sqrt(shares(descriptors.astype(np.float32)))


def vlad(descriptors: Array, centres: Array) -> Array:
    """For each centre, the summed residuals of the descriptors nearest to it; square-rooted, of length 1."""
    nearest = squared_distances(descriptors, centres).argmin(axis=1)
    belongs = (nearest == np.arange(len(centres))[:, None]).astype(np.float32)
    residuals = (belongs @ descriptors - belongs.sum(axis=1, keepdims=True) * centres).ravel()
    return unit(np.sign(residuals) * np.sqrt(np.abs(residuals)))


class SiftVlad(Method):
    def __init__(self, name: str, options: dict[str, str]) -> None:
        super().__init__(name, options)
        choices = Choices(name, options)
        choices.allow("centres")
        self.centres = choices.number("centres", 1, 1024, 100)
        self._fitted: Arrays = {}

    @property
    def compare_needs_fit(self) -> bool:
        return True

    def describe(self, writing: Writing) -> Description:
        descriptors = parts_of(writing).sift.upright_descriptors()
        if not len(descriptors):
            raise TooLittleWritingError("The writing has no SIFT keypoints. Give at least one full line.")
        return {"descriptors": descriptors}

    def pool(self, descriptions: Sequence[Description]) -> Description:
        return {"descriptors": np.concatenate([description["descriptors"] for description in descriptions])}

    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        rng = np.random.default_rng(settings.seed)
        pages = [sample.description for sample in samples]
        each = _MOST_CLUSTERED // len(pages) + 1
        some = root_sift(np.concatenate([rng.permutation(page["descriptors"])[:each] for page in pages]))
        if len(some) < self.centres:
            raise SamehandError(
                f"These pages have too few keypoints for {self.centres} centres. Add writing."
            )
        clusters = MiniBatchKMeans(
            self.centres, batch_size=2048, compute_labels=False, random_state=int(rng.integers(2**32))
        )
        centres = clusters.fit(some).cluster_centers_.astype(np.float32)

        chosen = rng.permutation(len(pages))[:_MOST_WHITENED]
        vlads = np.array([vlad(root_sift(pages[index]["descriptors"]), centres) for index in chosen])
        self._fitted = {"centres": centres, **_fit_whitening(vlads)}
        by_writer: dict[str, list[Description]] = {}
        for sample in samples:
            by_writer.setdefault(sample.writer, []).append(sample.description)
        self.writers = tuple(sorted(by_writer))
        self._fitted["writers"] = self._vectors([self.pool(by_writer[writer]) for writer in self.writers])

    def rank(self, questioned: Sequence[Description]) -> Array:
        return self._vectors(questioned) @ self._fitted["writers"].T

    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        return self._vectors(questioned) @ self._vectors(known).T

    def vector(self, description: Description) -> Array:
        return self._vectors([description])[0]

    def fitted_arrays(self) -> Arrays:
        return dict(self._fitted)

    def restore(self, arrays: Arrays) -> None:
        self._fitted = dict(arrays)

    def _vectors(self, descriptions: Sequence[Description]) -> Array:
        if not self._fitted:
            raise SamehandError(
                f"{self.name} must be fitted first. Make a model with `samehand train`, and give --model."
            )
        centres, mean, axes, damping = (self._fitted[key] for key in ("centres", "mean", "axes", "damping"))
        vlads = [vlad(root_sift(description["descriptors"]), centres) for description in descriptions]
        centred = np.array(vlads, np.float32).reshape(-1, len(mean)) - mean
        return unit(centred - (centred @ axes.T * damping) @ axes)


def _fit_whitening(vlads: Array) -> Arrays:
    """Regularised whitening: a few hundred pages show few of the directions, so the others are left alone."""
    # Taking all the mean from a few pages would set them against each other.
    mean = vlads.sum(axis=0) / (len(vlads) + 1)
    centred = vlads - mean
    variances, mixtures = np.linalg.eigh(centred @ centred.T)
    floor = variances.mean()
    strong = variances > 1e-3 * floor
    axes = (mixtures[:, strong] / np.sqrt(variances[strong])).T @ centred
    return {"mean": mean, "axes": axes, "damping": 1 - np.sqrt(floor / (variances[strong] + floor))}
