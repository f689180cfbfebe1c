from contextlib import suppress

import cv2
import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError, TooLittleWritingError
from samehand.methods.base import FitSettings, Sample
from samehand.methods.registry import create

NAMES = ["macro-micro", "hinge", "keypoint-direction", "latent", "sift-vlad"]
WRITERS = range(4)


@pytest.fixture(scope="module")
def described(synthetic_page):
    """For each method and writer, three pages."""
    pages = [
        [Writing.of(np.uint8(255) * (synthetic_page(writer, seed, lines=4) < 150)) for seed in range(3)]
        for writer in WRITERS
    ]
    return {name: [[create(name).describe(page) for page in own] for own in pages] for name in NAMES}


def fitted(name, described, options=None, pages=2, seed=0):
    method = create(name, options)
    samples = [
        Sample(described[name][writer][page], f"writer {writer}", f"{writer}-{page}")
        for writer in reversed(WRITERS)
        for page in range(pages)
    ]
    method.fit(samples, FitSettings(seed))
    return method


def order_of(method):
    return [method.writers.index(f"writer {writer}") for writer in WRITERS]


@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize("name", NAMES)
def test_an_unseen_page_goes_to_its_writer_before_and_after_a_restore(described, name, pages):
    method = fitted(name, described, pages=pages)
    questioned = [own[2] for own in described[name]]
    known = [method.pool(own[:pages]) for own in described[name]]
    ranked, compared = method.rank(questioned), method.compare_all(questioned, known)
    assert ranked.argmax(axis=1).tolist() == order_of(method)
    assert compared.argmax(axis=1).tolist() == list(WRITERS)
    assert method.compare(questioned[1], known[2]) == pytest.approx(compared[1, 2], abs=1e-4)

    restored = create(name)
    restored.restore(safetensors.numpy.load(safetensors.numpy.save(method.fitted_arrays())))
    restored.writers = method.writers
    assert (restored.rank(questioned) == ranked).all()
    assert (restored.compare_all(questioned, known) == compared).all()
    assert (restored.vector(questioned[0]) == method.vector(questioned[0])).all()


@pytest.mark.parametrize("name", ["latent", "sift-vlad"])
def test_a_seed_repeats_a_fit_and_comparing_needs_one(described, name):
    first, again, other = (fitted(name, described, seed=seed).rank(described[name][0]) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    assert create(name).compare_needs_fit
    with pytest.raises(SamehandError, match="--model"):
        create(name).compare(*described[name][0][:2])


@pytest.mark.parametrize(
    ("name", "length"), [("macro-micro", 528), ("hinge", 312), ("keypoint-direction", 800), ("latent", 124)]
)
def test_vectors_have_the_papers_lengths_and_pooling_has_no_order(described, name, length):
    method, (first, second, third) = create(name), described[name][0]
    vector = method.vector(method.pool([first, second, third]))
    assert (vector.shape, vector.dtype) == ((length,), np.float32)
    assert method.vector(method.pool([third, method.pool([second, first])])) == pytest.approx(vector)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hinge", {"classifier": "knn"}),
        ("hinge", {"classifier": "fused", "fusion": "vote", "hidden": "20"}),
        ("latent", {"classifier": "mlp1", "epochs": "50"}),
        ("latent", {"fusion": "product", "features": "21"}),
        ("sift-vlad", {"centres": "16"}),
    ],
)
def test_options_change_the_scores_and_still_find_the_writer(described, name, options):
    questioned = [own[2] for own in described[name]]
    method = fitted(name, described, options)
    assert method.rank(questioned).argmax(axis=1).tolist() == order_of(method)
    assert not np.allclose(method.rank(questioned), fitted(name, described).rank(questioned))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("hinge", {"distance": "manhattan"}, "minkowski-1"),
        ("hinge", {"centres": "4"}, "no option centres"),
        ("latent", {"features": "24"}, "from 1 to 23"),
        ("latent", {"epochs": "many"}, "whole number"),
    ],
)
def test_a_wrong_option_is_named(name, options, message):
    with pytest.raises(SamehandError, match=message):
        create(name, options)


def test_variants_of_a_page_share_a_fold_and_a_lone_page_is_folded_by_lines(described):
    page = described["hinge"][0][0]
    groups = {"two pages": "aabb", "variants only": "cc", "one page": "d"}
    samples = [Sample(page, writer, group) for writer, own in groups.items() for group in own]
    writers, examples = create("hinge").line_groups(samples)
    folds = [set(examples.folds[examples.groups == group].tolist()) for group in range(4)]
    assert writers == tuple(sorted(groups))
    assert folds[:3] == [{0}, {1}, {-1}]
    assert folds[3] >= {0, 1, 2}


def test_a_verifier_fitted_on_single_pages_does_not_learn_that_margins_are_identical(described):
    method = fitted("latent", described, pages=1)
    page = described["latent"][0][0]
    moved = {"sums": page["sums"] * np.r_[1, [1.5] * 4, np.ones(120)].astype(np.float32)}
    assert method.compare(moved, page) == method.compare(page, page)


def test_writers_of_one_line_each_are_enough_for_a_ranking_but_not_for_a_verifier(described):
    def first_lines(name):
        return [
            Sample({key: array[:1] for key, array in own[0].items()}, str(writer), str(writer))
            for writer, own in enumerate(described[name])
        ]

    method = create("hinge", {"classifier": "fused", "hidden": "20"})
    method.fit(first_lines("hinge"), FitSettings())
    assert method.rank([own[1] for own in described["hinge"]]).argmax(axis=1).tolist() == list(WRITERS)
    with pytest.raises(SamehandError, match="two lines"):
        create("latent").fit(first_lines("latent"), FitSettings())


@settings(max_examples=60)
@given(
    st.integers(0, 2**32 - 1), st.integers(1, 6), st.integers(1, 20), st.integers(1, 90), st.integers(1, 200)
)
def test_any_scribble_is_described_by_finite_numbers_or_refused(seed, strokes, pen, height, width):
    mask = np.zeros((height, width), np.uint8)
    paths = np.random.default_rng(seed).integers(0, (width, height), (strokes, 3, 2), np.int32)
    writing = Writing.of(cv2.polylines(mask, list(paths), False, 255, pen))
    for name in NAMES:
        with suppress(TooLittleWritingError), np.errstate(divide="raise", invalid="raise"):
            assert all(np.isfinite(array).all() for array in create(name).describe(writing).values())
