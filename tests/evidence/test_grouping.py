import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from samehand.evidence.grouping import link, needed_to_join, neighbourhoods

writers = st.lists(st.integers(0, 6), min_size=1, max_size=30).map(np.array)


def as_sets(groups):
    return {frozenset(group) for group in groups}


@given(writers, st.integers(0, 99))
def test_clear_evidence_gives_the_true_groups(writers, seed):
    noise = np.random.default_rng(seed).uniform(-0.4, 0.4, (len(writers), len(writers)))
    evidence = np.where(writers[:, None] == writers, 3.5, -1) + noise + noise.T
    true = [np.flatnonzero(writers == writer).tolist() for writer in set(writers)]
    assert as_sets(link(evidence, np.ones(len(writers)))) == as_sets(true)


def test_one_page_like_two_hands_does_not_chain_them():
    evidence = np.full((5, 5), -3.0)
    evidence[:2, :2] = evidence[2:4, 2:4] = 4
    evidence[4] = evidence[:, 4] = 2.6, 2.6, 2.5, 2.5, 0
    assert as_sets(link(evidence, np.ones(5))) == as_sets([(0, 1, 4), (2, 3)])


def test_a_larger_collection_needs_more_evidence():
    evidence = np.full((2, 2), needed_to_join(2) + 0.1)
    assert len(link(evidence, np.ones(2))) == 1
    assert len(link(evidence, np.ones(2), elsewhere=10_000)) == 2


@given(writers, st.integers(1, 40))
def test_neighbourhoods_hold_each_row_once_and_keep_to_their_size(writers, largest):
    vectors = np.eye(7)[writers] + np.random.default_rng(0).normal(0, 0.01, (len(writers), 7))
    found = neighbourhoods(vectors, [1] * len(writers), largest)
    assert sorted(row for rows in found for row in rows) == list(range(len(writers)))
    assert max(map(len, found)) <= largest
    if np.bincount(writers).max() <= min(largest, 9):
        assert all(sum(writer in writers[rows] for rows in found) == 1 for writer in writers)
