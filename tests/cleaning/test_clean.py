import contextlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from samehand.cleaning import simulation
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import REASONS, Writing
from samehand.errors import NoHandwritingError
from samehand.ink.extract import extract_ink
from samehand.ink.ink import Ink
from samehand.pages.page import Origin, Page

RED = (205, 35, 45)
PROMPT = "Answer both questions in the space below and hand the booklet in"


def read(pixels):
    return clean(extract_ink(Page(pixels, Origin("page"), "")))


def share(of, within):
    return np.count_nonzero(of & within) / np.count_nonzero(of)


def grown(mask):
    return cv2.dilate(mask, np.ones((5, 5), np.uint8))


def typed(lines, width):
    """In OpenCV's typeface, which the network was not fitted on."""
    pixels = np.full((55 * lines + 50, width), 255, np.uint8)
    for line in range(lines):
        text = " ".join(np.roll(PROMPT.split(), line))
        cv2.putText(pixels, text, (60, 60 + 55 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, 0, 1, cv2.LINE_AA)
    return pixels


@pytest.fixture
def page(synthetic_page):
    return synthetic_page(2, lines=6)


@pytest.fixture
def plain(page):
    return read(page)


@pytest.mark.parametrize("capitals", [False, True])
@pytest.mark.parametrize("writer", range(8))
def test_plain_writing_passes_untouched(synthetic_page, writer, capitals):
    writing = read(synthetic_page(writer, lines=4, capitals=capitals))
    assert np.count_nonzero(writing.mask) > 0.98 * np.count_nonzero(writing.ink.mask)
    assert abs(writing.turned) < 8


def test_words_are_counted_roughly(synthetic_page):
    assert 7 <= read(synthetic_page(4, text="the quick brown fox jumps over the lazy dog again")).words <= 15


@pytest.mark.parametrize("paper", ["ruled", "dashed", "squared", "bent", "tilted"])
def test_rules_go_and_the_strokes_across_them_stay(page, plain, paper):
    rules = np.zeros_like(page)
    x = np.arange(20, page.shape[1] - 20)
    drop = {"bent": 14 * np.square(2 * x / len(x) - 1), "tilted": 0.02 * x}.get(paper, 0 * x)
    for y in range(30, len(page) - 50, 47):
        rules[np.rint(y + drop).astype(int) + np.arange(2)[:, None], x] = 255
    if paper == "dashed":
        rules[:, np.arange(page.shape[1]) % 12 > 6] = 0
    if paper == "squared":
        rules[:, 30::47] = rules[:, 31::47] = 255
    writing = read(np.where(rules > 0, np.minimum(page, 110), page))
    assert share(plain.mask, writing.mask) > 0.93
    assert share(rules & ~grown(plain.mask), writing.mask) < 0.03
    assert share(rules, writing.removed["rules"]) > 0.75


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_page_on_its_side_or_head_is_set_upright(page, plain, turns):
    writing = read(np.rot90(page, turns))
    assert writing.orientation_sure
    assert share(plain.mask, writing.mask) > 0.9
    assert np.array_equal(writing.align(np.rot90(page, turns)), page)
    assert "turned" in writing.notes[0]


def test_a_person_may_say_which_way_up_the_page_is(plain):
    writing = clean(plain.ink, turns=2)
    assert writing.orientation_sure
    assert share(np.rot90(plain.mask, 2), writing.mask) > 0.8
    assert np.array_equal(clean(plain.ink, turns=4).mask, plain.mask)


@pytest.mark.parametrize("degrees", [-30, 7, 160])
def test_an_askew_page_is_levelled(page, degrees):
    askew = np.asarray(
        Image.fromarray(page).rotate(degrees, Image.BICUBIC, True, fillcolor=int(np.median(page)))
    )
    writing = read(askew)
    assert writing.turned == pytest.approx(-degrees, abs=2.5)
    assert np.mean(writing.align(askew)[writing.mask > 0] < 220) > 0.9


def test_marks_with_no_way_up_are_left_as_they_came_and_called_unsure():
    pixels = np.full((500, 500), 255, np.uint8)
    for x, y in np.ndindex(6, 6):
        cv2.circle(pixels, (70 + 70 * x, 70 + 70 * y), 16, 0, 2, cv2.LINE_AA)
    writing = read(pixels)
    assert writing.turned == 0 and not writing.orientation_sure


def test_a_printed_prompt_goes_and_the_answer_stays(page, plain):
    prompt = typed(3, page.shape[1])
    writing = read(np.vstack([prompt, page]))
    assert share(writing.ink.mask[: len(prompt)], writing.removed["print"][: len(prompt)]) > 0.95
    assert share(plain.mask, writing.mask[len(prompt) :]) > 0.93


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_print_alone_is_refused(turns):
    with pytest.raises(NoHandwritingError, match="print"):
        read(np.rot90(typed(12, 1300), turns))


@pytest.mark.parametrize("kind", ["white", "black", "grain", "ruled", "dust", "punched"])
def test_a_blank_page_is_refused(kind):
    random = np.random.default_rng(0)
    pixels = np.full((1100, 850), 0 if kind == "black" else 245, np.uint8)
    if kind == "grain":
        pixels = random.normal(190, 9, pixels.shape).astype(np.uint8)
    if kind == "ruled":
        pixels[80::40] = 120
    for centre in random.integers(0, 850, (80 if kind == "dust" else 0, 2)).tolist():
        cv2.circle(pixels, centre, int(random.integers(1, 3)), 50, -1)
    for y in (200, 550, 900) if kind == "punched" else ():
        cv2.circle(pixels, (40, y), 13, 20, -1)
    with pytest.raises(NoHandwritingError):
        read(pixels)


def test_the_back_of_a_written_sheet_is_blank_but_faint_writing_is_not(page):
    faint = (212 + 0.16 * cv2.GaussianBlur(page, (0, 0), 1)).astype(np.uint8)
    assert read(faint).words > 20
    with pytest.raises(NoHandwritingError, match="other side"):
        read(faint[:, ::-1])


def test_faint_writing_that_may_be_mirrored_excludes_nobody(page, monkeypatch):
    monkeypatch.setattr("samehand.cleaning.orientation.MIRRORED", np.inf)
    writing = read((212 + 0.16 * cv2.GaussianBlur(page, (0, 0), 1)).astype(np.uint8)[:, ::-1])
    assert not writing.orientation_sure
    assert "show through" in writing.notes[0]


def test_show_through_behind_writing_goes(page, plain):
    back = 0.82 + 0.18 * cv2.GaussianBlur(np.roll(page[:, ::-1], 35, axis=0), (0, 0), 1.5) / 255
    assert share(read((page * back).astype(np.uint8)).mask, grown(plain.mask)) > 0.97


@pytest.mark.parametrize("flaw", ["speckled", "dotted", "picture"])
def test_grain_goes_and_the_writing_stays(page, plain, flaw):
    pixels = np.pad(page, ((0, 400), (0, 0)), mode="edge")
    chance = np.random.default_rng(0).random(pixels.shape)
    if flaw == "speckled":
        pixels[chance < 0.03] = 0
    elif flaw == "picture":
        pixels[-330:-30, 300:900] = (chance[-330:-30, 300:900] > np.linspace(0.15, 0.6, 600)) * 255
    else:
        for row, column in np.ndindex(3, 3):
            pixels[row + 9 :: 40, column + 9 :: 40] = 90
    writing = read(pixels)
    assert share(plain.mask, grown(writing.mask[: len(page)])) > 0.95
    assert share(writing.mask, grown(np.pad(plain.mask, ((0, 400), (0, 0))))) > 0.96


def test_punch_holes_go(page):
    pixels = page.copy()
    for y in (100, len(page) - 100):
        cv2.circle(pixels, (30, y), 14, 10, -1)
    writing = read(pixels)
    assert not writing.mask[:, :46].any()
    assert writing.removed["borders"][100, 30]


def test_struck_out_words_go_and_the_others_stay(plain):
    random = np.random.default_rng(0)
    mask, struck = plain.mask.copy(), np.zeros_like(plain.mask)
    boxes = [box for box in simulation.word_boxes(mask, plain.spacing) if box[2] - box[0] > 3 * plain.spacing]
    for box, kind in zip(boxes[::3], simulation.STRIKES, strict=False):
        simulation.strike(mask, box, kind, plain.stroke_width, random)
        struck[box[1] : box[3], box[0] : box[2]] = 255
    writing = read(255 - mask)
    assert share(plain.mask & struck, writing.removed["struck-out"]) > 0.8
    assert share(plain.mask & ~struck, writing.mask) > 0.95


def test_a_doodle_and_a_framing_line_go(page, plain):
    drawn = np.pad(np.zeros_like(page), ((0, 200), (0, 0)))
    drawn[-200:, 400:600] = simulation.doodle(200, plain.stroke_width, np.random.default_rng(1))
    y = np.arange(20, len(page))
    cv2.polylines(drawn, [np.column_stack([35 + 14 * np.sin(y / 45), y]).astype(np.int32)], False, 255, 2)
    writing = read(np.minimum(np.pad(page, ((0, 200), (0, 0)), mode="edge"), 255 - drawn))
    assert share(drawn, writing.removed["drawings"]) > 0.9
    assert share(plain.mask, writing.mask[: len(page)]) > 0.95


def test_a_markers_red_comment_is_set_aside_and_noted(page, plain, synthetic_page):
    comment = read(synthetic_page(5, lines=1)).mask
    writing = read(simulation.with_comment(page, comment, 0, 125, RED))
    assert np.count_nonzero(writing.removed["second hand"]) > 0.7 * np.count_nonzero(comment)
    assert share(plain.mask, writing.mask) > 0.9
    assert "red ink" in writing.notes[0]


def test_the_writers_own_red_lines_stay(page, synthetic_page):
    own = read(synthetic_page(2, seed=1, lines=2)).mask
    longer = np.pad(page, ((0, len(own)), (0, 0)), mode="edge")
    writing = read(simulation.with_comment(longer, own, 0, len(page), RED))
    assert len(writing.ink.colours) == 2
    assert "second hand" not in writing.removed


def test_kept_and_removed_ink_make_up_the_ink_and_storing_changes_neither(synthetic_page):
    page = synthetic_page(2, lines=4).copy()
    page[40::50] = page[41::50] = 90
    writing = read(np.vstack([typed(2, page.shape[1]), page]))
    assert {"rules", "print"} <= set(writing.removed) <= set(REASONS)
    assert np.array_equal(
        sum(layer.astype(int) for layer in writing.removed.values()) + writing.mask, writing.ink.mask
    )
    assert np.array_equal(clean(Ink.from_bytes(writing.ink.to_bytes())).mask, writing.mask)


def test_cleaning_leaves_the_ink_as_it_was(plain):
    mask = plain.mask.copy()
    mask[5:8, 5:8] = 255
    ink = Writing.of(mask.copy()).ink
    assert not clean(ink).mask[6, 6]
    assert np.array_equal(ink.mask, mask)


@given(st.sampled_from([1, 2, 9, 40, 300]), st.sampled_from([1, 3, 17, 130, 500]), st.integers(0, 10_000))
def test_any_picture_is_read_or_refused(height, width, seed):
    random = np.random.default_rng(seed)
    pixels = np.full((height, width, 3), random.choice([255, 200, 20]), np.uint8)
    for ends in random.integers((width, height), size=(random.integers(25), 2, 2)).tolist():
        cv2.line(pixels, *ends, random.integers(0, 255, 3).tolist(), int(random.choice([1, 2, 5, 30])))
    with contextlib.suppress(NoHandwritingError):
        assert read(pixels if seed % 2 else pixels[..., 0]).mask.any()
