import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.methods.default.whitening import BAND, Whitener, without_own_words


@given(st.integers(1, 3 * BAND))
def test_the_banded_triangle_acts_as_the_matrix_that_it_stores(size):
    random = np.random.default_rng(size)
    steps = np.tril(random.integers(-127, 128, (size, size)), -1).astype(np.int8)
    mean, scales, diagonal, gradient, *rows = random.random((7, size), np.float32)
    bands = [steps[start : start + BAND, : start + BAND].ravel() for start in range(0, size, BAND)]
    whitener = Whitener(mean, np.concatenate(bands), scales, diagonal)
    matrix = steps * scales[:, None] + np.diag(diagonal)
    centred = np.array([rows[0] - mean, *rows[1:]])
    assert whitener.whitened(np.array(rows)) == pytest.approx(centred @ matrix.T, abs=0.02)
    assert whitener.pulled_back(gradient) == pytest.approx(gradient @ matrix, abs=0.02)


def test_a_letter_in_a_few_pieces_goes_and_a_habit_in_all_stays():
    habit, letter = np.eye(200)[:2]
    pieces = habit + np.random.default_rng(0).normal(0, 0.1, (40, 200))
    pieces[:8] += 10 * letter
    page = pieces.mean(axis=0)
    hand = without_own_words(page, pieces - page)
    assert page @ letter > 1.9
    assert abs(hand @ letter) < 0.1
    assert hand @ habit > 0.75


def test_pieces_that_are_all_alike_change_nothing():
    assert without_own_words(np.arange(3.0), np.zeros((4, 3))) == pytest.approx([0, 1, 2])
