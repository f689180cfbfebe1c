"""Pages, and parts of a page, that do not look as if the writer of the rest wrote them."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from samehand.api.describing import batches
from samehand.api.model import default_method, default_model
from samehand.evidence.calibration import Calibration
from samehand.gallery.records import DescribedPage

DISAGREES = -0.7
"""The log10 LR against the rest at which a page, or a part of one, is pointed out."""
MOST_OTHERS = 12
"""Enough pages to stand for the rest, however many there are."""


def default_calibration() -> Calibration:
    return cast(Calibration, default_model().calibration)


def odd_pages(pages: Sequence[DescribedPage], others: Sequence[DescribedPage] = ()) -> list[DescribedPage]:
    """Those of `pages` that disagree with the rest of them and with `others`."""
    everything = [*pages, *others]
    if len(everything) < 2:
        return []
    method, calibration = default_method(), default_calibration()
    sample = everything[:: max(1, len(everything) // MOST_OTHERS)]
    odd = []
    for batch in batches(pages, 64):
        ones = [page.reading.baseline for page in batch]
        rests = [
            method.pool([other.reading.baseline for other in sample if other is not page]) for page in batch
        ]
        traits = (np.stack([method.traits(description) for description in side]) for side in (ones, rests))
        log10_lrs = calibration.log10_lr(method.compare_all(ones, rests), *traits).diagonal()
        odd += [page for page, log10_lr in zip(batch, log10_lrs, strict=True) if log10_lr <= DISAGREES]
    return odd


def part_notes(page: DescribedPage) -> list[str]:
    split = default_method().weakest_split(page.reading.baseline)
    if split is None:
        return []
    score, upper, lower = split
    if default_calibration().log10_lr(np.array([[score]]), upper[None], lower[None]).item() > DISAGREES:
        return []
    return ["Parts of the page disagree, so two people may have written it. Choose a part with --region."]
