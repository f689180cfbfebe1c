"""A page's ink before any cleaning: what a gallery keeps."""

from dataclasses import dataclass

import cv2
import numpy as np
import safetensors.numpy

from samehand.arrays import Array, Mask


@dataclass(frozen=True, eq=False)
class Ink:
    mask: Mask
    """At the scan's own scale and stroke width."""
    histogram: Array
    """Counts of the page's 256 grey levels."""
    threshold: int

    def to_bytes(self) -> bytes:
        png = cv2.imencode(".png", self.mask, [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
        return safetensors.numpy.save(
            {"mask": png, "histogram": self.histogram, "threshold": np.array([self.threshold])}
        )

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Ink":
        parts = safetensors.numpy.load(stored)
        mask = np.asarray(cv2.imdecode(parts["mask"], cv2.IMREAD_GRAYSCALE))
        return cls(mask, parts["histogram"], int(parts["threshold"][0]))
