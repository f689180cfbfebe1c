"""From the likelihood ratios of a search to `match`, `undecided` or `nobody`."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from samehand.evidence.wording import CONCLUSIVE

Decision: TypeAlias = Literal["match", "undecided", "nobody"]

ODDS_FOR_MATCH = 10.0
"""How many times the best LR must exceed the number of writers searched."""
LEAD_FOR_MATCH = 0.3
"""By how much the best log10 LR must exceed that of every rival."""
ODDS_FOR_NOBODY = 0.05


def needed_for_match(searched: int) -> float:
    """The least log10 LR of a match among this many writers."""
    return max(CONCLUSIVE, math.log10(ODDS_FOR_MATCH * searched))


def decide(log10_lrs: Sequence[float | None], searched: int) -> Decision:
    """Whether the first of the best-ranked writers wrote the page. None stands for no LR.

    If the writer is as likely outside the gallery as in it, the odds on one of N writers against an
    outsider are LR / N. Where that asks for more than the bounded LR can give, nothing is a match.
    Two writers near the bound cannot be told apart by it, so a close rival also leaves it undecided.
    """
    best, *others = log10_lrs
    rivals = [log10_lr for log10_lr in others if log10_lr is not None]
    if best is None or len(rivals) < len(others) / 2:
        return "undecided"
    if best >= needed_for_match(searched) and all(best - rival >= LEAD_FOR_MATCH for rival in rivals):
        return "match"
    # A writer with no LR is not excluded, and counts as an LR of 1.
    ratios = [10 ** (log10_lr or 0.0) for log10_lr in log10_lrs]
    if max(ratios) < 10**CONCLUSIVE and sum(ratios) / searched <= ODDS_FOR_NOBODY:
        return "nobody"
    return "undecided"
