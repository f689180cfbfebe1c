from hypothesis import given
from hypothesis import strategies as st

from samehand.evidence.decision import decide, needed_for_match

log10_lrs = st.lists(st.floats(-4, 4) | st.none(), min_size=1, max_size=8)


def test_the_three_answers():
    assert decide([3.9, -3, -4], 20) == "match"
    assert decide([1.9, -3, -4], 3) == "undecided"
    assert decide([-3, -4, -4], 20) == "nobody"


def test_two_writers_at_the_bound_are_undecided():
    assert decide([4, 4, -4], 3) == "undecided"


def test_no_ratios_decide_nothing():
    assert decide([None, None], 2) == "undecided"
    assert decide([-3, None, None, None], 4) == "undecided"


def test_a_larger_gallery_needs_more():
    assert 2 == needed_for_match(1) < needed_for_match(1000) < needed_for_match(100_000)


@given(log10_lrs, st.integers(8, 10**6))
def test_a_match_would_also_be_same_and_a_match_in_a_smaller_gallery(values, searched):
    if decide(values, searched) == "match":
        assert values[0] >= 2
        assert decide(values, searched // 2) == "match"


def test_a_writer_who_could_not_be_compared_is_not_excluded():
    assert decide([-3, -3, None], 3) == "undecided"
