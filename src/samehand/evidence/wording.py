"""Likelihood ratios in words, by the bands of the ENFSI example scale."""

import math
from typing import Literal

SAME_WRITER = "The questioned and the known writing are by the same person."
DIFFERENT_WRITERS = "The questioned writing is by another person of the reference population."
UNTESTED = "Disguised and imitated writing are untested."
LEAD_ONLY = "This is a lead for a person to examine, not a finding."

CONCLUSIVE = 2.0
"""The log10 LR, either way, from which a conclusion is drawn."""

_BANDS = ((3.0, "strong"), (CONCLUSIVE, "moderately strong"), (1.0, "moderate"), (math.log10(2), "weak"))


def conclusion(log10_lr: float | None) -> Literal["same", "different", "inconclusive"]:
    if log10_lr is None or abs(log10_lr) < CONCLUSIVE:
        return "inconclusive"
    return "same" if log10_lr > 0 else "different"


def support(log10_lr: float) -> str:
    side = "the same writer" if log10_lr > 0 else "different writers"
    for least, strength in _BANDS:
        if abs(log10_lr) > least:
            return f"{strength} support for {side}"
    return "no support either way"
