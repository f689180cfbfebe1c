"""Skew, the upper and lower baselines, and margins, from projection profiles (paper B, II-A 1, 2 and 5)."""

from dataclasses import dataclass

import numpy as np

from samehand.arrays import Array
from samehand.layout.pieces import Piece, weighted_median


@dataclass(frozen=True)
class Zones:
    """Rows at the middle column of a word's box. The main body lies between the two baselines."""

    top: float
    upper_baseline: float
    lower_baseline: float
    bottom: float

    @property
    def body_height(self) -> float:
        return self.lower_baseline - self.upper_baseline


@dataclass(frozen=True)
class Margins:
    left: int
    top: int
    right: int
    bottom: int


def line_slope(line: Piece, text_height: float) -> float | None:
    """The rise per column of a straight line through the middle of the text; None for a short line."""
    left, _, right, _ = line.box
    if right - left < 5 * text_height:
        return None
    stride = len(line.rows) // 4000 + 1
    x, y = line.columns[::stride].astype(float), line.rows[::stride].astype(float)
    weights = np.ones(len(x))
    # Reweighting takes ascenders and descenders out of the fit.
    for _ in range(5):
        x, y = x - weights @ x / weights.sum(), y - weights @ y / weights.sum()
        fall = (weights * x) @ y / ((weights * x) @ x)
        weights = 1 / (1 + np.square((y - fall * x) / (0.5 * text_height)))
    return float(-fall)


def find_zones(word: Piece, slope: float) -> Zones:
    """The main body is the band of rows, taken along the line, that holds the ink most densely."""
    left, _, right, _ = word.box
    levelled = np.rint(word.rows + slope * (word.columns - (left + right) / 2)).astype(np.int32)
    top = int(levelled.min())
    profile = np.bincount(levelled - top)
    # The median, unlike the peak, is not carried away by a headline.
    surplus = np.concatenate([[0], np.cumsum(profile - 0.55 * weighted_median(profile, profile))])
    lower = int(np.argmax(surplus - np.minimum.accumulate(surplus)))
    upper = int(np.argmin(surplus[:lower]))
    return Zones(top, top + upper, top + lower, top + len(profile))


def find_margins(lines: list[Piece], shape: tuple[int, ...]) -> Margins:
    """The white border, in pixels, before each projection of the lines' ink begins."""
    lefts, tops, rights, bottoms = zip(*(line.box for line in lines), strict=True)
    return Margins(min(lefts), min(tops), shape[1] - max(rights), shape[0] - max(bottoms))


def upright_columns(piece: Piece, slant: float) -> Array:
    """Each pixel's column once a slant, in degrees, is sheared away about the piece's middle row."""
    middle = (int(piece.rows[0]) + int(piece.rows[-1])) / 2
    return np.rint(piece.columns + np.tan(np.radians(slant)) * (piece.rows - middle)).astype(np.int32)
