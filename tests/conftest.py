from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from samehand.synthetic import pages
from samehand.synthetic.example import write_example

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Seeded, and with no deadline: a busy machine must not fail a test.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real handwriting, which is no part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real pages in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def synthetic_page():
    """`samehand.synthetic.pages.synthetic_page`, cached. Its arrays are shared, so they are read-only."""

    @cache
    def page(*arguments, **options):
        pixels = pages.synthetic_page(*arguments, **options)
        pixels.setflags(write=False)
        return pixels

    return page


@pytest.fixture(scope="session")
def synthetic_example(tmp_path_factory):
    """The example's `known`, `questioned` and `claims` paths. Tests must not change the files."""
    return write_example(tmp_path_factory.mktemp("synthetic-example"))
