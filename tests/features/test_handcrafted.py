import gc
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest

from samehand.cleaning.writing import Writing
from samehand.features import gsc, latent
from samehand.features.contours import Contours, find_loops
from samehand.features.hinge import hinge_sums, hinge_vectors, leg_length
from samehand.features.hog import keypoint_hogs
from samehand.features.keypoint_direction import (
    curvature,
    direction,
    keypoint_direction_sums,
    keypoint_direction_vectors,
)
from samehand.features.macro_micro import MACRO_UNITS, grey_entropy, macro_micro_sums, macro_micro_vectors
from samehand.features.measurements import measure
from samehand.features.parts import parts_of


def bars(degrees=0):
    """Three lines, 150 apart, of four words of six bars that are 60 high. Margins: left 300, top 100."""
    mask, lean = np.zeros((700, 1600), np.uint8), round(60 * np.tan(np.radians(degrees)))
    for top in (100, 250, 400):
        for left in (300 + 250 * word + 18 * bar for word in range(4) for bar in range(6)):
            corners = [(left + lean, top), (left + lean + 5, top), (left + 5, top + 59), (left, top + 59)]
            cv2.fillPoly(mask, [np.array(corners)], 255)
    return mask


def page_vector(sums, vectors, mask):
    return vectors(sums(parts_of(Writing.of(mask))).sum(axis=0, keepdims=True))[0]


def loop_of(mask):
    [loop] = find_loops(Contours.of(255 - mask), least_area=5)
    return loop


@pytest.mark.parametrize("radius", [10, 80])
def test_a_circle_is_round_at_any_size(radius):
    loop = loop_of(cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), radius, 255, -1))
    assert loop.roundness == pytest.approx(1, abs=0.02)
    assert loop.deviation < 0.4


def test_a_square_and_an_ellipse_have_their_textbook_shapes():
    square = loop_of(np.pad(np.full((149, 149), 255, np.uint8), 20))
    assert square.roundness == pytest.approx(np.pi / 4, abs=0.025)
    # Along a side of half-length a, the distance has mean 1.1478 a and mean square 4/3 a^2.
    assert square.deviation == pytest.approx(75 * np.sqrt(4 / 3 - 1.1478**2), rel=0.02)
    ellipse = loop_of(cv2.ellipse(np.zeros((200, 200), np.uint8), (100, 100), (80, 40), 30, 0, 360, 255, -1))
    assert ellipse.roundness == pytest.approx(0.841, abs=0.02)


def test_a_pinhole_is_no_loop():
    mask = np.full((20, 20), 255, np.uint8)
    mask[9:11, 9:11] = 0
    assert find_loops(Contours.of(mask), least_area=5) == []


def test_the_leg_follows_the_stroke_width():
    assert [leg_length(7.9, 1.5), leg_length(2.5, 1.0)] == [6, 2]


@pytest.mark.parametrize(("slant", "sector"), [(0, 6), (22, 4), (-37, 8)])
def test_straight_bars_fill_one_direction_and_one_straight_hinge(slant, sector):
    vector = page_vector(hinge_sums, hinge_vectors, bars(slant))
    directions, hinges = vector[:12], vector[12:]
    assert (len(hinges), directions.sum(), hinges.sum()) == pytest.approx((300, 1, 1))
    assert directions.argmax() == sector
    assert np.transpose(np.triu_indices(24))[hinges.argmax()].tolist() == [sector, sector + 12]


def test_direction_and_curvature_worked_by_hand():
    origin, middle, end = np.array([[[0, 0]], [[3, 4]], [[15, 9]]])
    assert np.ravel(direction(origin, middle)) == pytest.approx([4 / 5, 3 / 5])
    assert np.ravel(curvature(origin, middle, end)) == pytest.approx([56 / 65, 33 / 65])


def test_bars_that_lean_30_degrees_have_that_direction_between_keypoints():
    mask = np.zeros((200, 800), np.uint8)
    for left in range(50, 700, 30):
        cv2.line(mask, (left, 137), (left + 50, 50), 255, 3)
    histograms = page_vector(keypoint_direction_sums, keypoint_direction_vectors, mask).reshape(4, 200)
    middles = np.linspace(-0.995, 0.995, 200)
    assert middles[histograms[:2].argmax(axis=1)] == pytest.approx([-np.cos(np.pi / 6), 0.5], abs=0.06)


def test_grey_entropy_worked_by_hand():
    assert grey_entropy(np.array([2, 0, 1, 1])) == 1.5


def test_macro_features_of_bars():
    vector = page_vector(macro_micro_sums, macro_micro_vectors, bars())
    assert len(vector) == 16 + 512
    macro = dict(zip(MACRO_UNITS, vector[:16] * [*MACRO_UNITS.values()], strict=True))
    expected = {
        "grey_threshold": 127,
        "ink_pixels": 360,
        "interior_contours": 0,
        "exterior_contours": 1,
        "vertical_slope": 59 / 64,
        "negative_slope": 0,
        "positive_slope": 0,
        "horizontal_slope": 5 / 64,
        "angle_to_the_level": 90,
        "line_height": 58,
        "aspect_ratio": 360 / 846,
        "left_margin": 300,
        "upper_zone": 0,
        "lower_zone": 0,
        "word_length": 96,
    }
    assert {name: macro[name] for name in expected} == pytest.approx(expected, rel=0.01, abs=1e-6)
    leaning = page_vector(macro_micro_sums, macro_micro_vectors, bars(45))
    assert leaning[7] > 0.9 > 0.05 > leaning[6]


