"""Dust, show-through, punch holes and the edges of the scan."""

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.ink.components import Components
from samehand.ink.ink import Ink

MANY_SPECKS = 100
CROWDED = 16
"""Specks and pinholes in a square whose side is a 64th of the page. Grainy pencil has a few."""


def faint(parts: Components, ink: Ink, pen: float) -> Array:
    """Marks that are nowhere firm: show-through, smudges and the ghosts of rules."""
    firm = parts.total(ink.colour_at(parts.runs.row, parts.runs.middle) > 0)
    weak = firm < 0.15 * parts.total()
    # A few faint letters among firm ones are where the pen ran light, not another page showing through.
    letters = weak & (parts.height > 3 * pen)
    if parts.area[letters].sum() < 0.04 * parts.area[~weak].sum():
        dots = (parts.area > 0.8 * pen**2) & (parts.width < 2 * parts.height)
        weak &= ~((letters | dots) & _near(parts, ~weak, 5 * pen, rows=1, columns=3))
    return weak | (parts.area < max(2, 0.2 * pen**2))


def stray(parts: Components, spacing: float) -> Array:
    """Small marks far from any letter. Dots, commas and accents are near one."""
    small = parts.size < 0.7 * spacing
    found = small & ~_near(parts, ~small, spacing / 2, rows=4, columns=6)
    if np.count_nonzero(found) >= MANY_SPECKS:
        # Dotted or dusty paper has the same specks among the letters.
        found |= small & (parts.area <= np.percentile(parts.area[found], 75))
    return found


def texture(parts: Components) -> Array:
    """Printed pictures, shading and grain: whatever lies where specks and pinholes crowd together."""
    height, width = parts.runs.shape
    cell = max(32, max(height, width) // 64)
    shape = (height // cell + 1, width // cell + 1)
    porous = parts.holes * cell**2 > 40 * parts.area
    grains = (parts.size <= cell / 8) + parts.holes * porous
    if grains.sum() < 6 * CROWDED:
        return np.zeros(len(parts), bool)
    place = parts.runs.row // cell * shape[1] + parts.runs.middle // cell
    counts = np.bincount(place, (grains / parts.total()).take(parts.label), shape[0] * shape[1])
    crowded = cv2.blur(counts.reshape(shape).astype(np.float32), (3, 3)) > CROWDED
    covered = cv2.dilate(crowded.view(np.uint8), np.ones((3, 3), np.uint8))
    within = parts.total(covered.reshape(-1).take(place)) > 0.6 * parts.total()
    # On a speckled fax or photocopy the letters stand out from the grain, and stay.
    letters = within & (parts.size > cell / 3) & ~(porous & (parts.holes > 3))
    return within & ~letters if parts.area[letters].sum() > 0.15 * parts.area[within].sum() else within


def _near(parts: Components, others: Array, cell_size: float, *, rows: int, columns: int) -> Array:
    """Which components have their centre within so many cells of the others' ink."""
    cell = max(1, round(cell_size))
    runs = parts.runs[::3]
    runs = runs[np.flatnonzero(others.take(parts.label[::3]))]
    near: Array = np.zeros((runs.shape[0] // cell + 1, runs.shape[1] // cell + 1), np.uint8)
    near[runs.row // cell, runs.middle // cell] = 1
    near = cv2.dilate(near, np.ones((2 * rows + 1, 2 * columns + 1), np.uint8))
    return near[(parts.top + parts.bottom) // (2 * cell), (parts.left + parts.right) // (2 * cell)] > 0


def borders(parts: Components, pen: float, spacing: float) -> Array:
    """Punch holes, binder rings and blots, which no pen drew, and slivers along the edge of the picture."""
    height, width = parts.runs.shape
    longest = np.maximum(parts.total(), parts.width)
    blot = (parts.area > 3.5 * pen * longest) & (parts.area > 0.7 * parts.width * parts.height)
    blot &= parts.total() < 1.1 * parts.height
    x, y = (parts.left + parts.right) / (2 * width), (parts.top + parts.bottom) / (2 * height)
    near_edge = np.maximum(np.abs(x - 0.5), np.abs(y - 0.5)) > 0.41
    # A scanner's bed is often larger than the sheet, so the edge of the ink counts as well.
    left, right = parts.left.min(initial=width), parts.right.max(initial=0)
    outermost = np.minimum(x * width - left, right - x * width) < 0.1 * (right - left)
    heavy = parts.area / (pen * longest)
    solid = (blot | (near_edge & (heavy > 2.8)) | (outermost & (heavy > 4))) & (parts.area > 0.7 * spacing**2)
    margin = spacing / 2
    along_side = ((parts.right < 3 * margin) | (parts.left > width - 3 * margin)) & (
        parts.height > 6 * spacing
    )
    along_end = ((parts.bottom < 2 * margin) | (parts.top > height - 2 * margin)) & (
        parts.width > 6 * spacing
    )
    return solid | along_side | along_end
