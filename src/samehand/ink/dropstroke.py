"""DropStroke for scanned ink: new samples that lack some strokes (paper A, section 9.1.1)."""

from collections.abc import Iterator

import cv2
import numpy as np

from samehand.arrays import Array, Mask
from samehand.ink.graph import StrokeGraph
from samehand.ink.runs import ranges


def dropstroke_variants(
    mask: Mask, graph: StrokeGraph, characters: Array, share: float, random: np.random.Generator
) -> Iterator[Mask]:
    """Endless variants of the mask. None has more connected components than the mask has.

    Args:
        graph: The stroke graph of the mask's ink, or of part of it.
        characters: For each pixel its character, counted from 1.
        share: The paper's alpha_d. Each variant lacks ceil(share x characters) edges of the graph, one at
            most from a character, or as many as can go.
    """
    strokes = _Strokes(mask, graph)
    middles = graph.skeleton.points[graph.spans.sum(axis=1) // 2]
    owners = characters[middles[:, 1], middles[:, 0]].tolist()
    wanted = np.ceil(share * int(characters.max()))
    while True:
        variant, degrees = mask.copy(), strokes.degrees.copy()
        changed: set[int] = set()
        for edge in random.permutation(len(owners)).tolist():
            if len(changed) >= wanted:
                break
            if owners[edge] not in changed and strokes.drop(edge, variant, degrees):
                changed.add(owners[edge])
        yield variant


class _Strokes:
    """The ink shared out among the graph's edges and keypoints."""

    def __init__(self, mask: Mask, graph: StrokeGraph) -> None:
        self.edges = graph.edges
        self.degrees = np.bincount(graph.edges.reshape(-1), minlength=len(graph.keypoints))
        _, self.components, self.boxes, _ = cv2.connectedComponentsWithStats(mask)
        starts = graph.skeleton.points[graph.spans[:, 0]]
        self.component_of = self.components[starts[:, 1], starts[:, 0]]
        pixels = np.flatnonzero(mask)
        owners = self._owners(pixels, graph) if len(graph.edges) else np.full(len(pixels), -1)
        order = np.argsort(owners, kind="stable")
        self.pixels = pixels[order]
        self.bounds = np.searchsorted(owners[order], np.arange(len(self.edges) + len(self.degrees) + 1))

    def _owners(self, pixels: Array, graph: StrokeGraph) -> Array:
        """For each pixel its nearest edge; the keypoints are numbered after the edges, and -1 is neither."""
        lengths = graph.spans[:, 1] - graph.spans[:, 0] + 1
        columns, rows = graph.skeleton.points[ranges(graph.spans[:, 0], lengths)].T
        paper = np.ones(self.components.shape, np.uint8)
        paper[rows, columns] = 0
        nearest: Array = cv2.distanceTransformWithLabels(
            paper, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )[1]
        edge_of = np.zeros(nearest.max() + 1, np.int64)
        edge_of[nearest[rows, columns]] = np.repeat(np.arange(len(lengths)), lengths)
        edges = edge_of[nearest.reshape(-1)[pixels]]
        owners = edges.copy()
        # The pen's mark at a keypoint stays for as long as any stroke reaches it.
        places = np.column_stack(np.unravel_index(pixels, paper.shape)[::-1])
        for keypoints in self.edges[edges].T:
            near = np.hypot(*(places - graph.keypoints[keypoints]).T) <= graph.skeleton.stroke_width / 2 + 0.5
            owners[near] = len(self.edges) + keypoints[near]
        return np.where(self.components.reshape(-1)[pixels] == self.component_of[edges], owners, -1)

    def drop(self, edge: int, variant: Mask, degrees: Array) -> bool:
        """Erase an edge, unless that would part its component or take the whole of it."""
        first, last = self.edges[edge].tolist()
        left_over = {end: degrees[end] - (end == first) - (end == last) for end in (first, last)}
        loose_ends = [len(self.edges) + end for end, strokes in left_over.items() if not strokes]
        pixels = np.concatenate(
            [self.pixels[self.bounds[i] : self.bounds[i + 1]] for i in (edge, *loose_ends)]
        )
        if not len(pixels):
            return False
        variant.reshape(-1)[pixels] = 0
        component = self.component_of[edge]
        left, top, width, height, _ = self.boxes[component].tolist()
        box = np.s_[top : top + height, left : left + width]
        # The pixels decide, because thick ink can join or part where its skeleton does not.
        if cv2.connectedComponents(variant[box] * (self.components[box] == component))[0] != 2:
            variant.reshape(-1)[pixels] = 255
            return False
        degrees[first] -= 1
        degrees[last] -= 1
        return True
