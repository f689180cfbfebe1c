"""The geometry of the report's charts. Places across are percentages, so a chart fits any width."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BARS = 56


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def over(cls, values: Iterable[float]) -> "Axis":
        values = list(values)
        margin = 0.06 * (max(values) - min(values)) or 0.5
        return cls(min(values) - margin, max(values) + margin)

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The place and text of a few round numbers."""
        rough = (self.high - self.low) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        numbers = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ticks = ((self.at(number * step), f"{number * step:.6g}") for number in numbers)
        return [
            tick for tick in ticks if 3 < tick[0] < 97
        ]  # The edge of the page would cut off a minus sign.

    def bars(self, values: ArrayLike) -> list[tuple[float, float, float]]:
        """The left, width and height of a histogram's bars. The tallest has height 1."""
        counts = np.histogram(values, BARS, (self.low, self.high))[0]
        smoothed = np.convolve(counts, (1, 2, 1), "same") * (counts > 0)
        return [
            (round(100 * bar / BARS, 2), round(88 / BARS, 2), round(float(height / smoothed.max()), 3))
            for bar, height in enumerate(smoothed)
            if height
        ]
