import cv2
import numpy as np
import pytest

from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError, TooLittleWritingError
from samehand.methods import registry
from samehand.methods.base import FitSettings, Sample
from samehand.methods.default.traits import Trait
from samehand.methods.default.weights import SEARCH_SIZE, SHIPPED

WRITERS = range(6)


def writing_of(pixels):
    return Writing.of(np.where(pixels < 150, 255, 0).astype(np.uint8))


@pytest.fixture(scope="module")
def method():
    return registry.create()


@pytest.fixture(scope="module")
def pages(method, synthetic_page):
    return [
        [method.describe(writing_of(synthetic_page(w, seed, lines=4))) for w in WRITERS] for seed in range(3)
    ]


def test_the_weights_fit_in_the_wheel():
    assert SHIPPED.stat().st_size <= 15_000_000


def test_each_page_finds_its_writer_whichever_side_it_is_on(method, pages):
    scores = method.compare_all(pages[0], pages[1])
    assert scores.argmax(axis=1).tolist() == list(WRITERS)
    assert scores == pytest.approx(method.compare_all(pages[1], pages[0]).T, abs=1e-5)


def test_a_score_does_not_depend_on_who_else_is_compared(method, pages):
    together = method.compare_all(method.prepared(pages[0]), method.prepared(pages[1]))
    assert method.compare(pages[0][2], pages[1][4]) == pytest.approx(together[2, 4], abs=1e-4)


def test_pooling_adds_up_the_writing_in_any_order(method, pages):
    ones = [pages[0][0], pages[1][0]]
    pooled = method.pool(ones)
    assert method.amount(pooled) == pytest.approx(sum(map(method.amount, ones)))
    assert np.array_equal(pooled["shape"], method.pool(ones[::-1])["shape"])
    assert method.compare(pages[2][0], pooled) > max(method.compare(pages[2][0], one) for one in ones)


def test_the_short_vector_finds_the_writer_too(method, pages):
    ones, others = (np.stack([method.vector(page) for page in side]) for side in pages[:2])
    assert ones.shape == (len(WRITERS), SEARCH_SIZE)
    assert (ones @ others.T).argmax(axis=1).tolist() == list(WRITERS)


@pytest.mark.parametrize(
    ("capture", "share"),
    [({"dpi": 150}, 0.2), ({"dpi": 500}, 0.2), ({"pen": 0.25}, 0.2), ({"pen": 0.55}, 0.5)],
)
def test_another_scanner_or_pen_keeps_the_lead(method, pages, synthetic_page, capture, share):
    """A broad pen fills small loops, which no redrawing opens again, so it costs more."""
    again = method.describe(writing_of(synthetic_page(0, 0, lines=4, **capture)))
    before, after = method.compare_all([pages[0][0], again], pages[1])
    assert abs(after[0] - before[0]) < share * (before[0] - before[1:].max())


def test_simulated_haste_on_real_pages_is_noticed(method, shared_data):
    def haste(path):
        return method.describe(writing_of(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)))["traits"][Trait.HASTE]

    hurried = sorted((shared_data / "eval" / "speeds").glob("*_hurried_1.png"))[:8]
    rises = [haste(path) - haste(path.with_name(path.name.replace("hurried", "fast"))) for path in hurried]
    assert np.mean(rises) > 0.2


def test_scripts_are_noticed(method, shared_data):
    for folder, trait in (("english", Trait.LATIN), ("arabic", Trait.ARABIC), ("bengali", Trait.BENGALI)):
        pixels = cv2.imread(str(sorted((shared_data / "eval" / folder).iterdir())[0]), cv2.IMREAD_GRAYSCALE)
        traits = method.describe(writing_of(pixels))["traits"]
        assert Trait.LATIN + traits[Trait.LATIN :].argmax() == trait


def test_two_hands_on_a_page_split_lower_than_one(method, synthetic_page):
    def split(other):
        halves = [synthetic_page(0, 0, lines=4), synthetic_page(other, 1, lines=4)]
        return method.weakest_split(method.describe(writing_of(np.vstack(halves))))[0]

    assert split(3) < split(0) - 0.2


def test_two_words_are_described_but_are_too_few(method, synthetic_page):
    description = method.describe(writing_of(synthetic_page(0, text="two words")))
    assert method.weakest_split(description) is None
    with pytest.raises(TooLittleWritingError, match="5 words"):
        method.check_amount(description)


def test_an_adapted_model_answers_alike_after_it_is_stored(method, pages):
    adapted, restored = registry.create(), registry.create()
    samples = [Sample(pages[seed][w], str(w), f"{w} {seed}") for seed in (0, 1) for w in WRITERS]
    adapted.fit(samples, FitSettings())
    restored.restore(adapted.fitted_arrays())
    ranks = adapted.rank(pages[2])
    assert ranks.argmax(axis=1).tolist() == list(WRITERS)
    assert np.array_equal(ranks, restored.rank(pages[2]))
    assert method.compare(pages[2][0], pages[0][1]) != adapted.compare(pages[2][0], pages[0][1])


def test_an_option_is_refused():
    with pytest.raises(SamehandError, match="no options"):
        registry.create("default", {"epochs": "3"})
