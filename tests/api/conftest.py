import shutil

import pytest

from samehand import Gallery, Runner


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
