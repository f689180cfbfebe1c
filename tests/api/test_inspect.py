import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
from PIL import Image

import samehand
from samehand.api.inspect_overlays import VIEWS, overlay
from samehand.cleaning.writing import Writing
from samehand.cli import main


@pytest.fixture(scope="module")
def page(synthetic_page):
    """Four lines, with margins of 300, 120, 200 and 90."""
    pixels = synthetic_page(1, 0, lines=4)
    left, top, width, height = cv2.boundingRect(np.uint8(pixels < 128))
    return np.pad(
        pixels[top : top + height, left : left + width],
        ((120, 90), (300, 200)),
        constant_values=int(np.median(pixels)),
    )


def inspected(source, **options):
    [result] = samehand.inspect(source, **{"draw": False} | options)
    return result


def test_a_page_s_measurements_and_lines(page):
    result = inspected(page)
    assert result.measurements["left_margin"].value == pytest.approx(300, abs=2)
    assert result.counts["lines"] == len(result.lines) == 4
    assert result.counts["words"] == sum(len(line.words) for line in result.lines)
    assert (
        json.loads(json.dumps(result.to_dict(), allow_nan=False))["measurements"]["slant"]["unit"]
        == "degrees"
    )


def test_a_shear_of_20_degrees_adds_that_to_the_slant(page):
    def slant(shear):
        matrix = np.array([[1, -shear, shear * len(page) / 2], [0, 1, 0]])
        sheared = cv2.warpAffine(page, matrix, page.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        return inspected(sheared).measurements["slant"].value

    own = np.tan(np.radians(slant(0)))
    assert slant(np.tan(np.radians(20)) - own) == pytest.approx(20, abs=2)


def test_places_are_in_the_given_page_s_pixels_after_a_turn_and_a_region(page):
    padded = np.pad(page, 150, mode="edge")
    turn = cv2.getRotationMatrix2D(np.array(padded.shape[::-1]) / 2, 8, 1)
    turned = cv2.warpAffine(padded, turn, padded.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    result = inspected(turned, region=(100, 40, *turned.shape[::-1]))
    inside = cv2.fillPoly(np.zeros_like(turned), [np.array(line.outline) for line in result.lines], 1)
    assert inside[turned < 128].mean() > 0.97
    assert result.measurements["skew"].value == pytest.approx(
        inspected(page).measurements["skew"].value + 8, abs=0.4
    )


def test_rules_are_counted_and_drawn_as_removed(page):
    ruled = page.copy()
    ruled[40::70] = ruled[41::70] = 60
    result = inspected(ruled, draw=True)
    assert result.removed["rules"] > 0.1
    assert list(result.overlays) == list(VIEWS)
    picture = cv2.imdecode(np.frombuffer(result.overlays["cleaning"], np.uint8), cv2.IMREAD_COLOR_RGB)
    assert (picture == (86, 180, 233)).all(axis=2).mean(axis=1).max() > 0.3
    assert result._repr_html_().count("<img") == 4


@pytest.mark.parametrize("view", VIEWS)
def test_a_reduced_overlay_keeps_the_ink_in_its_place(page, view):
    picture = overlay(Writing.of(np.uint8(255) * (page < 128)), view, longest=page.shape[1] // 2)
    left, top, _, _ = cv2.boundingRect(np.uint8(picture[: len(page) // 2 - 1].min(axis=2) < 230))
    assert (left, top) == pytest.approx((150, 60), abs=6)


def test_a_blank_page_in_a_document_is_listed_and_a_blank_document_is_an_error(page, tmp_path):
    blank = Image.new("L", (600, 800), 255)
    blank.save(tmp_path / "two.tif", save_all=True, append_images=[Image.fromarray(page)])
    first, second = samehand.inspect(tmp_path / "two.tif", draw=False)
    assert (first.page, second.page, second.skipped) == (1, 2, None)
    assert "blank" in first.skipped
    with pytest.raises(samehand.SamehandError, match="blank"):
        samehand.inspect(blank)


def test_the_command_draws_pages_of_one_name_apart_and_goes_on_past_a_bad_file(page, tmp_path, capsys):
    for name in "ab":
        (tmp_path / "in" / name).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "in" / name / "note.png"), page)
    (tmp_path / "in/bad.png").write_bytes(b"not a picture")
    with pytest.raises(SystemExit) as stop:
        main(["inspect", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--json", "--workers", "1"])
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert stop.value.code == 1
    assert sorted("error" in line for line in lines) == [False, False, True]
    drawn = {path for line in lines for path in line.get("overlay_files", {}).values()}
    assert drawn == {str(path) for path in (tmp_path / "out").iterdir()}
    assert len(drawn) == 8


def test_the_table_and_the_csv_name_their_units(page, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "note.png"), page)
    with suppress(SystemExit):
        main(["inspect", str(tmp_path / "note.png"), "--dpi", "254", "--csv", str(tmp_path / "table.csv")])
    [margin] = [line.split() for line in capsys.readouterr().out.splitlines() if "left margin" in line]
    assert (float(margin[2]), margin[3]) == (pytest.approx(30, abs=0.2), "mm")
    assert "left_margin (mm)" in (tmp_path / "table.csv").read_text()


@pytest.mark.parametrize("dpi", [0, -300, float("nan")])
def test_an_impossible_dpi_is_refused(page, dpi):
    with pytest.raises(samehand.SamehandError, match="dpi"):
        samehand.inspect(page, dpi=dpi)
