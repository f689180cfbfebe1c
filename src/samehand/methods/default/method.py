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
from samehand.methods.default.views import Views, part_vector
from samehand.methods.default.weights import Weights, quantised, shipped_weights

DESCRIBING_VERSION = 1
"""Raise it when the same weights would describe a page otherwise."""
LEAST_WORDS = 5
WORDS_A_PART = 24
"""The least writing on which a part of a page is set against the rest."""
COMMONNESS_COST = 3.0
"""A likeness between two common hands says less than one between rare hands."""
USUAL_COMMONNESS = 0.013
"""With this, strangers score about 0."""
DISTINCTNESS_COST = 0.045
"""A hand that is far from the average should match itself more closely."""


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
        views = Views(posture_of(writing))
        room = views.words / WORDS_A_PART if split else 0
        cuts = [
            views.pieces * quarter // 4 for quarter in ((1, 2, 3) if room >= 4 else (2,) if room >= 2 else ())
        ]
        # The whole page, then what lies below each cut, then what lies above it.
        parts = [slice(None), *(slice(cut) for cut in cuts), *(slice(cut, None) for cut in cuts)]
        seen = views.vectors(self.weights.poolings)
        embeddings, distances = self.weights.embeddings(seen, views.bearing(), parts)
        traits = traits_of(
            self.weights.arrays,
            {view: np.stack([part_vector(rows, part) for part in parts]) for view, rows in seen.items()},
            distances,
            np.array([views.words * len(range(views.pieces)[part]) / views.pieces for part in parts]),
            views.posture.pen,
            inventory(views.posture.outlines, views.words),
        )
        description = {"shape": quantised(embeddings[0]), "traits": traits[0]}
        if cuts:
            # The parts of a long page share its sample of shapes, so they are as unsure as less writing.
            traits[1:, Trait.WORDS] *= views.sampled
            traits[1:, Trait.DISTINCTNESS] = traits[0, Trait.DISTINCTNESS]
            sides = self._against_cohort(embeddings[1:], traits[1:])
            scores = _scores(*sides, *sides).diagonal(len(cuts))
            cut = int(scores.argmin())
            description["split"] = np.r_[scores[cut], traits[1 + cut :: len(cuts)].ravel()].astype(np.float32)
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
            description | {"centred": centred, "allowance": allowance}
            for description, centred, allowance in zip(
                descriptions, *self._centred(descriptions), strict=True
            )
        ]

    def _centred(self, descriptions: Sequence[Description]) -> tuple[Array, Array]:
        if all("centred" in description for description in descriptions):
            return (
                np.stack([description["centred"] for description in descriptions]),
                np.stack([description["allowance"] for description in descriptions]),
            )
        if self.fitted:
            return adapted(_embeddings(descriptions), self.fitted), np.zeros(len(descriptions), np.float32)
        traits = np.stack([description["traits"] for description in descriptions])
        return self._against_cohort(_embeddings(descriptions), traits)

    def _against_cohort(self, embeddings: Array, traits: Array) -> tuple[Array, Array]:
        """Centred vectors, and what is taken from each one's scores."""
        centred, commonness = self.weights.centred(embeddings)
        allowances = COMMONNESS_COST * (commonness - USUAL_COMMONNESS)
        return centred, allowances + DISTINCTNESS_COST * traits[:, Trait.DISTINCTNESS]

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
        return influence(self.weights, Views(posture_of(writing)), self._centred([other])[0][0])


def _scores(ones: Array, one_allowances: Array, others: Array, other_allowances: Array) -> Array:
    return ones @ others.T - one_allowances[:, None] - other_allowances


def _embeddings(descriptions: Sequence[Description]) -> Array:
    return unit(np.stack([description["shape"] for description in descriptions], dtype=np.float32))
