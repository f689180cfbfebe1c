import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from samehand.evidence import metrics
from samehand.evidence.plots import det_plot, tippett_plot


def test_a_tie_counts_against_the_true_writer():
    scores = np.array([[3.0, 2, 1], [1, 1, 0], [5, np.nan, 4]])
    assert metrics.true_ranks(scores, np.eye(3, dtype=bool)).tolist() == [1, 2, 2]


@given(st.integers(0, 10_000))
def test_average_precision_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    scores, same = random.normal(size=(1, 12)), random.random((1, 12)) < 0.4
    same[0, :2] = True
    scores[0, 0] = np.nan
    expected = average_precision_score(same[0, 1:], scores[0, 1:])
    assert metrics.average_precisions(scores, same)[0] == pytest.approx(expected)


def test_equal_error_rate_of_known_distributions():
    random = np.random.default_rng(0)
    assert metrics.equal_error_rate(
        random.normal(2, 1, 20_000), random.normal(0, 1, 20_000)
    ) == pytest.approx(0.1587, abs=0.005)
    assert metrics.equal_error_rate(np.array([2.0, 3]), np.array([0.0, 1])) == 0
    assert metrics.equal_error_rate(np.ones(4), np.ones(4)) == 0.5


def test_cllr_worked_by_hand():
    assert metrics.cllr(np.zeros(3), np.zeros(5)) == 1
    assert metrics.cllr(np.array([1.0]), np.array([1.0])) == pytest.approx((np.log2(1.1) + np.log2(11)) / 2)


def test_intervals_follow_the_writers_and_not_their_documents():
    right = np.arange(20) < 15
    few = metrics.WriterBootstrap(np.arange(20).astype(str)).share(right)
    repeated = metrics.WriterBootstrap(np.arange(20).repeat(50).astype(str)).share(right.repeat(50))
    assert few == repeated
    assert few.low < 0.6 < few.value == 0.75 < few.high


def test_no_error_in_a_few_writers_is_no_certainty():
    estimate = metrics.WriterBootstrap(list("abcde")).share(np.ones(5))
    assert (estimate.low, estimate.high) == (pytest.approx(0.478, abs=0.001), 1)


def test_resampled_rates_surround_the_plain_ones():
    same = np.eye(60, dtype=bool)
    scores = np.random.default_rng(1).normal(size=same.shape) + 2 * same - 1
    bootstrap = metrics.WriterBootstrap(np.arange(60).astype(str))
    for estimate, plain in (
        (bootstrap.equal_error_rate(scores, same), metrics.equal_error_rate(scores[same], scores[~same])),
        (bootstrap.cllr(scores, same), metrics.cllr(scores[same], scores[~same])),
    ):
        assert estimate.value == pytest.approx(plain)
        assert 0.5 * plain < estimate.low < plain < estimate.high < 1.6 * plain


def test_plots_of_scores_that_never_overlap():
    same, different = np.array([3.0, 4]), np.array([-4.0, -3, -2])
    assert np.isfinite(det_plot(same, different).axes[0].lines[0].get_xydata()).all()
    steps, shares = tippett_plot(same, different).axes[0].lines[1].get_data()
    assert np.interp(-2.5, steps, shares) == pytest.approx(100 / 3)
