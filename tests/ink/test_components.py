import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.components import Components, linked_groups
from samehand.ink.runs import Runs


@st.composite
def masks(draw):
    shape = draw(st.integers(1, 40)), draw(st.integers(1, 40))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    return (random.random(shape) < draw(st.sampled_from([0, 0.1, 0.4, 0.6, 0.9, 1]))) * np.uint8(255)


@given(masks())
def test_runs_paint_the_mask_they_came_from(mask):
    assert np.array_equal(Runs.of(mask).mask(), mask)
    assert np.array_equal(Runs.of(mask.T).mask(), mask.T)


@given(masks())
def test_sampled_runs_keep_their_own_rows(mask):
    expected = np.zeros_like(mask)
    expected[::3] = mask[::3]
    assert np.array_equal(Runs.of(mask, row_step=3).mask(), expected)


@given(masks())
def test_boxes_and_areas_agree_with_opencv(mask):
    parts = Components.of(mask)
    ours = np.column_stack([parts.left, parts.top, parts.width, parts.height, parts.area])
    assert sorted(ours.tolist()) == sorted(cv2.connectedComponentsWithStats(mask)[2][1:].tolist())


@given(masks())
def test_each_picture_holds_one_component_with_its_holes(mask):
    parts = Components.of(mask)
    for index, picture in enumerate(parts.pictures(np.arange(len(parts)))):
        assert np.count_nonzero(picture) == parts.area[index]
        paper = cv2.connectedComponents(255 - np.pad(picture, 1), connectivity=4)[0] - 1
        assert parts.holes[index] == paper - 1


@given(masks())
def test_a_choice_of_components_equals_the_components_of_that_ink(mask):
    parts = Components.of(mask)
    chosen = parts.only(parts.area % 2 == 0)
    again = Components.of(chosen.runs.mask())
    assert np.array_equal(chosen.label, again.label)
    assert np.array_equal(chosen.area, again.area)


def test_links_join_through_a_third_thing():
    assert linked_groups(5, np.array([4, 4]), np.array([0, 2])).tolist() == [0, 1, 0, 2, 0]
