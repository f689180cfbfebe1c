from itertools import pairwise, product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.cleaning.writing import Writing
from samehand.errors import TooLittleWritingError
from samehand.features.inventory import inventory
from samehand.features.neighbourhoods import DIRECTIONS, neighbourhoods, ring_columns
from samehand.features.outlines import Outlines, rescale, trace
from samehand.features.pen_paths import STOPS, chords_around, pen_paths
from samehand.features.posture import posture_of
from samehand.features.word_gaps import word_gap


def circle(radius, count):
    points = radius * np.exp(2j * np.pi * np.arange(count) / count)
    return Outlines(points.astype(np.complex64), np.array([count]))


def posture_of_mask(mask):
    return posture_of(Writing.of(mask))


def ink_of(pixels):
    return np.where(pixels < 128, 255, 0).astype(np.uint8)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(-40, 40))
def test_stepping_stays_on_each_curve(lengths, steps):
    outlines = Outlines(np.zeros(sum(lengths), np.complex64), np.array(lengths))
    expected = [
        start + (place + steps) % length
        for start, length in zip(outlines.starts, lengths, strict=True)
        for place in range(length)
    ]
    assert outlines.ahead(steps).tolist() == expected


@given(st.floats(10, 100), st.floats(1, 4))
def test_resampling_keeps_a_circle_and_spaces_it_evenly(radius, step):
    even = circle(radius, 300).resampled(step)
    assert np.abs(even.points) == pytest.approx(radius, rel=0.01)
    assert np.abs(even.chords(0, 1)) == pytest.approx(step, rel=0.05)


@pytest.mark.parametrize("pen", [2, 5, 9])
def test_the_width_of_the_pen_is_gone(pen):
    mask = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 255, pen)
    assert np.abs(trace(mask).points - (100 + 100j)) == pytest.approx(60, abs=2.2)


def test_a_hairline_survives_shrinking():
    mask = cv2.line(np.zeros((300, 300), np.uint8), (20, 30), (280, 250), 255, 2)
    assert cv2.connectedComponents(rescale(mask, 0.5, 2))[0] == 2


def test_an_added_shear_is_measured_and_taken_out(synthetic_page):
    mask = np.pad(ink_of(synthetic_page(0)), ((0, 0), (400, 0)))
    sheared = cv2.warpAffine(mask, np.array([[1, -0.3, 0], [0, 1, 0.0]]), mask.shape[::-1])
    leaning = posture_of_mask(sheared)
    # The pen's round ends do not lean, so a little less is read.
    assert 0.23 < leaning.slant - posture_of_mask(mask).slant < 0.31
    moves = leaning.outlines.chords(-1, 2)
    assert abs(moves.real @ moves.imag) < 0.1 * (moves.imag @ moves.imag)


def test_points_map_back_onto_the_ink(synthetic_page):
    mask = ink_of(synthetic_page(1, dpi=300))
    posture = posture_of_mask(mask)
    points = posture.outlines.points
    columns, rows = np.rint(posture.to_mask @ [points.real, points.imag, np.ones(len(points))]).astype(int)
    assert np.mean(cv2.dilate(mask, np.ones((5, 5)))[rows, columns] > 0) > 0.98


@pytest.mark.parametrize("marks", [np.s_[0:0], np.s_[20:22, 20:22], np.s_[20:22, 20:60:9], np.s_[:, :]])
def test_marks_that_are_no_strokes_are_refused(marks):
    mask = np.zeros((80, 80), np.uint8)
    mask[marks] = 255
    with pytest.raises(TooLittleWritingError):
        posture_of_mask(mask)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5))
def test_a_pen_path_stays_on_its_own_curve(lengths):
    points = np.random.default_rng(0).normal(size=(sum(lengths), 2)).astype(np.float32).view(np.complex64)
    outlines = Outlines(points.ravel(), np.array(lengths))
    expected = [outlines.chords(start, end) / (2 * (end - start)) for start, end in pairwise(STOPS.tolist())]
    assert chords_around(outlines, np.arange(sum(lengths))) == pytest.approx(np.array(expected).T, abs=1e-5)


def test_a_pen_path_turns_with_the_page():
    rightwards = np.ones((1, 1), np.complex64)
    assert pen_paths(rightwards, np.eye(2)).argmax() == 0
    assert pen_paths(rightwards, np.array([[0, -1], [1, 0]])).argmax() == 2


@pytest.mark.parametrize("gap", [40, 70, 100])
def test_the_gap_between_words_is_measured_and_not_that_between_letters(gap):
    mask = np.zeros((300, 2200), np.uint8)
    for row, word, letter in product(range(3), range(8), range(5)):
        cv2.circle(mask, (50 + word * (124 + gap) + letter * 26, 60 + 80 * row), 10, 255, 3)
    assert word_gap(trace(mask).resampled(2)) == pytest.approx(gap, rel=0.35)


def test_a_neighbourhood_sees_the_direction_of_its_stroke():
    ring = circle(300, 940)
    on_stroke = neighbourhoods(ring, np.array([235, 352, 0]))[:, ring_columns(0, 0)]
    assert on_stroke.shape == (3, DIRECTIONS)
    assert on_stroke.argmax(axis=1).tolist() == [0, 1, 2]


def test_the_inventory_counts_loops_and_accents_and_tells_up_from_down():
    mask = np.zeros((200, 1300), np.uint8)
    for left in range(50, 1250, 30):
        cv2.circle(mask, (left, 100), 10, 255, 3)
    for left in range(50, 1250, 120):
        cv2.line(mask, (left, 70), (left + 2, 59), 255, 2)
        cv2.line(mask, (left + 70, 100), (left + 70, 62), 255, 3)
    upright, upended = (inventory(trace(way).resampled(2), words=10) for way in (mask, mask[::-1].copy()))
    assert upright[:4] ** 2 == pytest.approx([1, 1, 4, 4], abs=0.11)
    assert upended[0] == 0
    assert upright[6] > 0 > upended[6]
