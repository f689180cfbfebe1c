"""Any kind of pixel to 8-bit grey or RGB, upright, on opaque paper."""

from typing import Any

import cv2
import numpy as np
from PIL import Image

from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.pages.limits import check_pixels
from samehand.pages.page import Region

EXIF_ORIENTATION = 0x0112
_TURNS = {3: cv2.ROTATE_180, 5: cv2.ROTATE_90_CLOCKWISE, 6: cv2.ROTATE_90_CLOCKWISE}
_TURNS |= {4: cv2.ROTATE_180, 7: cv2.ROTATE_90_COUNTERCLOCKWISE, 8: cv2.ROTATE_90_COUNTERCLOCKWISE}
_MIRRORED = (2, 4, 5, 7)


def from_image(image: Image.Image) -> Array:
    check_pixels(*image.size)
    image.load()
    orientation = exif_orientation(image)  # After loading, since the TIFF loader applies and drops it.
    if not image.mode.startswith(("I", "F")):
        if image.mode == "LAB":
            image = image.getchannel("L")
        mode = "L" if _is_grey(image) else "RGB"
        if image.has_transparency_data:
            mode += "A"
        if image.mode != mode:
            image = image.convert(mode)
    return upright(from_array(np.asarray(image)), orientation)


def _is_grey(image: Image.Image) -> bool:
    if image.mode == "P":
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return image.mode in ("1", "L", "LA", "La")


def exif_orientation(image: Image.Image) -> Any:
    try:
        return image.getexif().get(EXIF_ORIENTATION)
    except Exception:  # Damaged metadata does not spoil the pixels, and the writing shows which way is up.
        return None


def upright(pixels: Array, orientation: Any) -> Array:
    """Apply an EXIF orientation, 1 to 8."""
    if orientation in _TURNS:
        pixels = cv2.rotate(pixels, _TURNS[orientation])
    return cv2.flip(pixels, 1) if orientation in _MIRRORED else pixels


def from_array(array: Array) -> Array:
    """From grey, grey with alpha, RGB or RGBA, in any type of number."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if (
        not (array.ndim == 2 or (array.ndim == 3 and 2 <= array.shape[2] <= 4))
        or array.dtype.kind not in "buif"
    ):
        raise DocumentError(
            f"An array of shape {array.shape} and type {array.dtype} is not an image. "
            "Give numbers as height x width, or height x width x 3 for RGB."
        )
    check_pixels(array.shape[1], array.shape[0])
    array = np.ascontiguousarray(_eight_bit(array))
    return _on_paper(array) if array.ndim == 3 and array.shape[2] != 3 else array


def _eight_bit(array: Array) -> Array:
    if array.dtype == np.uint8:
        return array
    darkest, lightest = min(float(array.min()), 0), float(array.max())
    if not np.isfinite(lightest - darkest):
        raise DocumentError("The image holds values that are not finite numbers. Save it with 8 or 16 bits.")
    # Scanners keep 10 to 14 bits in 16, so white is taken from the data and not from the type.
    span = lightest - darkest
    white = max(span, 1) if span < 2 else float(2 ** max(int(span).bit_length(), 8) - 1)
    eight_bit = np.empty(array.shape, np.uint8)
    for top in range(0, len(array), 256):  # In bands, so that a huge scan is never held as floats.
        band: Array = array[top : top + 256].astype(np.float64 if array.itemsize > 2 else np.float32)
        eight_bit[top : top + 256] = np.minimum((band - darkest) * (255 / white) + 0.5, 255)
    return eight_bit


def _on_paper(array: Array) -> Array:
    """Put transparent pixels on white, or on black if what is drawn on them is itself white."""
    alpha = cv2.extractChannel(array, array.shape[2] - 1)
    colour = cv2.cvtColor(array, cv2.COLOR_RGBA2RGB) if array.shape[2] == 4 else cv2.extractChannel(array, 0)
    if alpha.min() == 255:
        return colour
    channels = array.shape[2] - 1
    white_ink = cv2.mean(alpha)[0] < 64 and min(cv2.mean(colour, alpha)[:channels]) > 235
    opacity = cv2.merge([alpha] * channels)
    if white_ink:
        return cv2.multiply(colour, opacity, scale=1 / 255)
    return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(colour), opacity, scale=1 / 255))


def cut(pixels: Array, region: Region) -> Array:
    left, top, right, bottom = region
    height, width = pixels.shape[:2]
    if left >= width or top >= height:
        raise DocumentError(
            f"The region {left} {top} {right} {bottom} lies outside the page, which is {width} x {height} "
            "pixels. Give left, top, right and bottom in pixels of the upright page."
        )
    return pixels[top:bottom, left:right].copy()
