"""The measurements that a document examiner knows."""

from dataclasses import asdict, dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from samehand.cleaning.writing import Writing
from samehand.features.parts import parts_of
from samehand.layout.spacing import line_gaps, word_gaps

_MILLIMETRES_PER_INCH = 25.4


@dataclass(frozen=True)
class Measurement:
    value: float | None
    """The median over the page; None if the page has nothing to measure it on."""
    unit: str
    """`degrees`, `px`, `mm` or `ratio`."""
    deviation: float | None
    """The standard deviation; None with fewer than two."""
    count: int
    """The words, lines, gaps or loops that were measured."""


def measure(writing: Writing, *, dpi: float | None = None) -> dict[str, Measurement]:
    """By name. Lengths are in pixels or, given the scan's `dpi`, in millimetres."""
    parts = parts_of(writing)
    layout, skeleton = parts.layout, parts.skeleton
    measured = {
        "slant": _summary([word.slant for word in layout.words], "degrees"),
        "skew": _summary(parts.skews, "degrees"),
        "body_height": _summary([word.zones.body_height for word in layout.words], "px"),
        "line_spacing": _summary(line_gaps(layout, to_baseline=True), "px"),
        "word_spacing": _summary(word_gaps(layout), "px"),
        "stroke_width": Measurement(skeleton.stroke_width, "px", skeleton.stroke_width_deviation, 1),
        **{f"{side}_margin": _summary([width], "px") for side, width in asdict(layout.margins).items()},
        "loop_roundness": _summary([loop.roundness for loop in parts.loops], "ratio"),
    }
    return {name: _as_shown(measurement, dpi) for name, measurement in measured.items()}


def _summary(values: ArrayLike, unit: str) -> Measurement:
    found = np.asarray(values, float)
    value = float(np.median(found)) if len(found) else None
    return Measurement(value, unit, float(found.std(ddof=1)) if len(found) > 1 else None, len(found))


def _as_shown(measurement: Measurement, dpi: float | None) -> Measurement:
    scale, unit = 1.0, measurement.unit
    if dpi and unit == "px":
        scale, unit = _MILLIMETRES_PER_INCH / dpi, "mm"
    value, deviation = (
        None if number is None else round(number * scale, 2) + 0.0
        for number in (measurement.value, measurement.deviation)
    )
    return replace(measurement, value=value, unit=unit, deviation=deviation)
