"""The map of strokes must be the model's own: erasing what it marks has to move the real score."""

import cv2
import numpy as np
import pytest

from samehand.api.model import default_method
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.ink.extract import extract_ink
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.report.habits import habits, line_values
from samehand.report.reasons import HIGHLIGHTED, PAIRS, Influence, shape_pairs


def read(source):
    return clean(extract_ink(next(read_pages(find_documents(source)[0]))))


def random_strokes(writing, seed):
    """As much ink as is highlighted, in patches of the same size."""
    height, width = writing.mask.shape
    cells = [int(5 * side / writing.spacing) + 1 for side in (height, width)]
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(cells, np.float32), (0, 0), 2.25)
    field = cv2.resize(noise, (width, height))
    return writing.mask * (field > np.quantile(field[writing.mask > 0], 1 - HIGHLIGHTED))


def scores_after_erasing(questioned, known, tries=4):
    """Without the raising strokes, without random ones, and without the lowering ones."""
    method = default_method()
    other = method.describe(known)
    raising, lowering = Influence(method, questioned, other).highlighted()
    assert raising.sum() / questioned.mask.sum() == pytest.approx(HIGHLIGHTED, abs=0.02)
    erased = [raising, *(random_strokes(questioned, seed) for seed in range(tries)), lowering]
    first, *random, last = (
        method.compare(method.describe(Writing.of(questioned.mask & ~mask)), other) for mask in erased
    )
    return first, random, last


@pytest.mark.parametrize(("asked", "known"), [(1, 1), (3, 3), (2, 4)])
def test_erasing_highlighted_strokes_moves_the_score_more_than_random_ones(synthetic_page, asked, known):
    raising, random, lowering = scores_after_erasing(
        read(synthetic_page(asked, 3)), read(synthetic_page(known, 1))
    )
    assert raising < min(random)
    assert lowering > max(random)


@pytest.mark.parametrize("known", ["a01-003u", "a01-007u"])
def test_so_it_does_on_real_pages(shared_data, known):
    pages = (read(shared_data / "eval" / "english" / f"{name}.png") for name in ("a01-000u", known))
    raising, random, lowering = scores_after_erasing(*pages)
    assert raising < min(random)
    assert lowering > max(random)


def test_a_page_against_itself_pairs_each_like_shape_with_itself(synthetic_page):
    method, writing = default_method(), read(synthetic_page(1, 3))
    influence = Influence(method, writing, method.describe(read(synthetic_page(1, 1))))
    like, unlike = shape_pairs([influence], [influence])
    assert (len(like), len(unlike)) == (PAIRS, PAIRS)
    assert all(pair.questioned == pair.known for pair in like)
    assert len({pair.questioned for pair in like}) == PAIRS


def test_habits_ignore_resolution_and_see_a_changed_slant(synthetic_page):
    known = [line_values(read(synthetic_page(1, seed))) for seed in (1, 2)]
    finer = read(synthetic_page(1, 3, dpi=300))
    found = habits([line_values(finer)], known)
    assert len(found) == 6
    assert all(
        habit.typical == pytest.approx(np.median(habit.known), rel=0.25, abs=3 * (habit.name == "Slant"))
        for habit in found
    )
    height, width = finer.mask.shape
    sheared = cv2.warpAffine(
        finer.mask,
        np.array([[1, -0.4, 0.4 * height], [0, 1, 0]]),
        (width + height, height),
        flags=cv2.INTER_NEAREST,
    )
    assert habits([line_values(Writing.of(sheared))], known)[0].verdict == "above"
