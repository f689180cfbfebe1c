"""The circumstances of a comparison that change what its score is worth. None needs a label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array
from samehand.methods.default.traits import Trait, script_likeness

USUAL_NOVELTY = 0.6
"""Few pages of the reference population are more novel than this."""
_ALPHABET_SIGNS = [
    Trait.NOVELTY,
    *range(Trait.MARKS, Trait.ARABIC),
    Trait.BENGALI,
    *range(Trait.MIRRORED, Trait.SOME_UPENDED),
]


def alphabet_terms(traits: Array) -> Array:
    """What tells an alphabet that the model never saw, such as Greek, from the Latin one."""
    return np.c_[np.ones(len(traits)), traits[:, _ALPHABET_SIGNS]]


def _script_shares(traits: Array, alphabet: Sequence[float]) -> Array:
    """How likely each writing is to be in Latin letters, another alphabet, Arabic or Bengali."""
    odds = np.exp(10 * script_likeness(traits[:, Trait.LATIN :]).clip(-2, 2))
    shares = odds / odds.sum(axis=1, keepdims=True)
    other = _probability(alphabet_terms(traits) @ np.asarray(alphabet))
    return np.c_[shares[:, 0] * (1 - other), shares[:, 0] * other, shares[:, 1:]]


def _probability(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _hurried(traits: Array) -> Array:
    """How likely the writing is to be hurried. Haste also closes loops, of which a word has about one."""
    return _probability((traits[Trait.HASTE] + 0.25 * (1.1 - traits[Trait.LOOPS]) - 0.22) / 0.055)


def _ramp(values: Array, start: float, end: float) -> Array:
    return ((values - start) / (end - start)).clip(0, 1)


def _obscurity(traits: Array) -> Array:
    """Rises to 1 as the line fills the letters, or as the letters stop resembling any script's."""
    unreadable = 1 - traits[Trait.LATIN : Trait.BENGALI + 1].max(axis=0)
    return np.maximum(_ramp(traits[Trait.PEN], 0.22, 0.27), _ramp(unreadable, 0.45, 0.6))


@dataclass(frozen=True, eq=False)
class Conditions:
    """For each pair of a questioned (row) and a known (column) writing. Each runs from 0 to about 1."""

    shorter: Array
    """How little writing the shorter side has: 1/2 at 15 words."""
    longer: Array
    other_script: Array
    distant_script: Array
    """As Arabic is from Latin, and Greek is not. No writer was measured across such a change."""
    both_other_alphabet: Array
    unlike_haste: Array
    one_hurried: Array
    both_hurried: Array
    both_novel: Array
    either_novel: Array
    distinctness: Array
    """Of the two together. This one runs either side of 0."""
    obscured: Array
    """A blurred, screened or mirrored capture, or a very broad pen, makes a hand look like anyone else's."""

    @classmethod
    def of(cls, questioned: Array, known: Array, alphabet: Sequence[float]) -> "Conditions":
        sides = questioned.T[:, :, None], known.T[:, None, :]
        shortages = [15 / (15 + side[Trait.WORDS]) for side in sides]
        hastes = [_hurried(side) for side in sides]
        novelties = [side[Trait.NOVELTY].clip(0, 2.5) for side in sides]
        ones, others = _script_shares(questioned, alphabet), _script_shares(known, alphabet)
        other_family = ones[:, 2:] @ others[:, 2:].T
        return cls(
            shorter=np.maximum(*shortages),
            longer=np.minimum(*shortages),
            other_script=1 - ones @ others.T,
            distant_script=1 - np.outer(ones[:, :2].sum(axis=1), others[:, :2].sum(axis=1)) - other_family,
            both_other_alphabet=np.outer(ones[:, 1], others[:, 1]),
            unlike_haste=np.abs(hastes[0] - hastes[1]),
            one_hurried=hastes[0] + hastes[1] - 2 * hastes[0] * hastes[1],
            both_hurried=hastes[0] * hastes[1],
            both_novel=np.minimum(*novelties),
            either_novel=np.maximum(*novelties),
            distinctness=np.add(*(side[Trait.DISTINCTNESS].clip(-0.8, 1.2) for side in sides)),
            obscured=np.maximum(*map(_obscurity, sides)),
        )

    def terms(self) -> Array:
        """What a calibration weighs, along the last axis."""
        either_change = (1 - (1 - self.other_script) * (1 - self.one_hurried)).clip(0)
        weighed = (
            self.shorter,
            self.shorter**2,
            self.longer,
            self.longer**2,
            either_change**0.7,
            self.both_other_alphabet,
            self.both_other_alphabet**0.5,
            either_change * self.shorter,
            self.one_hurried,
            self.both_hurried,
            self.both_novel,
            self.distinctness,
            self.distinctness * either_change,
        )
        return np.stack([np.ones_like(self.shorter), *weighed], axis=-1)

    @property
    def changed(self) -> Array:
        """Rises to 1 as it grows plain that the script or the pace has changed."""
        return np.maximum(_ramp(self.other_script, 0.3, 0.85), _ramp(self.unlike_haste, 0.5, 0.9))

    @property
    def unfamiliar(self) -> Array:
        return _ramp(self.either_novel, USUAL_NOVELTY, 2 * USUAL_NOVELTY)

    def bounds(self, lowest: float, highest: float) -> tuple[Array, Array]:
        """The calibration's bounds on log10 LR, drawn in where it has less to stand on."""
        little = 1 - 0.75 * self.shorter**2
        distant = 1 - 0.76 * _ramp(self.distant_script, 0.1, 0.6)
        upper = np.minimum.reduce([little, distant, 1 - 0.25 * self.changed, 1 - 0.3 * self.unfamiliar])
        doubt = np.maximum.reduce([self.changed, self.unfamiliar, self.obscured])
        lower = np.minimum.reduce([little, distant, 1 - 0.37 * doubt])
        return lowest * lower, highest * upper