@pytest.mark.parametrize(
    ("opening", "trait"),
    [
        (np.s_[:5, 5:-5], gsc.OPEN_UP),
        (np.s_[-5:, 5:-5], gsc.OPEN_DOWN),
        (np.s_[5:-5, :5], gsc.OPEN_LEFT),
        (np.s_[5:-5, -5:], gsc.OPEN_RIGHT),
        (np.s_[:0], gsc.HOLE),
    ],
)
def test_a_box_is_concave_towards_its_open_side(opening, trait):
    box = np.pad(np.zeros((30, 30), np.uint8), 5, constant_values=255)
    box[opening] = 0
    traits = gsc.gsc_bits(box)[384:].reshape(16, 8).any(axis=0)
    assert np.flatnonzero(traits[gsc.OPEN_UP :]).tolist() == [trait - gsc.OPEN_UP]


def test_a_block_has_straight_edges_on_its_sides_and_one_kind_of_corner_in_each_corner():
    bits = gsc.gsc_bits(np.full((40, 40), 255, np.uint8))
    gradient, structure = bits[:192].reshape(4, 4, 12), bits[192:384].reshape(4, 4, 12)
    # The ink lies south of the top edge, and east of the left one.
    assert [np.flatnonzero(gradient[cell]).tolist() for cell in ((0, 1), (1, 0), (1, 1))] == [[6], [3], []]
    assert [np.flatnonzero(structure[cell]).tolist() for cell in ((0, 1), (1, 0))] == [[4], [2]]
    assert np.argwhere(structure[..., 8:]).tolist() == [[0, 0, 1], [0, 3, 2], [3, 0, 0], [3, 3, 3]]


@pytest.mark.parametrize("window", [10, 24, 100])
def test_gradients_beside_an_upright_bar_point_into_it(window):
    mask = np.zeros((400, 400), np.uint8)
    mask[:, 200 - window // 5 : 201 + window // 5] = 255
    [hog] = keypoint_hogs(mask, np.array([[200, 200]]), window)
    assert hog.reshape(4, 8).argmax(axis=1).tolist() == [0, 4, 0, 4]
    assert np.linalg.norm(hog) == pytest.approx(1)


def test_latent_features_of_bars_are_in_text_heights():
    vector = page_vector(latent.latent_sums, latent.latent_vectors, bars())
    assert len(latent.FEATURES) == 23
    assert len(vector) == len(latent.FEATURE_OF_COLUMN)
    lengths = np.array([300, 100, 454, 240, 0, 0, 0, 0, 0, 0, 90, 0, 154, 0, 60, 0])
    assert vector[:16] == pytest.approx(lengths / 58, rel=0.02, abs=0.02)


def test_latent_features_do_not_follow_the_size_of_the_scan():
    small, large = (
        page_vector(latent.latent_sums, latent.latent_vectors, bars(20).repeat(times, 0).repeat(times, 1))
        for times in (1, 2)
    )
    assert small[8] == pytest.approx(20, abs=1)
    assert large[:48] == pytest.approx(small[:48], rel=0.04, abs=0.04)


def test_upward_and_downward_lines_are_averaged_apart():
    lines = np.split(bars()[50:500], 3)
    turns = [cv2.getRotationMatrix2D((740, 80), degrees, 1) for degrees in (1, 3, -2)]
    mask = np.vstack(
        [cv2.warpAffine(line, turn, (1600, 150), flags=0) for line, turn in zip(lines, turns, strict=True)]
    )
    assert page_vector(latent.latent_sums, latent.latent_vectors, mask)[4:8] == pytest.approx(
        [2, 1, 2, 0], abs=0.2
    )


def test_measurements_have_units_and_say_when_there_is_nothing_to_measure():
    writing = Writing.of(bars(20))
    pixels, millimetres = measure(writing), measure(writing, dpi=254)
    manual = (Path(__file__).parents[2] / "docs/papers.md").read_text(encoding="utf-8")
    assert [name for name in pixels if f"`{name}`" not in manual] == []
    assert (pixels["left_margin"].value, pixels["left_margin"].unit) == (300, "px")
    assert (millimetres["line_spacing"].value, millimetres["line_spacing"].unit) == (
        pytest.approx(15, abs=0.1),
        "mm",
    )
    assert (millimetres["slant"].value, millimetres["slant"].unit) == (pytest.approx(20, abs=1), "degrees")
    assert (pixels["loop_roundness"].value, pixels["loop_roundness"].count) == (None, 0)


def test_skew_includes_the_turn_that_levelled_the_page():
    writing = Writing.of(bars())
    assert measure(Writing(writing.mask, writing.ink, turned=90 - 6))["skew"].value == pytest.approx(
        6, abs=0.1
    )


def test_parts_are_shared_and_go_with_their_writing():
    writing = Writing.of(bars())
    parts = weakref.ref(parts_of(writing))
    assert parts_of(writing) is parts()
    del writing
    gc.collect()
    assert parts() is None
