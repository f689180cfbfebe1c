"""Pictures of writing, as data addresses that a page holds within itself."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import cv2
import numpy as np

from samehand.api.editing import LEFT_OUT
from samehand.arrays import Array, Mask
from samehand.cleaning.judge import shrink
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError
from samehand.report.exhibits import Exhibit

Colour: TypeAlias = tuple[int, int, int]
Window: TypeAlias = tuple[slice, slice]

# The style sheets' keys have these too. Colour-blind readers can tell them apart.
INK, FAINT, BLUE, ORANGE, PURPLE = (28, 35, 48), (178, 182, 190), (0, 105, 180), (217, 100, 0), (176, 90, 160)
RULES = (170, 205, 230)
LONGEST = 1400
_CLUTTER = ("rules", "borders", "noise")


@dataclass(frozen=True)
class PagePicture:
    address: str
    set_aside: tuple[str, ...]
    """Each reason with its share of the ink."""


def data_address(pixels: Array, kind: str = "webp") -> str:
    settings = [cv2.IMWRITE_WEBP_QUALITY, 70] if kind == "webp" else [cv2.IMWRITE_JPEG_QUALITY, 82]
    encoded = cv2.imencode(f".{kind}", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), settings)[1]
    return f"data:image/{kind};base64,{b64encode(encoded.data).decode()}"


def fitted(image: Array, longest: int) -> Array:
    height, width = image.shape[:2]
    scale = longest / max(height, width)
    return (
        image if scale >= 1 else shrink(image, (max(round(height * scale), 1), max(round(width * scale), 1)))
    )


def painted(layers: Iterable[tuple[Mask, Colour]], longest: int, scan: Array | None = None) -> Array:
    """Masks of one size in their colours, later ones on top, over white or a faded scan."""
    covers = [(fitted(mask, longest), colour) for mask, colour in layers]
    pixels = np.full((*covers[0][0].shape, 3), 255, np.uint8)
    if scan is not None:
        pixels[:] = cv2.convertScaleAbs(fitted(scan, longest), alpha=0.4, beta=153).reshape(
            *pixels.shape[:2], -1
        )
    listed = pixels.reshape(-1, 3)
    for cover, colour in covers:
        inked = np.flatnonzero(cover != 0)
        # A fine pen stays dark when it is shrunk.
        share = np.minimum(cover.take(inked) / np.float32(210), 1)[:, None]
        listed[inked] = listed.take(inked, axis=0) * (1 - share) + share * colour
    return pixels


def around(mask: Mask, margin: float) -> Window:
    left, top, width, height = cv2.boundingRect(mask)
    reach = round(margin)
    return slice(max(top - reach, 0), top + height + reach), slice(max(left - reach, 0), left + width + reach)


def cleaning_layers(writing: Writing, removed: dict[str, Mask]) -> list[tuple[Mask, Colour]]:
    colours = {"rules": RULES, LEFT_OUT: PURPLE}
    return [*((mask, colours.get(reason, ORANGE)) for reason, mask in removed.items()), (writing.mask, INK)]


def page_picture(writing: Writing, scan: Array | None, longest: int = LONGEST) -> PagePicture:
    """The written part of the page: what was used, and what was set aside."""
    removed = writing.removed
    written = reduce(np.maximum, (mask for why, mask in removed.items() if why not in _CLUTTER), writing.mask)
    window = around(written, 2 * writing.spacing)
    layers = [(mask[window], colour) for mask, colour in cleaning_layers(writing, removed)]
    amounts = {reason: cv2.countNonZero(mask) for reason, mask in removed.items()}
    total = cv2.countNonZero(writing.mask) + sum(amounts.values())
    return PagePicture(
        data_address(painted(layers, longest, None if scan is None else writing.align(scan)[window]), "jpeg"),
        tuple(
            f"{reason} {amount / total:.1%}" for reason, amount in amounts.items() if amount >= total / 2000
        ),
    )


def strip(writing: Writing) -> str:
    """The start of the fullest line, at one size of letter whatever the scan's."""
    mask, unit = writing.mask[around(writing.mask, writing.spacing / 2)], writing.spacing
    width, height = round(56 * unit), round(7 * unit)
    rows = np.count_nonzero(mask[:, :width], axis=1).astype(np.float32)
    middle = int(cv2.GaussianBlur(rows[:, None], (1, 0), sigmaX=0, sigmaY=unit).argmax())
    band = cv2.warpAffine(mask, np.array([[1, 0, 0], [0, 1, height // 2 - middle]], float), (width, height))
    _, labels, _, centres = cv2.connectedComponentsWithStats(band)
    on_line = np.abs(centres[:, 1] - height / 2) < 1.8 * unit
    if np.count_nonzero(line := band * on_line[labels]) > np.count_nonzero(band) / 4:
        band = line  # Without the slivers of its neighbours.
    return data_address(painted([(cv2.resize(band, None, fx=2, fy=2) if width < 640 else band, INK)], 640))


def strip_of(exhibit: Exhibit) -> str | None:
    """For a worker. In a long report, a page that can no longer be read only loses its picture."""
    try:
        return strip(exhibit.read()[0])
    except DocumentError:
        return None


def picture_of(exhibit: Exhibit) -> PagePicture:
    return page_picture(*exhibit.read(), 1100)
