"""A page's ink before any cleaning: what a gallery keeps."""

import zlib
from dataclasses import dataclass, field

import cv2
import numpy as np
import safetensors.numpy

from samehand.arrays import Array, Mask
from samehand.ink.packing import deflated, inflated, pack_mask, unpack_mask
from samehand.pages.page import Region

VERSION = 2
"""Raised whenever `extract_ink` would make other ink of the same page."""
SHOW_THROUGH = 180
"""The darkest grey level, on white paper, at which writing may be that of the sheet's other side."""


@dataclass(frozen=True, eq=False)
class Ink:
    mask: Mask
    """At the scan's own scale and stroke width. A photographed sheet is cut out and seen square on."""
    histogram: Array
    """Counts of the sheet's 256 grey levels, from a regular sample of its pixels; dark ink on light paper."""
    threshold: int
    """The grey level that parts ink from typical paper. The mask follows the local light as well."""
    colours: Array = field(default_factory=lambda: np.zeros((1, 3), np.uint8))
    """The RGB of each ink as it would look on white paper, commonest first."""
    colour_map: Array = field(default_factory=lambda: np.ones((1, 1), np.uint8))
    """A coarse grid laid over the mask: 0 where all marks are faint, else 1 + an index into `colours`."""
    from_page: Array = field(default_factory=lambda: np.eye(3))
    """The homography from (x, y, 1) in the page's pixels to the mask's."""
    negative: bool = False
    """Whether the page had light writing on a dark ground."""
    region: Region | None = None
    version: int = VERSION

    @property
    def is_faint(self) -> bool:
        """Whether all of it is light enough to be the writing of the sheet's other side."""
        return bool(self.colours.min() > SHOW_THROUGH)

    def colour_at(self, rows: Array, columns: Array) -> Array:
        """The entries of `colour_map` under pixels of the mask."""
        (height, width), (down, across) = self.mask.shape, self.colour_map.shape
        cell_of_row, cell_of_column = np.arange(height) * down // height, np.arange(width) * across // width
        return self.colour_map.reshape(-1).take(
            (cell_of_row * across).take(rows) + cell_of_column.take(columns)
        )

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(
            pack_mask(self.mask)
            | {
                "histogram": np.ascontiguousarray(self.histogram),
                "colours": np.ascontiguousarray(self.colours),
                "colour_map": deflated(self.colour_map, zlib.Z_RLE),
                "colour_map_shape": np.array(self.colour_map.shape),
                "from_page": np.ascontiguousarray(self.from_page),
                "region": np.array(self.region or (), np.int64),
                "numbers": np.array([self.version, self.threshold, self.negative], np.int64),
            }
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ink":
        parts = safetensors.numpy.load(stored)
        version, threshold, negative = parts["numbers"].tolist()
        fax = parts.get("mask")  # A gallery of format 1 holds a Group 4 TIFF.
        return cls(
            unpack_mask(parts) if fax is None else np.asarray(cv2.imdecode(fax, cv2.IMREAD_GRAYSCALE)),
            parts["histogram"],
            threshold,
            parts["colours"],
            inflated(parts["colour_map"]).reshape(parts["colour_map_shape"]),
            parts["from_page"],
            bool(negative),
            tuple(parts["region"].tolist()) or None,
            version,
        )
