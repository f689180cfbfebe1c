import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.thinning import NEIGHBOURS, thin


@given(st.integers(0, 10_000), st.integers(5, 11))
def test_a_skeleton_lies_in_the_ink_and_can_be_thinned_no_further(seed, size):
    noise = cv2.blur(np.random.default_rng(seed).random((60, 70)), (size, size))
    mask = np.where(noise > 0.5, 255, 0).astype(np.uint8)
    skeleton = thin(mask)
    assert not (skeleton & ~mask).any()
    assert np.array_equal(thin(skeleton), skeleton)
    assert cv2.connectedComponents(skeleton)[0] <= cv2.connectedComponents(mask)[0]


@given(st.integers(0, 179), st.integers(2, 9))
def test_a_stroke_at_any_angle_keeps_its_length(degrees, pen):
    reach = 50 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    ends = [tuple(np.rint(70 + side * reach).astype(int).tolist()) for side in (1, -1)]
    rows, columns = np.nonzero(thin(cv2.line(np.zeros((140, 140), np.uint8), *ends, 255, pen)))
    assert np.hypot(np.ptp(rows), np.ptp(columns)) > 90
    assert len(rows) < 160


def thinned_pixel_by_pixel(mask):
    """As the papers give it."""
    ink, idle, second = np.pad(mask > 0, 1), 0, False
    while idle < 2:
        ring = np.stack([np.roll(ink, (-row, -column), (0, 1)) for row, column in NEIGHBOURS])
        north, east, south, west = np.roll(ring[::2], 2 * second, axis=0)
        border = np.isin(ring.sum(axis=0), (3, 4, 5, 6)) & ((ring < np.roll(ring, -1, 0)).sum(axis=0) == 1)
        gone = ink & border & ~(north & east & south) & ~(east & south & west)
        ink, idle, second = ink & ~gone, 0 if gone.any() else idle + 1, not second
    return ink[1:-1, 1:-1]


@given(st.integers(0, 10_000), st.integers(1, 15), st.integers(1, 40), st.integers(1, 100))
def test_words_of_pixels_thin_as_single_pixels_do(seed, size, height, width):
    noise = cv2.blur(np.random.default_rng(seed).random((height, width)), (size, size))
    mask = np.where(noise > 0.48, 255, 0).astype(np.uint8)
    assert np.array_equal(thin(mask), 255 * thinned_pixel_by_pixel(mask))
