import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.errors import SamehandError
from samehand.evidence.calibrating import fit_calibration
from samehand.evidence.calibration import Calibration, shipped_calibration
from samehand.evidence.wording import conclusion, support
from samehand.methods.default.traits import Trait

ENGLISH_LETTERS = {
    "marks": 0.3,
    "tall_marks": 0.1,
    "loops": 1,
    "pieces": 1.7,
    "ascenders": 0.15,
    "descenders": 0.08,
}
GREEK = {
    "latin": 0.55,
    "upended": 0.3,
    "bengali": 0.08,
    "haste": 0.1,
    "marks": 0.5,
    "tall_marks": 0.3,
    "loops": 1.25,
}
ARABIC = {"latin": 0, "arabic": 1}


def traits(**changes):
    values = {"words": 60, "novelty": 0.2, "latin": 1} | ENGLISH_LETTERS | changes
    return np.array([values.get(trait.name.lower(), 0) for trait in Trait], np.float32)


def log10_lr(score, questioned, known, calibration=None):
    calibration = calibration or shipped_calibration()
    return calibration.log10_lr(np.array([[score]]), questioned[None], known[None]).item()


writings = st.builds(
    traits,
    words=st.floats(1, 1e5),
    **{name: st.floats(-1, 3) for name in ("novelty", "haste", "latin", "arabic", "bengali", "upended")},
)


@given(writings, writings, st.floats(-1, 1), st.floats(0, 1))
def test_an_lr_is_bounded_symmetric_and_rises_with_the_score(one, other, score, rise):
    value = log10_lr(score, one, other)
    assert -3 <= value <= log10_lr(score + rise, one, other) <= 4
    assert value == pytest.approx(log10_lr(score, other, one), abs=1e-4)


@pytest.mark.parametrize("change", [{"words": 8}, GREEK, ARABIC, {"haste": 0.7}, {"novelty": 1.3}])
def test_a_hard_case_is_weaker_at_both_ends_and_says_why(change):
    for score in (-1, 1):
        assert (
            abs(log10_lr(score, traits(**change), traits())) < abs(log10_lr(score, traits(), traits())) - 0.4
        )
    assert shipped_calibration().cautions(traits(**change), traits())
    assert not shipped_calibration().cautions(traits(), traits())


@pytest.mark.parametrize(
    "change", [GREEK, ARABIC, {"haste": 0.7}, {"pen": 0.3}, {"novelty": 1.3}, {"latin": 0.1, "mirrored": 0.9}]
)
def test_another_script_or_pace_or_a_poor_capture_excludes_nobody(change):
    assert conclusion(log10_lr(-1, traits(**change), traits())) == "inconclusive"


@pytest.mark.parametrize("shared", [GREEK, ARABIC, {"novelty": 1.3}])
def test_sharing_a_script_is_not_sharing_a_hand(shared):
    assert log10_lr(0.26, traits(**shared), traits(**shared)) < log10_lr(0.26, traits(), traits())


@given(writings, writings)
def test_a_score_that_few_strangers_reach_excludes_nobody(one, other):
    uncommon, rare = shipped_calibration().rare_scores
    assert conclusion(log10_lr(uncommon + 1e-3, one, other)) != "different"
    assert log10_lr(rare, one, other) >= 0


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1.9, "no support either way"),
        (5, "weak support for the same writer"),
        (1 / 50, "moderate support for different writers"),
        (500, "moderately strong support for the same writer"),
        (5000, "strong support for the same writer"),
    ],
)
def test_the_bands_of_the_scale(ratio, words):
    assert support(np.log10(ratio)) == words


def gaussian_pairs(writers, apart):
    names = [str(writer) for writer in range(writers)]
    scores = np.random.default_rng(0).normal(size=(writers, writers)) + apart * np.eye(writers)
    return scores, names


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-3, -40), (1e4, 0)])
def test_a_fit_finds_the_true_lr_of_gaussian_scores_in_any_unit(unit, offset):
    scores, names = gaussian_pairs(600, apart=2)
    none = np.zeros((600, 0))
    fitted = fit_calibration(scores * unit + offset, none, none, names, names, population="Made up.")
    for score in (0, 1, 3):
        true = (2 * score - 2) / np.log(10)
        assert log10_lr(score * unit + offset, none[0], none[0], fitted) == pytest.approx(true, abs=0.15)


def test_a_small_collection_supports_only_small_ratios():
    scores, names = gaussian_pairs(12, apart=20)
    none = np.zeros((12, 0))
    fitted = fit_calibration(scores, none, none, names, names, population="Made up.")
    assert (10**fitted.lowest, 10**fitted.highest) == pytest.approx((1 / 12, 66))
    with pytest.raises(SamehandError, match="10 writers"):
        fit_calibration(scores[:9], none[:9], none, names[:9], names, population="Made up.")


def test_a_fit_to_long_calm_pages_keeps_the_allowance_for_another_script():
    scores, names = gaussian_pairs(60, apart=5)
    calm = np.tile(traits(), (60, 1))
    fitted = fit_calibration(0.06 * scores, calm, calm, names, names, population="Made up.")
    assert (
        log10_lr(0.12, traits(**GREEK), traits(), fitted) > log10_lr(0.12, traits(), traits(), fitted) + 0.5
    )


def test_a_calibration_survives_json():
    shipped = shipped_calibration()
    assert Calibration.from_dict(json.loads(json.dumps(shipped.to_dict()))) == shipped
    assert shipped.reference(traits(words=8), traits()).description.startswith("under 15 words, one script")
