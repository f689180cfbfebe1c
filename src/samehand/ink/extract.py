"""From a page's pixels to its ink."""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.ink.binarise import binarise
from samehand.ink.colours import find_colours
from samehand.ink.ink import Ink
from samehand.ink.paper import is_negative, pyramid, resized, without_ink
from samehand.ink.sheet import find_sheet, square_on
from samehand.pages.page import Page

HISTOGRAM_SAMPLES = 250_000


def extract_ink(page: Page) -> Ink:
    """Every mark on the sheet, under any light. A blank page gives an empty mask."""
    pixels = np.ascontiguousarray(page.pixels)
    levels = pyramid(_grey(pixels))
    negative = is_negative(resized(levels[0], levels[-1]))
    if negative:
        pixels = cv2.bitwise_not(pixels)
        levels = pyramid(_grey(pixels))
    paper = without_ink(levels[-1])
    sheet = find_sheet(pixels, levels[-1], paper)
    inside, from_page = sheet.inside, np.eye(3)
    if sheet.corners is not None:
        from_page, size = square_on(sheet.corners)
        pixels = cv2.warpPerspective(pixels, from_page, size, borderMode=cv2.BORDER_REPLICATE)
        levels = pyramid(_grey(pixels))
        paper = without_ink(levels[-1])
        inside = find_sheet(pixels, levels[-1], paper).inside
        # The sheet's own edge is not ink.
        cv2.rectangle(inside, (0, 0), (inside.shape[1] - 1, len(inside) - 1), (0,), 3)

    found = binarise(levels, paper, inside)
    colours, colour_map = find_colours(pixels, found.mask, found.firm, paper)
    histogram = _histogram(levels[0], inside)
    typical_paper = np.searchsorted(np.cumsum(histogram), histogram.sum() / 2)
    threshold = round(typical_paper * (1 - found.threshold / 255))
    return Ink(found.mask, histogram, threshold, colours, colour_map, from_page, negative, page.origin.region)


def _grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _histogram(grey: Array, inside: Array) -> Array:
    step = max(1, round((grey.size / HISTOGRAM_SAMPLES) ** 0.5))
    sample = np.ascontiguousarray(grey[::step, ::step])
    on_sheet = resized(inside, sample, cv2.INTER_NEAREST)
    return cv2.calcHist([sample], [0], on_sheet, [256], [0, 256]).ravel() * step**2
