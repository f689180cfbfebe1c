import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.ink.packing import pack_mask, unpack_mask
from samehand.synthetic.pages import synthetic_page


@given(
    st.integers(0, 10_000), st.integers(1, 70), st.integers(1, 400), st.integers(1, 30), st.floats(0.3, 0.7)
)
def test_any_mask_comes_back_whole(seed, height, width, size, level):
    noise = cv2.blur(np.random.default_rng(seed).random((height, width)), (size, size))
    mask = np.where(noise > level, 255, 0).astype(np.uint8)
    assert np.array_equal(unpack_mask(pack_mask(mask)), mask)


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("shape", [(1, 1), (3000, 2), (2, 70_000)])
def test_blank_and_black_masks_come_back(shape, value):
    mask = np.full(shape, value, np.uint8)
    assert np.array_equal(unpack_mask(pack_mask(mask)), mask)


def test_handwriting_takes_less_room_than_as_png():
    mask = np.where(synthetic_page(1, 1) < 128, 255, 0).astype(np.uint8)
    png = cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_COMPRESSION, 9])[1]
    assert sum(part.nbytes for part in pack_mask(mask).values()) < 0.8 * len(png)
