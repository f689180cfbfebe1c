from itertools import islice

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.dropstroke import dropstroke_variants
from samehand.ink.graph import stroke_graph

points = st.tuples(st.integers(0, 119), st.integers(0, 79))
scribbles = st.lists(st.tuples(st.lists(points, min_size=1, max_size=6), st.integers(1, 7)), max_size=5)


def components(mask):
    return cv2.connectedComponents(mask)[0] - 1


def variants(mask, characters, share, count, seed=0):
    found = dropstroke_variants(mask, stroke_graph(mask), characters, share, np.random.default_rng(seed))
    return list(islice(found, count))


def tees(count):
    mask, characters = np.zeros((70, 70 * count), np.uint8), np.zeros((70, 70 * count), np.int32)
    for number in range(count):
        cv2.line(mask, (70 * number + 10, 10), (70 * number + 60, 10), 255, 3)
        cv2.line(mask, (70 * number + 35, 10), (70 * number + 35, 60), 255, 3)
        characters[:, 70 * number :] = number + 1
    return mask, characters


@given(scribbles, st.floats(0.1, 1), st.integers(0, 100))
def test_dropstroke_never_adds_a_component_or_ink(strokes, share, seed):
    mask = np.zeros((80, 120), np.uint8)
    for corners, pen in strokes:
        cv2.polylines(mask, [np.array(corners, np.int32)], False, 255, pen)
    # Many small characters, so that many edges go from one component.
    characters = 1 + np.add.outer(np.arange(80) // 10 * 12, np.arange(120) // 10)
    for variant in variants(mask, characters, share, 3, seed):
        assert components(variant) == components(mask)
        assert not (variant > mask).any()


def test_the_share_of_characters_is_rounded_up_and_each_loses_one_stroke():
    mask, characters = tees(10)
    for variant in variants(mask, characters, 0.25, 5):
        lost = np.bincount(characters[variant < mask], minlength=11)
        assert np.count_nonzero(lost) == 3
        assert lost.max() < 0.6 * np.count_nonzero(mask) / 10


def test_a_ring_may_be_opened_but_the_bar_between_two_rings_stays():
    mask = np.zeros((80, 220), np.uint8)
    for column in (40, 180):
        cv2.circle(mask, (column, 40), 30, 255, 3)
    cv2.line(mask, (70, 40), (150, 40), 255, 3)
    for variant in variants(mask, np.ones(mask.shape, np.int32), 1, 20):
        assert (variant < mask).any()
        assert variant[40, 80:140].all()


def test_variants_differ_from_each_other_and_repeat_with_their_seed():
    first, second = variants(*tees(10), 0.5, 2)
    assert not np.array_equal(first, second)
    assert np.array_equal(first, variants(*tees(10), 0.5, 1)[0])
