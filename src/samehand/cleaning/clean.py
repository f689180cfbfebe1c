"""From ink to writing."""

from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.ink.ink import Ink


def clean(ink: Ink) -> Writing:
    if not ink.mask.any():
        raise NoHandwritingError("The page is blank. Check that the written side was scanned.")
    return Writing(ink.mask, ink)
