"""Files of every format must keep opening whole. `formats/make.py` wrote them."""

import shutil
from pathlib import Path

import pytest

import samehand
from samehand.api import model
from samehand.gallery import database

FORMATS = Path(__file__).with_name("formats")
NOTE = FORMATS / "synthetic-0-3.png"


@pytest.mark.parametrize("number", range(1, database.FORMAT + 1))
def test_a_gallery_is_described_again_from_its_ink(number, runner, tmp_path):
    path = shutil.copy(FORMATS / f"format-{number}.gallery", tmp_path)
    with samehand.Gallery(path, create=False, runner=runner) as gallery:
        held = {entry.writer: entry.pages for entry in gallery.writers()}
        [result] = gallery.identify(NOTE)
        described = gallery.store.database.value("SELECT count(bits) FROM sketches")
        assert gallery.enroll(NOTE, writer="synthetic-0")[0].status == "enrolled"
    assert (held, described) == ({"synthetic-0": 2, "synthetic-1": 1, None: 1}, 4)
    assert (len(result.candidates), result.candidates[0].writer) == (3, "synthetic-0")


@pytest.mark.parametrize("number", range(1, model.FORMAT + 1))
def test_a_model_keeps_its_fit_and_its_calibration(number, runner, tmp_path):
    loaded = samehand.Model.load(FORMATS / f"format-{number}.model")
    assert (loaded.method.name, len(loaded.method.writers)) == ("hinge", 12)
    with samehand.Gallery(shutil.copy(FORMATS / "format-1.gallery", tmp_path), runner=runner) as gallery:
        [result] = gallery.identify(NOTE, model=loaded)
    first, second = result.candidates  # Its classifier knows the gallery's two writers.
    assert (first.writer, result.population) == ("synthetic-0", "Twelve synthetic writers.")
    assert first.log10_lr > second.log10_lr
