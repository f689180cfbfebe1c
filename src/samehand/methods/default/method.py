"""The default model behind the interface of every method."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing
from samehand.errors import TooLittleWritingError
from samehand.features.codebook import unit
from samehand.features.inventory import inventory
from samehand.features.posture import posture_of
from samehand.methods.base import Description, FitSettings, Method, Sample
from samehand.methods.default.adaptation import adapted, fit_adaptation
from samehand.methods.default.influence import influence
from samehand.methods.default.traits import Trait, traits_of
from samehand.methods.default.views import POINTS_A_WORD, Views
from samehand.methods.default.weights import Weights, quantised, shipped_weights

DESCRIBING_VERSION = 3
"""Raise it when the same weights would describe a page otherwise."""
LEAST_WORDS = 5
WORDS_A_BAND = 24
"""The least writing on which a part of a page is set against the rest."""
COMMONNESS_COST = 2.5
"""A likeness between two common hands says less than one between rare hands."""


@dataclass(eq=False)
class DefaultMethod(Method):
    weights: Weights = field(default_factory=shipped_weights, repr=False)
    fitted: Arrays = field(default_factory=dict, repr=False)

    @property
    def revision(self) -> str:
        """Changes with the weights. Descriptions of different revisions cannot be compared."""
        return f"{self.weights.revision}.{DESCRIBING_VERSION}"

    @property
    def ranks_by_compare(self) -> bool:
        return True

    def describe(self, writing: Writing, *, split: bool = True) -> Description:
        """With `split`, the page's parts are also set against each other, for `weakest_split`."""
        posture = posture_of(writing.mask)
        room = len(posture.outlines.points) / POINTS_A_WORD / WORDS_A_BAND if split else 0
        bands = 4 if room >= 4 else 2 if room >= 2 else 1
        views = Views(posture, bands)
        # The whole page, then what lies above each cut between bands, then what lies below it.
        above = np.tri(bands - 1, bands, dtype=np.float32)
        groups = np.concatenate([np.ones((1, bands), np.float32), above, 1 - above])
        vectors = self.weights.joined(views.vectors(self.weights.codebooks, groups))
        damped, coordinates = self.weights.damped(vectors)
        embeddings = self.weights.embedded(damped, views.bearing())
        words, letters = views.words * groups.mean(axis=1), inventory(posture.outlines, views.words)
        traits = traits_of(self.weights.arrays, vectors, coordinates, words, posture.pen, letters)
        description = {"shape": quantised(embeddings[0]), "traits": traits[0]}
        if bands > 1:
            centred, commonness = self.weights.centred(embeddings[1:])
            scores = _scores(centred, commonness, centred, commonness).diagonal(bands - 1)
            cut = int(scores.argmin())
            description["split"] = np.r_[scores[cut], traits[1 + cut], traits[bands + cut]].astype(np.float32)
        return description

    def pool(self, descriptions: Sequence[Description]) -> Description:
        if len(descriptions) == 1:
            return descriptions[0]
        all_traits = np.stack([description["traits"] for description in descriptions])
        words = all_traits[:, Trait.WORDS]
        traits = words @ all_traits / words.sum()
        traits[Trait.WORDS] = words.sum()
        return {"shape": quantised(np.sqrt(words) @ _embeddings(descriptions)), "traits": traits}

    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        return _scores(*self._centred(questioned), *self._centred(known))

    def prepared(self, descriptions: Sequence[Description]) -> list[Description]:
        """The descriptions with their side of any comparison worked out, for those compared many times."""
        return [
            description | {"centred": centred, "commonness": commonness}
            for description, centred, commonness in zip(
                descriptions, *self._centred(descriptions), strict=True
            )
        ]

    def _centred(self, descriptions: Sequence[Description]) -> tuple[Array, Array]:
        if all("centred" in description for description in descriptions):
            return (
                np.stack([description["centred"] for description in descriptions]),
                np.stack([description["commonness"] for description in descriptions]),
            )
        if self.fitted:
            return adapted(_embeddings(descriptions), self.fitted), np.zeros(len(descriptions), np.float32)
        return self.weights.centred(_embeddings(descriptions))

    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        """Adapt to a collection. The shipped model needs no fit."""
        pages: dict[str, list[Description]] = {}
        for sample in samples:
            pages.setdefault(sample.writer, []).append(sample.description)
        self.writers = tuple(pages)
        embeddings = _embeddings([sample.description for sample in samples])
        known = np.stack([self.pool(descriptions)["shape"] for descriptions in pages.values()])
        self.restore(fit_adaptation(embeddings, [sample.writer for sample in samples]) | {"known": known})

    def rank(self, questioned: Sequence[Description]) -> Array:
        return self.compare_all(questioned, [{"shape": shape} for shape in self.fitted["known"]])

    def fitted_arrays(self) -> Arrays:
        return self.fitted and self.fitted | {"directions": self.fitted["directions"].astype(np.float16)}

    def restore(self, arrays: Arrays) -> None:
        self.fitted = arrays and arrays | {"directions": arrays["directions"].astype(np.float32)}

    def vector(self, description: Description) -> Array:
        return self.weights.folded(self._centred([description])[0][0])

    def traits(self, description: Description) -> Array:
        return description["traits"]

    def amount(self, description: Description) -> float:
        """About how many words there are, from the length of the strokes."""
        return float(description["traits"][Trait.WORDS])

    def check_amount(self, description: Description) -> None:
        if self.amount(description) < LEAST_WORDS - 0.5:
            raise TooLittleWritingError(
                f"There is too little writing: about {max(round(self.amount(description)), 1)} of the "
                f"{LEAST_WORDS} words that are needed. Give a full line at least; three or more are best."
            )

    def weakest_split(self, description: Description) -> tuple[float, Array, Array] | None:
        """The score across the level cut of one page at which its two sides agree least, and their traits."""
        if "split" not in description:
            return None
        split = description["split"]
        return float(split[0]), split[1 : 1 + len(Trait)], split[1 + len(Trait) :]

    def influence(self, writing: Writing, other: Description) -> tuple[Array, Array, Array]:
        """Points on the strokes (x, y in the mask), how far each raises the score, and their local shapes."""
        return influence(self.weights, Views(posture_of(writing.mask)), self._centred([other])[0][0])


def _scores(ones: Array, one_commonness: Array, others: Array, other_commonness: Array) -> Array:
    return ones @ others.T - COMMONNESS_COST * (one_commonness[:, None] + other_commonness)


def _embeddings(descriptions: Sequence[Description]) -> Array:
    return unit(np.stack([description["shape"] for description in descriptions], dtype=np.float32))
