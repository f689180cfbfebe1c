"""Pages from image files."""

import importlib
import io
import warnings
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from samehand.arrays import Array
from samehand.pages.limits import MAX_PAGES, MAX_PIXELS, check_page_count, check_pixels
from samehand.pages.pixels import exif_orientation, from_image, upright

# Pillow's own limit is below what archives scan, and it has no setting for one file. Ours stands in.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_PLUGINS = {"JPEG2000": "Jpeg2K", "WEBP": "WebP"}
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_X_RESOLUTION, _Y_RESOLUTION = 282, 283


class ImageFile:
    """A TIFF may hold many pages. Further frames in other formats are previews or animation."""

    def __init__(self, stream: BinaryIO, image_format: str) -> None:
        self._stream, self._format = stream, image_format
        with warnings.catch_warnings(action="ignore"):
            self._image = _plugin(image_format)(stream)
            self._frames = self._tiff_pages() if image_format == "TIFF" else [self._image.tell()]
        if image_format != "TIFF":
            check_pixels(*self._image.size)

    def __len__(self) -> int:
        return len(self._frames)

    def _tiff_pages(self) -> list[int]:
        frames = []
        for frame in range(2 * MAX_PAGES + 2):  # Each page may have a thumbnail.
            try:
                with warnings.catch_warnings():
                    # Pillow only warns of a directory that is cut short, and would drop the later pages.
                    warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
                    self._image.seek(frame)
            except EOFError:
                break
            if not self._image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                check_pixels(*self._image.size)
                frames.append(frame)
                check_page_count(len(frames))
        else:
            check_page_count(frame)
        return frames or [0]

    def pixels(self, index: int) -> Array:
        with warnings.catch_warnings(action="ignore"):
            self._image.seek(self._frames[index])
            if self._format == "JPEG" and self._image.mode in ("L", "RGB"):
                self._stream.seek(0)
                pixels = _decode_jpeg(self._stream.read(), self._image.mode)
                return upright(pixels, exif_orientation(self._image))
            pixels = from_image(self._image)
        return self._with_square_pixels(pixels) if self._format == "TIFF" else pixels

    def _with_square_pixels(self, pixels: Array) -> Array:
        """A fax has half as many rows to the inch as columns, which would flatten every letter."""
        across, down = (float(self._image.tag_v2.get(tag, 0)) for tag in (_X_RESOLUTION, _Y_RESOLUTION))
        if not (across > 0 and down > 0 and 1.2 < max(across / down, down / across) < 4.5):
            return pixels
        size = (round(pixels.shape[1] * max(down / across, 1)), round(len(pixels) * max(across / down, 1)))
        check_pixels(*size)
        return cv2.resize(pixels, size)

    def close(self) -> None:
        self._image.close()


def _plugin(image_format: str) -> Any:
    """Pillow's class for one format. `Image.open` would import the readers of all the others."""
    if image_format == "HEIF":
        return importlib.import_module("pillow_heif").HeifImageFile
    name = _PLUGINS.get(image_format, image_format.capitalize())
    return getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")


def _decode_jpeg(content: bytes, mode: str) -> Array:
    """OpenCV decodes straight into an array, where Pillow would copy the page twice."""
    colours = cv2.IMREAD_GRAYSCALE if mode == "L" else cv2.IMREAD_COLOR_RGB
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), colours | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise OSError("incomplete JPEG data")
    return pixels


def embedded_jpeg(content: bytes) -> Array | None:
    """The pixels of a grey or RGB JPEG inside a PDF, where EXIF does not count."""
    with warnings.catch_warnings(action="ignore"):
        image = _plugin("JPEG")(io.BytesIO(content))
    check_pixels(*image.size)
    return _decode_jpeg(content, image.mode) if image.mode in ("L", "RGB") else None
