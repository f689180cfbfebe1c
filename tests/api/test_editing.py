from dataclasses import replace

import cv2
import numpy as np
import pytest

from samehand.api.describing import Recipe, describe_document
from samehand.api.editing import (
    LEFT_OUT,
    EditedDocument,
    Edits,
    cleaned,
    describe_edited,
    from_whole_page,
    marks_of,
    moved,
    with_marks_toggled,
)
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents


def read(pixels, edits):
    return cleaned(next(read_pages(find_documents(pixels, region=edits.region)[0])), edits)


def point_on(mark, writing):
    place = mark.piece.columns[0], mark.piece.rows[0]
    return tuple(np.rint(moved([place], np.linalg.inv(from_whole_page(writing)))[0]).astype(int).tolist())


def test_a_word_stays_left_out_after_a_crop_and_a_turn(synthetic_page):
    sideways = np.ascontiguousarray(np.rot90(synthetic_page(1, 3), -1))
    upright = read(sideways, Edits(turns=1))
    word = max(marks_of(upright, Edits())[20:40], key=lambda mark: len(mark.piece.rows))
    height, width = sideways.shape
    first = Edits(turns=1, left_out=(point_on(word, upright),))
    for edits in (first, replace(first, region=(30, 40, width, height))):
        before = read(sideways, edits)
        after = with_marks_toggled(before, edits)
        gone = cv2.countNonZero(before.mask) - cv2.countNonZero(after.mask)
        assert (
            gone == cv2.countNonZero(after.removed[LEFT_OUT]) == pytest.approx(len(word.piece.rows), rel=0.1)
        )


def test_what_cleaning_set_aside_can_be_put_back(synthetic_page):
    comment = synthetic_page(5, lines=1, colour=(210, 30, 30))
    page = np.vstack([comment, synthetic_page(1, 3, colour=(25, 45, 140))])
    writing = read(page, Edits())
    aside = next(mark for mark in marks_of(writing, Edits()) if mark.reason)
    restored = with_marks_toggled(writing, Edits(put_back=(point_on(aside, writing),)))
    assert cv2.countNonZero(restored.mask) - cv2.countNonZero(writing.mask) == len(aside.piece.rows)


@pytest.mark.parametrize("turns", range(4))
def test_a_persons_turn_overrules_samehands(synthetic_page, turns):
    writing = read(synthetic_page(1, 3), Edits(turns=turns))
    assert (round(writing.turned / 90) % 4, writing.orientation_sure) == (turns, True)


def test_an_unedited_page_is_described_as_compare_describes_it(synthetic_page):
    [document] = find_documents(synthetic_page(1, 3))
    [edited], [plain] = (
        describe_edited(EditedDocument(document)).pages,
        describe_document(Recipe(), document).pages,
    )
    assert (edited.digest, edited.reading.sketch) == (plain.digest, plain.reading.sketch)
