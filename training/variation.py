"""Make one writer's page vary as real writing does: other words, another pen, and haste."""

import cv2
import numpy as np
from scipy import sparse
from scipy.ndimage import map_coordinates
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from samehand.arrays import Array, Mask
from samehand.features.outlines import SPACING
from samehand.ink.thinning import thin


class Passages:
    """Cuts runs of whole strokes from a page that is already at the model's scale."""

    def __init__(self, mask: Mask) -> None:
        _, self.labels, stats, centres = cv2.connectedComponentsWithStats(mask)
        self.order = 1 + np.argsort(centres[1:, 1])
        self.boxes = stats[:, :4]
        lengths = np.bincount(self.labels[thin(mask) > 0], minlength=len(stats))
        self.reached = np.cumsum(lengths[self.order])

    def cut(self, length: float, position: float) -> Mask:
        """About `length` pixels of stroke, from the top (position 0) to the bottom (1) of the page."""
        length = min(length, 0.6 * self.reached[-1])
        start = position * (self.reached[-1] - length)
        first, last = np.searchsorted(self.reached, [start, start + length])
        chosen = self.order[first : last + 1]
        left, top = self.boxes[chosen, :2].min(axis=0)
        right, bottom = (self.boxes[chosen, :2] + self.boxes[chosen, 2:]).max(axis=0)
        shade = np.zeros(len(self.boxes), np.uint8)
        shade[chosen] = 255
        return np.pad(shade.take(self.labels[top:bottom, left:right]), 8)


def _random_affine(random: np.random.Generator, *, widen: float = 0.0, lean: float = 0.0) -> Array:
    angle, shear = random.normal(0, 0.022), random.normal(-lean, 0.04)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(random.normal(widen, 0.04))
    return rotation @ np.array([[stretch, shear], [0, 1 / stretch]])


def _round_pen(width: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))


def recaptured(mask: Mask, random: np.random.Generator) -> Mask:
    """The same strokes a little askew, perhaps with a broader pen or a coarser scanner."""
    if random.random() < 0.3:
        mask = cv2.dilate(mask, _round_pen(int(random.integers(2, 5))))
    affine = _random_affine(random) * (random.uniform(0.5, 1) if random.random() < 0.35 else 1.0)
    height, width = mask.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ affine.T
    size = np.ptp(corners, axis=0).astype(int) + 1
    warped = cv2.warpAffine(mask, np.c_[affine, -corners.min(axis=0)], (int(size[0]), int(size[1])))
    return cv2.threshold(warped, random.uniform(70, 150), 255, cv2.THRESH_BINARY)[1]


def _stroke_graph(mask: Mask) -> tuple[Array, Array]:
    """The skeleton's pixels (x, y), and the pairs of them that touch."""
    skeleton = np.pad(thin(mask), 1)
    width, flat = skeleton.shape[1], skeleton.reshape(-1) > 0
    pixels = np.flatnonzero(flat)
    edges = []
    for step, corners in ((1, ()), (width, ()), (width + 1, (1, width)), (width - 1, (-1, width))):
        linked = flat[pixels + step]
        for corner in corners:
            linked &= ~flat[pixels + corner]
        edges.append(np.c_[np.flatnonzero(linked), np.searchsorted(pixels, pixels[linked] + step)])
    return np.c_[pixels % width, pixels // width].astype(np.float32), np.concatenate(edges)


def _adjacency(edges: Array, count: int) -> sparse.csr_array:
    one_way = sparse.coo_array((np.ones(len(edges), np.float32), tuple(edges.T)), shape=(count, count))
    return (one_way + one_way.T).tocsr()


def _joined(points: Array, edges: Array, share: float, random: np.random.Generator) -> tuple[Array, Array]:
    """Leave the pen down between some strokes that end near each other."""
    _, stroke = connected_components(_adjacency(edges, len(points)))
    ends = np.flatnonzero(np.bincount(edges.ravel(), minlength=len(points)) == 1)
    pairs = ends[KDTree(points[ends]).query_pairs(1.15 * SPACING, output_type="ndarray")]
    pairs = pairs[(stroke[pairs[:, 0]] != stroke[pairs[:, 1]]) & (random.random(len(pairs)) < share)]
    used: set[int] = set()
    all_points, all_edges, count = [points], [edges], len(points)
    for one, other in pairs:
        if one not in used and other not in used:
            used |= {one, other}
            steps = int(np.hypot(*(points[one] - points[other]))) + 1
            chain = np.r_[one, count + np.arange(steps), other]
            all_points.append(np.linspace(points[one], points[other], steps, dtype=np.float32))
            all_edges.append(np.c_[chain[:-1], chain[1:]])
            count += steps
    return np.concatenate(all_points), np.concatenate(all_edges)


def _wobble(points: Array, wavelength: float, random: np.random.Generator) -> Array:
    """A smooth random field of unit size, for x and for y."""
    waves = random.normal(0, 2 * np.pi / wavelength, (2, 6)).astype(np.float32)
    phases = random.uniform(0, 2 * np.pi, 6).astype(np.float32)
    return np.sin(points @ waves + phases) @ random.normal(0, 3**-0.5, (6, 2)).astype(np.float32)


def _flattened(points: Array, share: float) -> Array:
    """Shrink the middle zone by `share`, drawing ink towards the spine of its line."""
    cell = 4
    columns, rows = (points / cell).astype(int).T
    density = np.zeros((rows.max() + 2, columns.max() + 2), np.float32)
    np.add.at(density, (rows, columns), 1)
    reach = 0.55 * SPACING / cell
    density = cv2.GaussianBlur(
        density, (0, 0), sigmaX=4 * reach, sigmaY=reach, borderType=cv2.BORDER_CONSTANT
    )
    pull = np.gradient(np.log(density + 0.05 * density.max()), axis=0) * reach**2 * cell
    shift = map_coordinates(pull, points[:, ::-1].T / cell - 0.5, order=1, mode="nearest")
    return points + np.c_[np.zeros_like(shift), 1.8 * share * shift]


def hurried(mask: Mask, haste: float, random: np.random.Generator) -> Mask:
    """Redraw with rounder corners, smaller loops, more joins, more width and slant, and drift.

    `haste` runs from 0 (only redrawn) to 1.
    """
    points, edges = _stroke_graph(mask)
    points, edges = _joined(points, edges, haste * random.uniform(0, 0.7), random)
    adjacency = _adjacency(edges, len(points))
    degree = adjacency.sum(axis=1)
    # Each point drifts towards its neighbours, but the pen still lands and lifts near where it did.
    inertia = np.where(degree == 1, random.uniform(6, 40), np.where(degree > 2, 3, 0.5)).astype(np.float32)
    relax = (sparse.diags_array(1 / (degree + inertia)) @ (adjacency + sparse.diags_array(inertia))).tocsr()
    for _ in range(2 + int(55 * haste**1.5 * random.uniform(0.5, 1.3))):
        points = relax @ points
    points = _flattened(points, haste * random.uniform(0, 0.4))
    points = points + haste * (0.8 * _wobble(points, 70, random) + 3.5 * _wobble(points, 400, random))
    affine = _random_affine(
        random, widen=haste * random.uniform(0, 0.25), lean=haste * random.normal(0.08, 0.1)
    )
    points = points @ affine.T
    points = np.concatenate([points, points[edges].mean(axis=1)])
    columns, rows = np.rint(points - points.min(axis=0) + 8).astype(int).T
    drawn = np.zeros((rows.max() + 9, columns.max() + 9), np.uint8)
    drawn[rows, columns] = 255
    return cv2.dilate(drawn, _round_pen(int(random.integers(3, 6))))
