import numpy as np
import pytest

from samehand.cleaning.clean import clean
from samehand.ink.extract import extract_ink
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents


@pytest.fixture
def read(shared_data):
    def writing(name):
        [document] = find_documents(shared_data / name)
        return clean(extract_ink(next(iter(read_pages(document)))))

    return writing


def lost(writing, reason):
    return np.count_nonzero(writing.removed.get(reason, 0)) / np.count_nonzero(writing.ink.mask)


@pytest.mark.parametrize(
    "name",
    [
        "eval/bengali/0.webp",
        "eval/arabic/001_1.webp",
        "eval/english/c03-007f.png",
        "eval/two-scripts/037_3.tif",
    ],
    ids=["headline", "arabic-baseline", "written-along-a-ruler", "greek"],
)
def test_straight_parts_of_a_script_are_not_rules_or_strikes(read, name):
    writing = read(name)
    assert lost(writing, "rules") + lost(writing, "struck-out") + lost(writing, "print") < 0.015
    assert abs(writing.turned) < 10


@pytest.mark.parametrize("name", ["f02-038.png", "f02-044.png", "b06-068.png", "b03-092.png"])
def test_broken_or_very_neat_writing_is_not_turned(read, name):
    assert abs(read(f"eval/english/{name}").turned) < 10


@pytest.mark.parametrize(
    "name", ["english/a06-057.png", "speeds/ondb10161_hurried_2.png"], ids=["neat-capitals", "thready"]
)
def test_the_neatest_and_the_hastiest_hands_stay_whole(read, name):
    writing = read(f"eval/{name}")
    assert np.count_nonzero(writing.mask) > 0.97 * np.count_nonzero(writing.ink.mask)


def test_dashed_rules_below_a_short_text_go(read):
    writing = read("eval/french/wikitexte_0003_2.webp")
    below = slice(1600, 2700)
    assert np.count_nonzero(writing.mask[below]) < 0.01 * np.count_nonzero(writing.ink.mask[below])


def test_a_forms_prompt_goes(read):
    writing = read("wild/cairo_forms_w1_1.png")
    assert np.count_nonzero(writing.mask[:850]) < 0.01 * np.count_nonzero(writing.ink.mask[:850])
    assert not writing.removed["print"][950:].any()


@pytest.mark.parametrize("name", ["notesA.pdf", "notesA2.jpg", "graph-paper-front.jpg", "tree.jpg"])
def test_a_note_takers_own_colours_stay(read, name):
    writing = read(f"wild/noteshrink_{name}")
    assert len(writing.ink.colours) > 1
    assert lost(writing, "second hand") == 0


def test_wood_grain_beside_a_sheet_in_glare_is_not_writing(read):
    writing = read("wild/breta01_test3.jpg")
    assert len(writing.ink.colours) == 1
    assert lost(writing, "second hand") == 0


def test_a_dense_a4_page_is_stored_small(read):
    assert len(read("eval/a4-scans/wikitexte_0040.jpg").ink.to_bytes()) < 115_000
