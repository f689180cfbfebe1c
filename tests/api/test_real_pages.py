"""The verbs with the shipped model and calibration, on real handwriting."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

import samehand
from samehand.pages.sources import find_documents


@pytest.fixture(scope="module")
def paragraphs(shared_data):
    """Two English paragraphs by each of four writers."""
    by_writer = {}
    for document in find_documents(shared_data / "eval" / "two-scripts.csv"):
        if document.script == "latin":
            by_writer.setdefault(document.writer, []).append(document.path)
    return list(by_writer.values())[:4]


def test_a_writer_is_matched_and_a_stranger_is_not(paragraphs, empty_gallery):
    for number, (known, _) in enumerate(paragraphs[:3]):
        empty_gallery.enroll(known, writer=str(number))
    found, stranger = empty_gallery.identify([paragraphs[0][1], paragraphs[3][1]])
    assert (found.decision, found.match, stranger.match) == ("match", "0", None)


def test_most_pages_by_two_people_are_pointed_out_and_pages_by_one_are_not(shared_data):
    firsts = sorted((shared_data / "eval" / "two-scripts").glob("*_1.tif"))[:13]
    paragraphs = [(str(path), str(path).replace("_1.tif", "_2.tif")) for path in firsts]

    def stacked(*paths):
        pages = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]
        width = max(page.shape[1] for page in pages)
        return np.vstack(
            [np.pad(page, ((0, 0), (0, width - page.shape[1])), constant_values=255) for page in pages]
        )

    def pointed_out(page):
        return any("two people" in note for note in samehand.compare(page, paragraphs[-1][0]).notes)

    by_two = [pointed_out(stacked(*one, *other)) for one, other in pairwise(paragraphs[:-1])]
    assert sum(by_two) > len(by_two) / 2
    assert not any(pointed_out(stacked(*one)) for one in paragraphs[:3])


def test_nobody_names_the_few_writers_who_could_not_be_compared(shared_data, synthetic_page, empty_gallery):
    for page in sorted((shared_data / "eval" / "two-scripts").glob("*_1.tif"))[:40]:
        empty_gallery.enroll(page, writer=page.stem)
    empty_gallery.enroll(synthetic_page(0, 1, capitals=True), writer="in capitals")
    [found] = empty_gallery.identify(shared_data / "eval" / "english" / "a01-000u.png")
    assert found.decision == "nobody"
    assert any("not excluded: in capitals" in note for note in found.notes)
