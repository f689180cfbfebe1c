"""Pages from image files."""

import importlib
import io
import re
import warnings
from itertools import count
from typing import Any, BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from samehand.arrays import Array
from samehand.pages.limits import MAX_PIXELS, check_page_count, check_pixels
from samehand.pages.pixels import exif_orientation, from_array, from_image, upright

# Pillow's own limit is below what archives scan, and it has no setting for one file. Ours stands in.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

_PLUGINS = {"JPEG2000": "Jpeg2K", "WEBP": "WebP"}
_LOST_JPEG_DATA = re.compile("premature end|bad Huffman code|instead of RST", re.IGNORECASE)
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_BITS, _PHOTOMETRIC, _ZERO_IS_WHITE = 258, 262, 0
_X_RESOLUTION, _Y_RESOLUTION = 282, 283


class ImageFile:
    """A file of one page. Any further frames are previews or animation."""

    def __init__(self, stream: BinaryIO, image_format: str) -> None:
        self._stream = stream
        with warnings.catch_warnings(action="ignore"):
            self._image = _plugin(image_format)(stream)
        check_pixels(*self._image.size)

    def __len__(self) -> int:
        return 1

    def pixels(self, index: int) -> Array:
        with warnings.catch_warnings(action="ignore"):
            if self._image.format == "JPEG":
                self._stream.seek(0)
                if (pixels := _decode_jpeg(self._stream.read(), self._image.mode)) is not None:
                    return upright(pixels, exif_orientation(self._image))
            return from_image(self._image)

    def close(self) -> None:
        self._image.close()


class TiffFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        with warnings.catch_warnings(action="ignore"):
            # Pillow only warns of a directory that is cut short, and would drop the later pages.
            warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
            self._image = _plugin("TIFF")(stream)
            self._frames = self._page_frames()

    def __len__(self) -> int:
        return len(self._frames)

    def _page_frames(self) -> list[int]:
        frames = []
        for frame in count():
            try:
                self._image.seek(frame)
            except EOFError:
                break
            if not self._image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                check_pixels(*self._image.size)
                frames.append(frame)
            check_page_count(max(len(frames), frame // 2, 1))  # Each page may have a thumbnail.
        return frames or [0]

    def pixels(self, index: int) -> Array:
        with warnings.catch_warnings(action="ignore"):
            self._image.seek(self._frames[index])
            check_pixels(*self._image.size)
            pixels = from_image(self._image)
        tags, mode = self._image.tag_v2, self._image.mode
        if mode.startswith("I") and tags.get(_PHOTOMETRIC) == _ZERO_IS_WHITE:
            pixels = cv2.bitwise_not(pixels)  # Pillow does this for up to 8 bits only.
        elif mode == "RGB" and tags.get(_BITS) == (16, 16, 16) and pixels.max() < 64:
            pixels = self._deep_colour(self._frames[index])
        return self._with_square_pixels(pixels)

    def _deep_colour(self, frame: int) -> Array:
        """Pillow keeps the top 8 of 16 bits, which hold next to nothing when a scanner filled only 12."""
        self._stream.seek(0)
        content = np.frombuffer(self._stream.read(), np.uint8)
        _, (page,) = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))
        return from_array(page[:, :, 2::-1])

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


def _decode_jpeg(content: bytes, mode: str) -> Array | None:
    """The pixels of an ordinary JPEG, or None for one that needs a more forgiving reader.

    Pillow copies the page twice, and fills in lost data with grey without a word.
    """
    try:
        pixels = simplejpeg.decode_jpeg(content, {"L": "GRAY", "CMYK": "CMYK"}.get(mode, "RGB"))
    except ValueError as error:
        if _LOST_JPEG_DATA.search(str(error)):
            raise
        return None
    return None if mode == "CMYK" else from_array(pixels)


def embedded_jpeg(content: bytes) -> Array | None:
    """The pixels of an ordinary JPEG inside a PDF, where EXIF does not count."""
    with warnings.catch_warnings(action="ignore"):
        image = _plugin("JPEG")(io.BytesIO(content))
    check_pixels(*image.size)
    return _decode_jpeg(content, image.mode)
