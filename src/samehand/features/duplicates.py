"""Tell whether two writings are captures of one sheet: a copy, a crop, a rescan or a photo.

Nobody writes a line twice with every stroke in the same place. So two captures are one sheet when a single
smooth warp lays the shapes of one on the other, and few shapes are left that contradict it.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing

_SPACING = 3.5
"""Pixels between neighbouring strokes in a thumbnail. All lengths below are in these pixels."""
_MAX_THUMBNAIL_PIXELS, _MAX_THUMBNAIL_SIDE = 500_000, 30_000
_BORDER = 4
_PROBES = 128
_SCALES = np.array([1, 0.84, 1.19])
"""Stroke spacing, which sets the scale, differs a little between a crop and its page."""
_OUTLINE = (np.arange(-4, 5) + 1j * np.arange(-3, 4)[:, None]).ravel() * 2.2
"""Where a shape is sampled to look it up: about five strokes wide. A point is x + iy."""
_DETAIL = (np.arange(-7, 8) + 1j * np.arange(-4, 5)[:, None]).ravel() * 1.3
"""Where a shape is sampled to confirm it."""
_NUDGES = (np.arange(-1, 2) + 1j * np.arange(-1, 2)[:, None]).ravel() * 0.8
_MIN_SHAPES = 10
_MIN_SHARED = 0.15
"""Of the smaller writing. Neighbouring regions of a page share a few ascenders, and are no duplicates."""
_CONTRADICTS, _MAX_CONTRADICTING = 0.45, 0.12
"""Two answers on one form agree in what is left of its print, and contradict each other in the rest."""
_SHAPES_SHARED, _AGREEMENT_NEEDED = (40, 100), (0.84, 0.7)
"""A steady hand can repeat one line nearly, but not a paragraph. So less writing must agree more closely."""


def fingerprint(writing: Writing) -> Arrays:
    """A thumbnail of the writing at a standard size, in four shades."""
    left, top, width, height = writing.runs.box
    shades = np.zeros((1, 1), np.uint8)
    if writing.spacing:
        scale = min(_SPACING / writing.spacing, np.sqrt(_MAX_THUMBNAIL_PIXELS / (width * height)))
        scale = min(scale, _MAX_THUMBNAIL_SIDE / max(width, height))
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        # Averaging every pixel of a page would take many times as long as sampling nine for each.
        sampled = cv2.resize(
            writing.mask[top : top + height, left : left + width], (3 * size[0], 3 * size[1])
        )
        small = cv2.resize(sampled, size, interpolation=cv2.INTER_AREA)
        # Shades follow the page's own darkness, so that a thin pen gives what a thick one does.
        shades = np.minimum(cv2.convertScaleAbs(small, alpha=1.7 / max(cv2.mean(small, small)[0], 1)), 3)
    return _stored(shades, sure=writing.orientation_sure)


def from_behind(front: Arrays) -> Arrays:
    """The fingerprint of the same marks as the sheet's other side shows them, whichever way it was turned."""
    height, width = front["layout"][:2].tolist()
    return _stored(_shades(front["thumbnail"].tobytes(), height, width)[:, ::-1], sure=False)


def _stored(shades: Array, *, sure: bool) -> Arrays:
    bits = np.packbits([shades & 1, shades & 2])
    return {
        "thumbnail": np.frombuffer(zlib.compress(bits.tobytes(), 1), np.uint8),
        "layout": np.array([*shades.shape, sure], np.int32),
    }


def _shades(stored: bytes, height: int, width: int) -> Array:
    packed = zlib.decompressobj().decompress(stored, _MAX_THUMBNAIL_PIXELS)
    low, high = np.unpackbits(np.frombuffer(packed, np.uint8))[: 2 * height * width].reshape(2, height, width)
    return low + 2 * high


