import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.graph import KeypointKind, stroke_graph
from samehand.ink.sift import sift_keypoints
from samehand.ink.skeleton import pruned_skeleton

NO_SIFT = np.zeros((0, 2), int)


def drawn(*strokes, pen=5):
    mask = np.zeros((200, 200), np.uint8)
    cv2.polylines(mask, [np.array(stroke, np.int32) for stroke in strokes], False, 255, pen)
    return mask


def count(graph, kind):
    return int((graph.kinds == kind).sum())


def test_a_bar_has_its_length_and_width():
    mask = np.zeros((60, 300), np.uint8)
    mask[20:27, 50:250] = 255
    skeleton = pruned_skeleton(mask)
    assert skeleton.stroke_length == pytest.approx(200 - 7, abs=3)
    assert skeleton.stroke_width == pytest.approx(7, abs=0.6)
    assert skeleton.stroke_width_deviation < 0.5


@pytest.mark.parametrize(
    ("strokes", "ends", "branches", "edges"),
    [
        ([[(20, 30), (180, 150)]], 2, 0, 1),
        ([[(20, 20), (180, 180)]], 2, 0, 1),
        ([[(20, 100), (180, 100)], [(100, 20), (100, 180)]], 4, 1, 4),
        ([[(20, 30), (180, 30)], [(100, 30), (100, 180)]], 3, 1, 3),
    ],
    ids=["slope", "diagonal", "plus", "tee"],
)
def test_ends_and_branches_of_simple_shapes(strokes, ends, branches, edges):
    graph = stroke_graph(drawn(*strokes), sift_points=NO_SIFT)
    assert (count(graph, KeypointKind.END), count(graph, KeypointKind.BRANCH)) == (ends, branches)
    assert len(graph.edges) == edges


def test_a_corner_is_a_bend():
    graph = stroke_graph(drawn([(20, 20), (100, 180), (180, 20)], pen=3), sift_points=NO_SIFT)
    bends = graph.keypoints[graph.kinds == KeypointKind.BEND]
    assert len(bends) > 0
    assert np.abs(bends - (100, 180)).max() <= 8


def test_a_ring_has_no_ends_and_is_walked_once():
    graph = stroke_graph(cv2.circle(drawn(), (100, 100), 60, 255, 5), sift_points=NO_SIFT)
    assert set(graph.kinds) == {KeypointKind.BEND}
    assert len(graph.edges) == len(graph.keypoints)
    assert sum(len(graph.path(edge)) - 1 for edge in range(len(graph.edges))) == graph.skeleton.stroke_length


@pytest.mark.parametrize(("length", "ends"), [(4, 2), (20, 3)])
def test_only_spurs_under_half_the_stroke_width_are_pruned(monkeypatch, length, ends):
    ink = np.zeros((100, 200), np.uint8)
    ink[44:57, 10:190] = 255
    thinned = np.zeros((102, 202), np.uint8)
    thinned[51, 20:180] = thinned[51 - length : 51, 100] = 255
    monkeypatch.setattr("samehand.ink.skeleton.thin", lambda mask: thinned)
    assert (pruned_skeleton(ink).degrees == 1).sum() == ends


def test_a_sift_keypoint_counts_only_on_the_ink_and_away_from_other_keypoints():
    graph = stroke_graph(
        drawn([(20, 100), (180, 100)]), sift_points=np.array([(90, 101), (90, 30), (21, 100)])
    )
    assert graph.keypoints[graph.kinds == KeypointKind.SIFT].tolist() == [[90, 100]]
    assert len(graph.edges) == 2


@pytest.mark.parametrize("most_pixels", [10**6, 400])
def test_sift_finds_a_blot_where_it_is(monkeypatch, most_pixels):
    monkeypatch.setattr("samehand.ink.sift._MOST_PIXELS", most_pixels)
    found = sift_keypoints(cv2.circle(drawn(), (131, 72), 10, 255, -1))
    assert np.abs(found.points - (131, 72)).max(axis=1).min() <= 1
    assert found.upright_descriptors().shape == (len(found.points), 128)


def test_no_ink_is_an_empty_graph():
    graph = stroke_graph(drawn())
    assert (len(graph.keypoints), len(graph.edges), graph.skeleton.stroke_length) == (0, 0, 0)


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 0.9))
def test_edges_are_unbroken_paths_on_the_ink_that_end_at_their_keypoints(seed, density):
    mask = np.uint8(255) * (np.random.default_rng(seed).random((24, 31)) < density)
    graph = stroke_graph(mask, sift_points=NO_SIFT)
    assert not (graph.skeleton.mask > mask).any()
    for edge, keypoints in enumerate(graph.edges):
        path = graph.path(edge)
        assert (np.abs(np.diff(path, axis=0)).max(axis=1) == 1).all()
        assert graph.skeleton.mask[path[:, 1], path[:, 0]].all()
        for point, keypoint in zip(path[[0, -1]], keypoints, strict=True):
            assert graph.kinds[keypoint] == KeypointKind.BRANCH or (graph.keypoints[keypoint] == point).all()
