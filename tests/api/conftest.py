import shutil

import numpy as np
import pytest

from samehand import Gallery, Runner
from samehand.api.describing import Recipe, describe_document
from samehand.api.model import default_model
from samehand.pages.sources import find_documents


class SyntheticCalibration:
    """Synthetic writers share one set of letters, so they are no sample of the shipped population."""

    population = "Synthetic writers."

    def __init__(self, same, different):
        self.same, self.different = same, different

    def log10_lr(self, scores, questioned_traits, known_traits):
        return np.clip(8 * (scores - self.different) / (self.same - self.different) - 3.5, -4, 4)

    def cautions(self, questioned_traits, known_traits):
        return []


@pytest.fixture(scope="session")
def calibration_for_synthetic_writers(synthetic_page):
    documents = find_documents([synthetic_page(1, 3), synthetic_page(1, 1), synthetic_page(2, 1)])
    asked, *known = (describe_document(Recipe(), document).pages[0].description for document in documents)
    return SyntheticCalibration(*default_model().method.compare_all([asked], known)[0])


@pytest.fixture
def synthetic_calibration(calibration_for_synthetic_writers, monkeypatch):
    """For tests of what the verbs do with likelihood ratios, whatever the shipped calibration says."""
    monkeypatch.setitem(vars(default_model()), "calibration", calibration_for_synthetic_writers)


@pytest.fixture(scope="session")
def runner():
    """Its workers stay warm from test to test."""
    runner = Runner(2)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def example_gallery(synthetic_example, runner, tmp_path_factory):
    path = tmp_path_factory.mktemp("gallery") / "example.gallery"
    with Gallery(path, runner=runner) as gallery:
        gallery.enroll(synthetic_example.known)
    return path


@pytest.fixture
def gallery(example_gallery, runner, tmp_path):
    """Two pages each of synthetic-a to synthetic-e, who are the synthetic writers 0 to 4."""
    with Gallery(shutil.copy(example_gallery, tmp_path), runner=runner) as gallery:
        yield gallery


@pytest.fixture
def empty_gallery(runner, tmp_path):
    with Gallery(tmp_path / "empty.gallery", runner=runner) as gallery:
        yield gallery


@pytest.fixture(scope="session")
def as_pdf():
    from PIL import Image

    def save(path, pages):
        first, *others = map(Image.fromarray, pages)
        first.save(path, save_all=True, append_images=others, resolution=200, quality=90)
        return path

    return save
