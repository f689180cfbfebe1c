"""The handwriting of one page, with everything else taken away."""

from dataclasses import dataclass

from samehand.arrays import Mask
from samehand.ink.ink import Ink


@dataclass(frozen=True, eq=False)
class Writing:
    mask: Mask
    """The whole sheet, upright, at the scan's own scale and stroke width."""
    ink: Ink
    notes: tuple[str, ...] = ()
    """What a user should know about how the page was read."""
    orientation_sure: bool = True
