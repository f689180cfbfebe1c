"""From ink to writing."""

import cv2

from samehand.arrays import Array
from samehand.cleaning import specks
from samehand.cleaning.printed import printed
from samehand.cleaning.rules import erase_rules
from samehand.cleaning.skew import line_strengths, strongest_direction
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError
from samehand.ink.components import Components
from samehand.ink.ink import Ink
from samehand.ink.measures import spacing_of_runs, width_of_runs
from samehand.ink.runs import Runs

CLEANING_VERSION = 1
"""Raised whenever `clean` would make other writing of the same ink."""
BLANK = "The page is blank. Check that the written side was scanned."


def clean(ink: Ink) -> Writing:
    """The writer's own hand, upright. Raises `NoHandwritingError` if the page has none."""
    sampled = Runs.of(ink.mask[::3])
    if len(sampled) < 4:
        raise NoHandwritingError(BLANK)
    sampled = Runs(ink.mask.shape, sampled.row * 3, sampled.start, sampled.stop)
    pen = width_of_runs(sampled, ink.mask)
    skew = (strongest_direction(line_strengths(sampled, 5 * pen)) + 45) % 90 - 45
    mask = erase_rules(ink.mask, pen, skew)
    set_aside = [("rules", Runs.of(cv2.subtract(ink.mask, mask)))]
    parts = Components.of(mask)

    def drop(reason: str, chosen: Array) -> None:
        nonlocal parts
        if chosen.all():
            raise NoHandwritingError(BLANK)
        if chosen.any():
            runs = parts.runs_of(chosen)
            runs.paint(mask, 0)
            set_aside.append((reason, runs))
            parts = parts.only(~chosen)

    drop("noise", specks.faint(parts, ink, pen))
    drop("print", printed(parts))
    pen = width_of_runs(parts.runs, mask)
    spacing = spacing_of_runs(parts.runs_of(parts.height > 3 * pen)) or 5 * pen
    drop("borders", specks.borders(parts, pen, spacing))
    drop("noise", specks.stray(parts, spacing))
    words = round(len(parts.runs) / spacing / 14)
    return Writing(mask, ink, words=words, set_aside=tuple(layer for layer in set_aside if len(layer[1])))
