import numpy as np
import pytest

from samehand.features.codebook import Codebook, Moments

RANDOM = np.random.default_rng(0)
LOCAL = RANDOM.random((600, 10))
PROJECTION = RANDOM.normal(size=(10, 4))
POOLINGS = [
    Codebook(PROJECTION, LOCAL[:5] @ PROJECTION / 2),
    Moments(np.c_[PROJECTION, np.zeros(10)], np.array([0.1, 0, 0.3, 0, -2])),
]


@pytest.mark.parametrize("pooling", POOLINGS)
def test_the_sums_of_pieces_add_up_to_the_whole(pooling):
    assert pooling.sums(LOCAL, 6).sum(axis=0) == pytest.approx(pooling.sums(LOCAL, 1)[0])


@pytest.mark.parametrize("pooling", POOLINGS)
def test_the_same_writing_twice_gives_the_same_vector(pooling):
    once, twice = (pooling.vectors(pooling.sums(local, 1)) for local in (LOCAL, np.r_[LOCAL, LOCAL]))
    assert once == pytest.approx(twice)


@pytest.mark.parametrize("pooling", POOLINGS)
def test_effects_foretell_what_leaving_a_shape_out_does(pooling):
    whole = pooling.sums(LOCAL, 1)
    gradient = np.random.default_rng(1).normal(size=pooling.vectors(whole).size)
    losses = (pooling.vectors(whole) - pooling.vectors(whole - pooling.sums(LOCAL, len(LOCAL)))) @ gradient
    assert np.corrcoef(pooling.effects(LOCAL, gradient), losses)[0, 1] > 0.8
