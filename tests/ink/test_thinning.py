import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.thinning import thin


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
