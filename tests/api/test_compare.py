import dataclasses
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

import samehand
from samehand.api.compare import compare_described
from samehand.api.describing import Recipe, describe_document
from samehand.api.model import default_model
from samehand.evidence import wording
from samehand.pages.manifests import joined
from samehand.pages.sources import find_documents

pytestmark = pytest.mark.usefixtures("synthetic_calibration")


def test_the_same_hand_outscores_another(synthetic_page):
    same = samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1))
    other = samehand.compare(synthetic_page(1, 3), synthetic_page(2, 1))
    assert same.score > other.score
    assert same.log10_lr > 0 > other.log10_lr


def test_a_result_is_frozen_and_says_what_it_refers_to(synthetic_page):
    result = samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.score = 1
    listed = json.loads(json.dumps(result.to_dict()))
    assert listed["propositions"] == {"same": wording.SAME_WRITER, "different": wording.DIFFERENT_WRITERS}
    assert listed["population"]
    assert listed["support"] == wording.support(result.log10_lr)
    assert wording.UNTESTED in listed["cautions"]


def test_paths_bytes_images_and_arrays_agree(synthetic_page, tmp_path):
    image = Image.fromarray(synthetic_page(1, 3))
    image.save(path := tmp_path / "<b>note.png")
    results = [
        samehand.compare(form, synthetic_page(1, 1))
        for form in (path, str(path), path.read_bytes(), image, synthetic_page(1, 3))
    ]
    assert len({result.score for result in results}) == 1
    assert "&lt;b&gt;note" in results[0]._repr_html_()
    assert "<b>" not in results[0]._repr_html_()


def test_a_sheet_against_its_own_photograph_is_no_evidence(synthetic_page):
    photo = io.BytesIO()
    Image.fromarray(synthetic_page(1, 1, dpi=150, pen=0.5)).rotate(2, fillcolor=255).save(photo, "JPEG")
    result = samehand.compare(photo.getvalue(), synthetic_page(1, 1))
    assert (result.conclusion, result.log10_lr) == ("duplicate", None)

    beside_another = samehand.compare(photo.getvalue(), [synthetic_page(1, 1), synthetic_page(1, 2)])
    assert beside_another.score == pytest.approx(
        samehand.compare(photo.getvalue(), synthetic_page(1, 2)).score
    )
    assert any("duplicate" in note for note in beside_another.notes)


def test_a_known_sheet_given_twice_counts_once(synthetic_page):
    once = samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1))
    twice = samehand.compare(synthetic_page(1, 3), [synthetic_page(1, 1), synthetic_page(1, 1, dpi=150)])
    assert (twice.log10_lr, len(twice.known)) == (once.log10_lr, 1)


def test_capitals_against_joined_writing(synthetic_page):
    result = samehand.compare(synthetic_page(1, 3, capitals=True), synthetic_page(1, 1))
    assert (result.conclusion, result.log10_lr) == ("not-comparable", None)


def test_a_known_page_by_someone_else_is_pointed_out(synthetic_page):
    known = [synthetic_page(1, 1), synthetic_page(1, 2), synthetic_page(2, 1)]
    [note] = [note for note in samehand.compare(synthetic_page(1, 3), known).notes if "disagrees" in note]
    assert "<array 3>" in note


def test_a_region_chooses_one_of_two_hands_on_a_page(synthetic_page):
    upper, lower = synthetic_page(1, 3), synthetic_page(2, 3)
    width = min(upper.shape[1], lower.shape[1])
    page = np.vstack([upper[:, :width], lower[:, :width]])
    regions = (0, 0, width, len(upper)), (0, len(upper), width, len(page))
    results = [samehand.compare(page, synthetic_page(1, 1), region=region) for region in regions]
    assert [result.conclusion for result in results] == ["same", "different"]


def test_an_unsure_orientation_excludes_nobody(synthetic_page):
    documents = find_documents([synthetic_page(1, 3), synthetic_page(2, 1)])
    asked, known = (describe_document(Recipe(), document) for document in documents)
    assert compare_described(default_model(), asked, [known]).conclusion == "different"
    [page] = asked.pages
    page = dataclasses.replace(page, reading=dataclasses.replace(page.reading, orientation_sure=False))
    unsure = compare_described(default_model(), dataclasses.replace(asked, pages=(page,)), [known])
    assert unsure.conclusion == "inconclusive"
    assert any("which way up" in note for note in unsure.notes)


def test_two_words_are_too_few(synthetic_page):
    with pytest.raises(samehand.SamehandError, match="words"):
        samehand.compare(synthetic_page(1, 3, text="the garden", lines=1), synthetic_page(1, 1))


def test_a_bad_known_file_is_left_out_and_a_bad_questioned_one_is_an_error(synthetic_page):
    result = samehand.compare(synthetic_page(1, 3), [b"not a page", synthetic_page(1, 1)])
    assert (len(result.failures), len(result.known)) == (1, 1)
    with pytest.raises(samehand.SamehandError, match="not an image"):
        samehand.compare(b"not a page", synthetic_page(1, 1))


def test_a_method_without_a_calibration_borrows_none(synthetic_page):
    result = samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1), method="hinge")
    assert (result.log10_lr, result.conclusion, result.population) == (None, "inconclusive", None)
    with pytest.raises(samehand.SamehandError, match="--model"):
        samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1), method="sift-vlad")


@pytest.mark.parametrize("axis", [0, 1])
def test_a_blank_back_is_known_by_its_front(axis, synthetic_page, monkeypatch):
    monkeypatch.setattr("samehand.cleaning.orientation.MIRRORED", np.inf)  # Its shapes alone do not tell.
    front = synthetic_page(1, 1)
    back, other = (
        np.flip(212 + 0.16 * cv2.GaussianBlur(page, (0, 0), 1), axis).astype(np.uint8)
        for page in (front, synthetic_page(1, 2))
    )
    [skipped] = describe_document(Recipe(), joined(find_documents([front, back]))).skipped
    assert (skipped.path, "other side" in skipped.reason) == ("<array 2>", True)
    assert not describe_document(Recipe(), joined(find_documents([front, other]))).skipped
