import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.errors import TooLittleWritingError
from samehand.layout.layout import find_layout
from samehand.layout.outline import outline
from samehand.layout.slant import wigner_ville_crest
from samehand.layout.spacing import line_gaps, word_gaps
from samehand.layout.zones import Margins
from samehand.pages.sources import find_documents
from samehand.studies.workspace import writings

BODY, PITCH, SPACE, WORD = 40, 120, 60, 168


def ruled_page(lines=4, words=5):
    """Words of five boxes, 24 x 40, the first with an ascender of 30. Margins: 300, 200, 150, 250."""
    mask = np.zeros(
        (200 + 30 + (lines - 1) * PITCH + BODY + 250, 300 + words * (WORD + SPACE) - SPACE + 150), np.uint8
    )
    for top in 230 + PITCH * np.arange(lines):
        for start in 300 + (WORD + SPACE) * np.arange(words):
            mask[top - 30 : top, start : start + 4] = 255
            for left in range(start, start + WORD, 36):
                mask[top : top + BODY, left : left + 24] = 255
                mask[top + 4 : top + BODY - 4, left + 4 : left + 20] = 0
    return mask


def warped(mask, matrix):
    moved = cv2.warpAffine(
        np.pad(mask, 200), np.array(matrix, float), (mask.shape[1] + 900, mask.shape[0] + 400)
    )
    return np.uint8(255) * (moved > 127)


def sheared(mask, degrees):
    shear = np.tan(np.radians(degrees))
    return warped(mask, [[1, -shear, 250 + shear * (len(mask) / 2 + 200)], [0, 1, 0]])


def test_a_page_of_known_geometry():
    layout = find_layout(ruled_page())
    assert [len(line.words) for line in layout.lines] == [5] * 4
    assert len(layout.characters) == 100
    assert layout.margins == Margins(300, 200, 150, 250)
    assert layout.body_height == pytest.approx(BODY, abs=1)
    zones = layout.lines[1].words[2].zones
    assert [zones.top, zones.upper_baseline, zones.lower_baseline] == pytest.approx([320, 350, 390], abs=1)
    assert line_gaps(layout) == pytest.approx([PITCH - BODY] * 3, abs=1)
    assert line_gaps(layout, to_baseline=True) == pytest.approx([PITCH] * 3, abs=1)
    assert word_gaps(layout) == pytest.approx([SPACE] * 16, abs=1)


@pytest.mark.parametrize("degrees", [-35, -20, 0, 7, 20, 45])
def test_a_shear_reads_as_that_slant(degrees):
    layout = find_layout(sheared(ruled_page(), degrees))
    assert [word.slant for word in layout.words] == pytest.approx([degrees] * 20, abs=1)
    assert word_gaps(layout) == pytest.approx([SPACE] * 16, abs=3)


@pytest.mark.parametrize("degrees", [-12, -2, 1, 5])
def test_a_turn_reads_as_skew_and_not_as_slant(degrees):
    layout = find_layout(warped(ruled_page(), cv2.getRotationMatrix2D((950, 600), degrees, 1)))
    assert [line.skew for line in layout.lines] == pytest.approx([degrees] * 4, abs=0.2)
    assert np.mean([word.slant for word in layout.words]) == pytest.approx(0, abs=1)
    assert layout.body_height == pytest.approx(BODY, abs=2)


def test_dots_and_noise_are_set_aside_and_move_no_margin():
    mask = ruled_page()
    mask[20:25, 30:35] = mask[215:220, 400:405] = 255
    layout = find_layout(mask)
    assert len(layout.set_aside.rows) == 50
    assert layout.margins == Margins(300, 200, 150, 250)


def test_a_stroke_that_joins_two_lines_is_cut_between_them():
    mask = ruled_page()
    mask[270:320, 300:304] = 255
    first, second, *_ = find_layout(mask).lines
    assert 270 <= first.box[3] <= 350
    assert len(first.words) == len(second.words) == 5


@pytest.mark.parametrize("headline", [False, True])
def test_joined_letters_are_cut_at_their_joins(headline):
    mask = np.zeros((200, 1000), np.uint8)
    for start in range(50, 900, 220):
        join = 80 if headline else 116
        mask[join : join + 4, start : start + 141] = 255
        for centre in range(start + 13, start + 140, 38):
            cv2.ellipse(mask, (centre, 100), (12, 18), 0, 0, 360, 255, 3)
    layout = find_layout(mask)
    assert layout.has_headline == headline
    middles = [character.centre[0] for character in layout.characters[:4]]
    assert len(layout.characters) == 16
    assert middles == pytest.approx([63, 101, 139, 177], abs=5)


def test_the_crest_is_the_greatest_intensity_of_the_wigner_ville_distribution():
    signal, window = np.random.default_rng(0).random(40), np.array([1, 0.7, 0.2])
    padded, lags = np.pad(signal, 2), np.arange(-2, 3)
    products = [window[abs(lags)] * padded[place + lags] * padded[place - lags] for place in range(2, 42)]
    assert wigner_ville_crest(signal, window) == pytest.approx(np.abs(np.fft.fft(products, 64)).max(axis=1))


def test_a_blank_mask_has_too_little_writing():
    with pytest.raises(TooLittleWritingError):
        find_layout(np.zeros((50, 50), np.uint8))


@given(st.integers(0, 2**32 - 1), st.integers(1, 12), st.integers(1, 9))
def test_each_pixel_of_any_scribble_is_in_one_character_or_set_aside(seed, strokes, pen):
    rng = np.random.default_rng(seed)
    mask = np.zeros((120, 300), np.uint8)
    paths = rng.integers(0, (300, 120), (strokes, 1, 2)) + rng.integers(-20, 20, (strokes, 4, 2)) * [
        [0],
        [1],
        [1],
        [1],
    ]
    cv2.polylines(mask, list(paths.astype(np.int32)), False, 255, pen)
    layout, seen = find_layout(mask), np.zeros(mask.shape, int)
    for piece in (*layout.characters, layout.set_aside):
        seen[piece.rows, piece.columns] += 1
    assert (seen == (mask > 0)).all()
    for line in layout.lines:
        assert cv2.fillPoly(np.zeros_like(mask), [outline(line, 10).astype(np.int32)], 1)[
            line.rows, line.columns
        ].all()


@pytest.mark.parametrize(
    ("path", "lines", "headline"), [("two-scripts/027_1.tif", 4, False), ("bengali/10.webp", 8, True)]
)
def test_real_pages(shared_data, path, lines, headline):
    layout = find_layout(writings(find_documents(shared_data / "eval" / path)[0])[0].mask)
    assert (len(layout.lines), layout.has_headline) == (lines, headline)
