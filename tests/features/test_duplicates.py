import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.features.duplicates import fingerprint, same_sheet
from samehand.ink.extract import extract_ink
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import SENTENCES

TEXT = " ".join(SENTENCES[:7])


def fingerprint_of(page, orientation_sure=True):
    writing = Writing.of((page < 150) * np.uint8(255))
    return fingerprint(Writing(writing.mask, writing.ink, orientation_sure=orientation_sure))


def alike(first, second):
    first, second = fingerprint_of(first), fingerprint_of(second)
    assert same_sheet(first, second) == same_sheet(second, first)
    return same_sheet(first, second)


@pytest.mark.parametrize("capture", [{}, {"dpi": 110}, {"dpi": 400}, {"pen": 0.7}, {"pen": 0.2, "dpi": 300}])
def test_another_scan_of_the_sheet(synthetic_page, capture):
    assert alike(synthetic_page(0), synthetic_page(0, **capture))


@given(st.integers(0, 3), st.lists(st.integers(-70, 70), min_size=8, max_size=8))
def test_a_photo_from_any_angle(synthetic_page, writer, shifts):
    page = synthetic_page(writer)
    height, width = page.shape
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    tilt = cv2.getPerspectiveTransform(corners, corners + np.float32(shifts).reshape(4, 2))
    assert alike(page, cv2.warpPerspective(page, tilt, (width, height), borderValue=250))


def test_crops_and_partial_overlaps(synthetic_page):
    page = synthetic_page(1, lines=16)
    third = len(page) // 3
    assert alike(page, page[200:330])
    assert alike(page, page[third:, 900:])
    assert alike(page[: 2 * third], page[third:])
    assert not alike(page[: third + 15], page[third - 15 :])


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_capture_whose_orientation_is_unsure(synthetic_page, quarter_turns):
    page = synthetic_page(2)
    assert same_sheet(fingerprint_of(page), fingerprint_of(np.rot90(page, quarter_turns).copy(), False))


@pytest.mark.parametrize("lines", [1, 8])
@pytest.mark.parametrize("writer", range(4))
def test_the_same_text_written_again(synthetic_page, writer, lines):
    assert not alike(*(synthetic_page(writer, seed, text=TEXT, lines=lines) for seed in (1, 2)))


def test_two_answers_on_a_form_whose_print_was_not_removed(synthetic_page):
    form = np.full((420, 1650), 250, np.uint8)
    for line, sentence in enumerate(SENTENCES[:6]):
        cv2.putText(form, sentence, (100, 60 + 65 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2)
    first, second = (np.vstack([form, synthetic_page(writer, lines=4)]) for writer in (0, 2))
    assert not alike(first, second)
    assert alike(first, first[20:, 30:])


@pytest.mark.parametrize("mask", [np.zeros((9, 9)), np.ones((9, 9)), np.eye(300), np.tile([1, 0], (1, 4000))])
def test_too_little_ink_is_no_duplicate(mask):
    nothing = fingerprint(Writing.of(mask.astype(np.uint8) * 255))
    assert not same_sheet(nothing, nothing)


def test_real_pages(shared_data):
    def real(path):
        (page,) = read_pages(*find_documents(shared_data / path))
        return fingerprint(clean(extract_ink(page)))

    for name in ("027_2_photo", "027_2_pen", "027_2_rescan", "030_2_ruled"):
        assert same_sheet(real(f"eval/recaptured/{name}.jpg"), real(f"eval/two-scripts/{name[:5]}.tif"))
    # The steadiest hand of the collection, with the same words in nearly the same places.
    assert not same_sheet(real("eval/days/w9_d1_l2.jpg"), real("eval/days/w9_d1_l3.jpg"))
    assert not same_sheet(real("wild/cairo_forms_w1_1.png"), real("wild/cairo_forms_w2_1.png"))
