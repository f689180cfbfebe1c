import numpy as np
import pytest

from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.features.capitals import CAPITALS, capitals_score, not_comparable
from samehand.ink.extract import extract_ink
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents


def score_of(page):
    return capitals_score(Writing.of((page < 150) * np.uint8(255)))


@pytest.mark.parametrize("writer", range(6))
def test_capitals_against_the_same_writers_joined_hand(synthetic_page, writer):
    capitals = [score_of(synthetic_page(writer, capitals=True, lines=3, dpi=dpi)) for dpi in (150, 300)]
    joined = [score_of(synthetic_page(writer, lines=3, haste=haste)) for haste in (0, 1)]
    assert not_comparable(capitals, joined)
    assert not_comparable(joined, capitals)
    assert not not_comparable(capitals[:1], capitals[1:])
    assert not not_comparable(joined[:1], joined[1:])


def test_one_known_page_in_the_same_style_makes_them_comparable():
    assert not_comparable([0.8], [0.3, 0.4])
    assert not not_comparable([0.8], [0.3, 0.75])
    assert not not_comparable([0.8, 0.4], [0.3])


def test_a_hand_near_the_threshold_is_comparable_with_itself():
    assert not not_comparable([CAPITALS + 0.03], [CAPITALS - 0.08])


@pytest.mark.parametrize("page", [np.zeros((9, 9)), np.full((9, 9), 255), np.tile([0, 255], (1, 4000))])
def test_odd_marks_are_not_capitals(page):
    assert score_of(page) < CAPITALS


def test_real_pages(shared_data):
    def real(path):
        (page,) = read_pages(*find_documents(shared_data / "eval" / path))
        return capitals_score(clean(extract_ink(page)))

    capitals = [real("english/a06-057.png"), real("english/f07-101a.png")]
    assert not_comparable(capitals, [real("english/a01-007.png")])
    most_even_in_other_scripts = ("bengali/101.webp", "two-scripts/120_3.tif", "arabic/001_1.webp")
    assert max(map(real, most_even_in_other_scripts)) < CAPITALS
