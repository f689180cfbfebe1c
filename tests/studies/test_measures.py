import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.studies.measures import balanced_pairs, f_measure, top_accuracy, top_f_measure

SCORES = np.array([[0.7, 0.2, 0.1], [0.3, 0.6, 0.1], [0.1, 0.8, 0.1], [0.5, 0.3, 0.2]])
TRUTH = np.array([0, 0, 1, 2])


def test_top_n_worked_by_hand():
    assert [top_accuracy(SCORES, TRUTH, top) for top in (1, 2, 3)] == [50, 75, 100]
    # Given to 0, 1, 1, 0 and then to 0, 0, 1, 0.
    assert top_f_measure(SCORES, TRUTH, 1) == pytest.approx(100 * (2 / 4 + 2 / 3 + 0) / 3)
    assert top_f_measure(SCORES, TRUTH, 2) == pytest.approx(100 * (4 / 5 + 1 + 0) / 3)


def test_equal_scores_earn_nothing():
    assert top_f_measure(np.ones((4, 3)), TRUTH, 2) == top_accuracy(np.ones((4, 3)), TRUTH, 2) == 0


def test_f_measure_worked_by_hand():
    same = np.array([True, True, False, False])
    assert f_measure(np.array([True, False, False, False]), same) == pytest.approx(200 / 3)
    assert f_measure(~same, same) == 0


@given(st.lists(st.integers(0, 4), max_size=12), st.lists(st.integers(0, 4), max_size=12))
def test_pairs_are_balanced_and_rightly_labelled(questioned, known):
    questioned, known = np.array(questioned), np.array(known)
    first, second, same = balanced_pairs(questioned, known, np.random.default_rng(0))
    assert ((questioned[first] == known[second]) == same).all()
    assert same.sum() == (~same).sum() == (np.isin(questioned, known).sum() if len(set(known)) > 1 else 0)
