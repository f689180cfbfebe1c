import cv2
import numpy as np
import pytest

from samehand.cleaning.writing import Writing


def stroke_spacing(mask):
    return Writing.of(mask).spacing


def stroke_width(mask):
    return Writing.of(mask).stroke_width


def stripes(period, width, degrees=0.0):
    y, x = np.indices((400, 600))
    across = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    return (across % period < width) * np.uint8(255)


@pytest.mark.parametrize("width", [2, 5, 9])
def test_spacing_is_between_centres_whatever_the_pen(width):
    assert stroke_spacing(stripes(22.5, width)) == pytest.approx(22.5, rel=0.02)


@pytest.mark.parametrize("degrees", [3, 20, 45, 65])
def test_width_is_across_the_stroke_whatever_its_slant(degrees):
    assert stroke_width(stripes(40, 6.4, degrees)) == pytest.approx(6.4, rel=0.06)


def test_both_follow_the_resolution(synthetic_page):
    page = synthetic_page(3, lines=3)
    small, large = ((cv2.resize(page, None, fx=f, fy=f) < 140) * np.uint8(255) for f in (1, 3))
    assert stroke_spacing(large) == pytest.approx(3 * stroke_spacing(small), rel=0.04)
    assert stroke_width(large) == pytest.approx(3 * stroke_width(small), rel=0.1)


def test_a_blot_does_not_widen_the_pen():
    mask = stripes(30, 4, 10)
    cv2.circle(mask, (300, 200), 70, 255, -1)
    assert stroke_width(mask) == pytest.approx(4, rel=0.08)


def test_no_ink_measures_zero():
    blank = np.zeros((20, 20), np.uint8)
    assert stroke_spacing(blank) == stroke_width(blank) == 0
