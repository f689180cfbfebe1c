import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

import samehand
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents


def pencil_on_grey_paper():
    page = Image.new("L", (400, 300), 225)
    ImageDraw.Draw(page).line([(20, 250), (120, 40), (220, 250), (380, 60)], fill=110, width=7)
    return page


def read_back(image, file_format, **options):
    image.save(content := io.BytesIO(), file_format, **options)
    [page] = read_pages(find_documents(content.getvalue())[0])
    return page.pixels if page.pixels.ndim == 2 else page.pixels[:, :, 0]


@pytest.mark.parametrize("file_format", ["TIFF", "PNG", "PDF"])
def test_a_dithered_scan_has_whole_strokes_and_no_dots(file_format):
    page = pencil_on_grey_paper()
    ink = np.asarray(page) < 170
    misread = (read_back(page.convert("1"), file_format) < 170) != ink
    assert misread.sum() < 0.2 * ink.sum()


def test_a_dithered_pdf_whose_size_in_points_is_inexact():
    page = pencil_on_grey_paper().resize((2464, 3408), Image.Resampling.NEAREST)
    ink = np.asarray(page) < 170
    misread = (read_back(page.convert("1"), "PDF", resolution=300) < 170) != ink
    assert misread.sum() < 0.2 * ink.sum()


def test_a_thresholded_scan_is_left_as_it_is():
    page = pencil_on_grey_paper().point(lambda grey: 255 * (grey > 170))
    assert np.array_equal(read_back(page.convert("1"), "TIFF"), np.asarray(page))


def test_a_dithered_real_page_keeps_its_writer(shared_data):
    french = shared_data / "eval" / "french"
    with Image.open(french / "wikitexte_0003_1.webp") as page:
        assert samehand.compare(page.convert("1"), french / "wikitexte_0003_2.webp").conclusion == "same"
