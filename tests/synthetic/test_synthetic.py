import numpy as np
import pytest

from samehand.errors import SamehandError
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.synthetic.example import write_example
from samehand.synthetic.hands import hand_of, write_word
from samehand.synthetic.pages import SENTENCES, synthetic_page


def test_a_page_depends_on_its_arguments_alone():
    page = synthetic_page(1, 2, lines=1)
    assert np.array_equal(page, synthetic_page(1, 2, lines=1))
    assert not np.array_equal(page, synthetic_page(1, 3, lines=1))


def test_every_sentence_can_be_written_in_both_cases_within_the_margins():
    for capitals in (False, True):
        page = synthetic_page(4, text=" ".join(SENTENCES), lines=40, capitals=capitals, dpi=50)
        assert page.min() < 200
        assert min(page[0].min(), page[-1].min(), page[:, 0].min(), page[:, -1].min()) == 250
    with pytest.raises(ValueError, match="lacks '7'"):
        synthetic_page(0, text="7 up")


def test_a_word_varies_less_within_a_hand_than_between_hands():
    random = np.random.default_rng(0)

    def extent(writer):
        return np.mean(
            [np.ptp(np.vstack(write_word(hand_of(writer), "fly", random)), axis=0) for _ in "abc"], 0
        )

    first, again = (np.array([extent(writer) for writer in range(6)]) for _ in range(2))
    assert 0 < np.abs(first - again).mean() < np.abs(first - np.roll(again, 1, axis=0)).mean() / 2


def test_the_example_is_called_synthetic_and_can_be_read(synthetic_example):
    documents = find_documents([synthetic_example.known, synthetic_example.claims])
    assert len(documents) == 13
    assert all(document.writer.startswith("synthetic") for document in documents)
    assert all(next(read_pages(document)).pixels.min() < 60 for document in documents[-4:])


def test_the_example_replaces_no_file(tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    with pytest.raises(SamehandError, match="other files"):
        write_example(tmp_path)
    example = write_example(tmp_path / "new")
    example.claims.write_text("edited")
    assert write_example(tmp_path / "new").claims.read_text() == "edited"