def same_sheet(first: Arrays, second: Arrays) -> bool:
    """Whether two fingerprints show the same marks on paper, wholly or in part."""
    sheets = [_sheet(each["thumbnail"].tobytes(), *each["layout"][:2].tolist()) for each in (first, second)]
    smaller, larger = sorted(sheets, key=lambda sheet: (len(sheet.places), sheet.stored))
    if len(smaller.places) < _MIN_SHAPES:
        return False
    sure = first["layout"][2] and second["layout"][2]
    for turn in (1,) if sure else (1, -1, 1j, -1j):
        if _lies_on(smaller, larger, turn):
            return True
        # Broken or clogged strokes put the scale far out. Two whole captures still have the same outline.
        down, across = np.divide(smaller.shades.shape[:: -1 if turn.imag else 1], larger.shades.shape)
        if 0.8 < down / across < 1.25 and 0.3 < (scale := np.sqrt(down * across)) < 0.82:
            shrunk = cv2.resize(larger.shades, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if _lies_on(smaller, _Sheet(b"", shrunk), turn):
                return True
    return False


@dataclass(frozen=True, eq=False)
class _Sheet:
    stored: bytes
    shades: Array

    def holds(self, points: Array) -> Array:
        height, width = self.shades.shape
        inside = _BORDER + 1
        across = (points.real >= inside) & (points.real <= width - 1 - inside)
        return across & (points.imag >= inside) & (points.imag <= height - 1 - inside)

    @cached_property
    def coarse(self) -> Array:
        return cv2.GaussianBlur(self.shades, (7, 7), 1.4)

    @cached_property
    def fine(self) -> Array:
        """Strokes without the band of the line, which any two writings have in common."""
        return cv2.GaussianBlur(self.shades, (5, 5), 0.75) - cv2.blur(self.coarse, (5, 5))

    @cached_property
    def places(self) -> Array:
        """Knots of ink, about one a letter, in reading order."""
        peaks = (self.coarse >= cv2.dilate(self.coarse, np.ones((5, 5), np.uint8))) & (self.coarse > 0.6)
        rows, columns = np.divmod(np.flatnonzero(peaks), peaks.shape[1])
        return _spread(columns + 1j * rows, 8000).astype(np.complex64)

    @cached_property
    def outlines(self) -> Array:
        return _unit(_sample(self.coarse, self.places[:, None] + _OUTLINE))


@lru_cache(maxsize=8)
def _sheet(stored: bytes, height: int, width: int) -> _Sheet:
    """Cached, since one page is tried against several."""
    return _Sheet(stored, np.pad(_shades(stored, height, width), _BORDER).astype(np.float32))


def _lies_on(smaller: _Sheet, larger: _Sheet, turn: complex) -> bool:
    if len(larger.places) < _MIN_SHAPES:
        return False
    probes = _spread(smaller.places, _PROBES)
    outlines = _unit(_sample(smaller.coarse, probes[:, None] + _OUTLINE * (_SCALES / turn)[:, None, None]))
    likeness = outlines.reshape(-1, len(_OUTLINE)) @ larger.outlines.T
    likeness = likeness.reshape(len(_SCALES), len(probes), -1).max(axis=0)
    warp = _first_guess(probes, larger.places[likeness.argmax(axis=1)], likeness.max(axis=1), turn)
    if warp is None:
        return False
    # The guess holds near the shapes that gave it. Each round reaches further over a tilted or curled sheet.
    for reach in (12, 12, 8, 5, 3, 2):
        near = np.where(np.abs(larger.places - warp(probes)[:, None]) < reach, likeness, 0)
        matched = near.max(axis=1) > (0.8 if reach > 4 else 0.7)
        if matched.sum() < 4:
            return False
        warp = warp.refitted(probes[matched], larger.places[near.argmax(axis=1)[matched]])
    agreement = _agreement(smaller, larger, probes, warp)
    return bool(
        len(agreement) >= max(_MIN_SHAPES, _MIN_SHARED * len(probes))
        and np.mean(agreement < _CONTRADICTS) <= _MAX_CONTRADICTING
        and np.median(agreement) >= np.interp(len(agreement), _SHAPES_SHARED, _AGREEMENT_NEEDED)
    )


def _agreement(smaller: _Sheet, larger: _Sheet, probes: Array, warp: "_Warp") -> Array:
    """The correlation at each probe where both have ink. Where one has none, it may be cropped or cleaned."""
    here = probes[:, None] + _DETAIL
    there = warp(here)
    seen = smaller.holds(here) & larger.holds(there)  # The edge of a crop cuts through letters.
    own = _unit(_sample(smaller.fine, here) * seen)
    others = _unit(_sample(larger.fine, there + _NUDGES[:, None, None]) * seen)
    agreement = (own * others).sum(axis=2).max(axis=0)
    own_ink, other_ink = _sample(smaller.coarse, here) * seen, _sample(larger.coarse, there) * seen
    judged = (seen.mean(axis=1) > 0.5) & (other_ink.sum(axis=1) > 0.6 * own_ink.sum(axis=1))
    return agreement[judged]


@dataclass(frozen=True, eq=False)
class _Warp:
    """A turn, a scale and a shift, plus a cubic bend that is too stiff to follow single words."""

    factor: complex
    shift: complex
    centre: complex
    bend: Array

    def __call__(self, points: Array) -> Array:
        return self.factor * points + self.shift + self._terms(points) @ self.bend

    def _terms(self, points: Array) -> Array:
        x, y = (points - self.centre).real / 100, (points - self.centre).imag / 100
        xx, xy, yy = x * x, x * y, y * y
        return np.stack([np.ones_like(x), x, y, xx, xy, yy, xx * x, xx * y, x * yy, yy * y], axis=-1)

    def refitted(self, points: Array, targets: Array) -> "_Warp":
        terms, offsets = self._terms(points), targets - (self.factor * points + self.shift)
        stiffness = np.diag(1 / np.array([30, 10, 10, 2, 2, 2, 0.3, 0.3, 0.3, 0.3]) ** 2)
        weights = np.ones(len(points))
        for _ in range(3):  # Reweighted, so that a few wrong matches do not pull it.
            weighted = terms.T * weights
            bend = np.linalg.solve(weighted @ terms + stiffness, weighted @ offsets)
            weights = 1 / (1 + np.abs(terms @ bend - offsets) ** 2 / 2)
        return _Warp(self.factor, self.shift, self.centre, bend)


def _first_guess(probes: Array, matches: Array, likeness: Array, turn: complex) -> _Warp | None:
    """Of the rigid moves that two of the best matches suggest, the one that most matches support."""
    best = np.argsort(-likeness)[:40]
    probes, matches = probes[best], matches[best]
    one, other = np.triu_indices(len(best), 1)
    factors = (matches[one] - matches[other]) / (probes[one] - probes[other])
    possible = np.abs(factors / turn - 1) < 0.45
    factors, one = factors[possible, None], one[possible, None]
    apart = probes - probes[one]
    supporting = np.abs(factors * apart + matches[one] - matches) < 2 + 0.04 * np.abs(apart)
    support = supporting.sum(axis=1)
    if support.max(initial=0) < 6:
        return None
    winner = support.argmax()
    probes, matches, factor = probes[supporting[winner]], matches[supporting[winner]], factors[winner, 0]
    rigid = _Warp(factor, (matches - factor * probes).mean(), probes.mean(), np.zeros(10))
    return rigid.refitted(probes, matches)


def _spread(places: Array, most: int) -> Array:
    return places[np.linspace(0, len(places) - 1, min(len(places), most)).astype(np.intp)]


def _sample(image: Array, points: Array) -> Array:
    grid = points.astype(np.complex64).view(np.float32).reshape(-1, points.shape[-1], 2)
    return cv2.remap(image, grid, None, cv2.INTER_LINEAR).reshape(points.shape)


def _unit(samples: Array) -> Array:
    """Centred and of length one, so that a product is a correlation."""
    samples = samples - samples.mean(axis=-1, keepdims=True)
    return samples / (np.sqrt(np.einsum("...i,...i", samples, samples))[..., None] + np.float32(1e-6))
