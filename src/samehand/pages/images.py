"""Pages from image files."""

import importlib
import io
import re
import warnings
from typing import Any, BinaryIO

import simplejpeg
from PIL import Image

from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.pages.limits import MAX_PIXELS, check_pixels
from samehand.pages.pixels import exif_orientation, from_array, from_image, upright

# Pillow's own limit is below what archives scan, and it has no setting for one file. Ours stands in.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# Odd metadata is no concern of a user's. Filtered once, since `catch_warnings` is not safe among threads.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")

_PLUGINS = {"JPEG2000": "Jpeg2K", "WEBP": "WebP"}
_LOST_JPEG_DATA = re.compile("premature end|bad Huffman code|instead of RST", re.IGNORECASE)


class ImageFile:
    """A file of one page. Any further frames are previews or animation."""

    def __init__(self, stream: BinaryIO, image_format: str) -> None:
        self._stream, self._format = stream, image_format
        self._image()

    def __len__(self) -> int:
        return 1

    def _image(self) -> Image.Image:
        """Opened anew each time, so that Pillow's copy of the pixels is not kept."""
        self._stream.seek(0)
        try:
            image = pillow_reader(self._format)(self._stream)
        except Image.DecompressionBombError:  # The GIF reader stops before it gives the size.
            raise DocumentError(
                f"The page is over the limit of {MAX_PIXELS:,} pixels. Save it smaller."
            ) from None
        check_pixels(*image.size)
        return image

    def pixels(self, index: int) -> Array:
        image = self._image()
        if self._format == "JPEG":
            self._stream.seek(0)
            if (pixels := _decode_jpeg(self._stream.read(), image.mode)) is not None:
                return upright(pixels, exif_orientation(image))
        return from_image(image)

    def close(self) -> None:
        pass


def pillow_reader(image_format: str) -> Any:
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
    image = pillow_reader("JPEG")(io.BytesIO(content))
    check_pixels(*image.size)
    return _decode_jpeg(content, image.mode)
