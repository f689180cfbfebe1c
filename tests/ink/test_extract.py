import dataclasses

import cv2
import numpy as np
import pytest

from samehand.ink.components import Components
from samehand.ink.extract import extract_ink
from samehand.ink.ink import Ink
from samehand.pages.page import Origin, Page


def ink_of(pixels, region=None):
    return extract_ink(Page(pixels, Origin("page", region=region), ""))


def overlap(first, second):
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


@pytest.fixture
def page(synthetic_page):
    return synthetic_page(1, lines=5)


def test_a_bilevel_page_is_its_own_ink(page):
    mask = (page < 150) * np.uint8(255)
    assert np.array_equal(ink_of(255 - mask).mask, mask)


def test_a_deep_shadow_changes_little(page):
    light = np.interp(np.arange(page.shape[1]) / page.shape[1], (0.4, 0.6), (1, 0.4))
    assert overlap(ink_of((page * light).astype(np.uint8)).mask, ink_of(page).mask) > 0.9


def test_pencil_on_grey_paper_reads_like_ink(page):
    grain = np.random.default_rng(0).normal(0, 2, page.shape)
    assert overlap(ink_of((150 + 0.27 * page + grain).astype(np.uint8)).mask, ink_of(page).mask) > 0.8


def test_a_negative_gives_the_same_ink(page):
    negative = ink_of(255 - page)
    assert negative.negative and not ink_of(page).negative
    assert np.array_equal(negative.mask, ink_of(page).mask)


def test_a_hairline_stays_joined_to_its_downstrokes():
    pixels = np.full((300, 900), 250, np.uint8)
    for x in range(50, 850, 40):
        cv2.line(pixels, (x, 190), (x + 40, 110), 175, 2, cv2.LINE_AA)
    for x in range(50, 890, 40):
        cv2.line(pixels, (x, 110), (x, 190), 30, 4, cv2.LINE_AA)
    assert len(Components.of(ink_of(pixels).mask)) == 1


def test_a_black_border_is_not_ink(page):
    framed = ink_of(np.pad(page, ((0, 0), (200, 90))))
    assert overlap(framed.mask, np.pad(ink_of(page).mask, ((0, 0), (200, 90)))) > 0.95


def test_a_sheet_on_a_wooden_desk_is_seen_square_on(page):
    height, width = page.shape
    sheet = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    view = cv2.getPerspectiveTransform(
        sheet, sheet + np.float32([(260, 110), (60, 150), (170, 190), (120, 130)])
    )
    size = (width + 320, height + 320)
    desk = np.empty((size[1], size[0], 3), np.uint8)
    desk[:] = (170, 105, 40)
    desk[:, ::17] = (110, 60, 20)
    cv2.warpPerspective(
        cv2.cvtColor(page, cv2.COLOR_GRAY2RGB), view, size, desk, borderMode=cv2.BORDER_TRANSPARENT
    )
    ink = ink_of(desk)
    original_to_mask = ink.from_page @ view
    top, side, bottom = np.diff(cv2.perspectiveTransform(sheet[None], original_to_mask)[0], axis=0)
    assert max(abs(top[1] / top[0]), abs(side[0] / side[1]), abs(bottom[1] / bottom[0])) < 0.015
    assert (
        overlap(ink.mask, cv2.warpPerspective(ink_of(page).mask, original_to_mask, ink.mask.shape[::-1]))
        > 0.55
    )


def test_two_inks_are_told_apart(synthetic_page):
    blue = synthetic_page(1, lines=5, colour=(30, 50, 170))
    red = synthetic_page(1, seed=1, lines=2, colour=(200, 30, 40))
    width = min(blue.shape[1], red.shape[1])
    ink = ink_of(np.vstack([blue[:, :width], red[:, :width]]))
    assert ink.colours.argmax(axis=1).tolist() == [2, 0]
    rows, columns = np.nonzero(ink.mask)
    seen = ink.colour_at(rows, columns)
    assert np.mean(seen > 0) > 0.9
    assert np.mean((seen == 1 + (rows >= len(blue)))[seen > 0]) > 0.99


@pytest.mark.parametrize("region", [None, (5, 6, 700, 800)])
def test_stored_ink_comes_back_whole(page, region):
    ink = ink_of(page[:, :1001], region)
    stored = Ink.from_bytes(ink.to_bytes())
    assert stored.region == region
    for field in dataclasses.fields(Ink):
        assert np.array_equal(getattr(stored, field.name), getattr(ink, field.name)), field.name
