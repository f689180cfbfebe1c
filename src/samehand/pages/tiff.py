"""Pages from a TIFF."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.pages.images import pillow_reader
from samehand.pages.limits import check_page_count, check_pixels
from samehand.pages.pixels import from_array, from_image

_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_WIDTH, _HEIGHT, _BITS = 256, 257, 258
_PHOTOMETRIC, _ZERO_IS_WHITE = 262, 0
_X_RESOLUTION, _Y_RESOLUTION = 282, 283
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}
"""By a tag's type. The others take one."""
_INTEGERS = {3: "H", 4: "I", 16: "Q"}


class TiffFile:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._frames = []
        for frame, tags in enumerate(_directories(stream)):
            if frame == 0 or not tags.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                check_pixels(tags.get(_WIDTH, 1), tags.get(_HEIGHT, 1))
                self._frames.append(frame)
            check_page_count(max(len(self._frames), frame // 2))  # Each page may have a thumbnail.
        self._open()

    def _open(self) -> None:
        self._stream.seek(0)
        self._image = pillow_reader("TIFF")(self._stream)

    def __len__(self) -> int:
        return len(self._frames)

    def pixels(self, index: int) -> Array:
        self._image.seek(self._frames[index])
        pixels = from_image(self._image)
        tags, mode = self._image.tag_v2, self._image.mode
        if mode.startswith("I") and tags.get(_PHOTOMETRIC) == _ZERO_IS_WHITE:
            pixels = cv2.bitwise_not(pixels)  # Pillow does this for up to 8 bits only.
        elif mode == "RGB" and tags.get(_BITS) == (16, 16, 16) and pixels.max() < 64:
            pixels = self._deep_colour(self._frames[index])
        pixels = self._with_square_pixels(pixels)
        if index == len(self) - 1:
            self._open()  # To let go of Pillow's copy of the pixels.
        return pixels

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


def _directories(stream: BinaryIO) -> Iterator[dict[int, int]]:
    """Each frame's whole-number tags. Pillow is slow at this, and silently drops the pages after a cut."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    header = stream.read(16)
    order, is_big = "<" if header.startswith(b"II") else ">", b"+" in header[2:4]
    count, pointer, entry = (
        struct.Struct(order + layout) for layout in (("Q", "Q", "HHQ8s") if is_big else ("H", "I", "HHI4s"))
    )

    def read(length: int) -> bytes:
        if length > min(size - stream.tell(), 2**21):
            raise OSError("a TIFF directory is incomplete")
        return stream.read(length)

    (offset,), seen = pointer.unpack_from(header, pointer.size), {0}
    while offset not in seen:
        seen.add(offset)
        stream.seek(min(offset, size))
        tags = {}
        for tag, kind, values, field in entry.iter_unpack(
            read(count.unpack(read(count.size))[0] * entry.size)
        ):
            length = values * _VALUE_BYTES.get(kind, 1)
            if length > pointer.size and pointer.unpack(field)[0] + length > size:
                raise OSError("a TIFF tag lies past the end of the file")
            if kind in _INTEGERS and values == 1:
                tags[tag] = struct.unpack_from(order + _INTEGERS[kind], field)[0]
        yield tags
        (offset,) = pointer.unpack(read(pointer.size))
