"""From a score, and the circumstances of the comparison, to a bounded likelihood ratio."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from samehand.arrays import Array
from samehand.evidence.conditions import Conditions
from samehand.evidence.wording import CONCLUSIVE, LEAD_ONLY

SHIPPED = Path(__file__).with_name("calibration.json")
AMOUNTS = {"under 15 words": 15, "15 to 40 words": 40, "over 40 words": np.inf}
CHANGES = ("one script and pace", "another script or pace")
CASES = tuple(f"{amount}, {change}" for change in CHANGES for amount in AMOUNTS)


def cases_of(conditions: Conditions) -> Array:
    """For each pair, an index into `CASES`."""
    words = 15 / conditions.shorter - 15
    return np.searchsorted(list(AMOUNTS.values()), words) + len(AMOUNTS) * (conditions.changed >= 0.5)


@dataclass(frozen=True)
class Reference:
    """How pairs of one kind fared, each under a calibration that had seen neither of its writers."""

    description: str
    same_scores: Sequence[float]
    """Evenly spaced quantiles."""
    different_scores: Sequence[float]
    same_pairs: int
    different_pairs: int
    misleading_same: float
    """The share of same-writer pairs with an LR of 1/100 or less."""
    misleading_different: float


@dataclass(frozen=True)
class Calibration:
    """log10 LR = exp(terms . slopes) x (score - terms . thresholds), held between bounds.

    The terms are the `Conditions` of the pair, or a lone 1 for a method that has no traits.
    """

    population: str
    slopes: Sequence[float]
    thresholds: Sequence[float]
    lowest: float
    highest: float
    alphabet: Sequence[float] = ()
    """The log odds of an alphabet other than Latin, as weights on `alphabet_terms`."""
    rare_scores: Sequence[float] = ()
    """Those that one in 10 and one in 1,000 pairs of different writers reach."""
    references: Sequence[Reference] = field(default=(), repr=False)

    def log10_lr(self, scores: Array, questioned_traits: Array, known_traits: Array) -> Array:
        if not self.alphabet:
            return self._line(scores, np.ones(1)).clip(self.lowest, self.highest)
        conditions = Conditions.of(questioned_traits, known_traits, self.alphabet)
        log10_lrs = np.maximum(self._line(scores, conditions.terms()), self._floor(scores))
        return log10_lrs.clip(*conditions.bounds(self.lowest, self.highest))

    def _floor(self, scores: Array) -> Array:
        """A score that few strangers reach excludes nobody: the writer may have changed unnoticed."""
        uncommon, rare = self.rare_scores
        return np.minimum(CONCLUSIVE * (scores - rare) / max(rare - uncommon, 1e-6), 0)

    def _line(self, scores: Array, terms: Array) -> Array:
        return np.exp(terms @ np.asarray(self.slopes)) * (scores - terms @ np.asarray(self.thresholds))

    def cautions(self, questioned_traits: Array, known_traits: Array) -> list[str]:
        """What the model noticed about one pair that weakened its LR."""
        if not self.alphabet:
            return []
        pair = Conditions.of(questioned_traits[None], known_traits[None], self.alphabet)
        noticed = {
            "There is little writing on one side, so the evidence is weaker.": pair.shorter >= 0.5,
            f"The scripts seem to differ, so the evidence is weaker. {LEAD_ONLY}": pair.other_script >= 0.6,
            "No writer was measured in two scripts as far apart as these.": pair.distant_script >= 0.5,
            "One side seems more hurried than the other, so the evidence is weaker.": pair.unlike_haste
            >= 0.7,
            "The writing is unlike the reference population's, so the bound is tighter.": pair.unfamiliar
            >= 0.3,
            "One side may be blurred, mirrored or in a broad pen, so it excludes nobody.": pair.obscured >= 1,
        }
        return [caution for caution, applies in noticed.items() if applies.item()]

    def reference(self, questioned_traits: Array, known_traits: Array) -> Reference | None:
        """The measured pairs that are most like this one."""
        if not self.references:
            return None
        case = CASES[
            cases_of(Conditions.of(questioned_traits[None], known_traits[None], self.alphabet)).item()
        ]
        return next((reference for reference in self.references if reference.description == case), None)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Calibration":
        references = [Reference(**fields) for fields in stored.get("references", ())]
        return replace(cls(**stored), references=references)


@cache
def shipped_calibration() -> Calibration:
    return Calibration.from_dict(json.loads(SHIPPED.read_text(encoding="utf-8")))
