from functools import cache

import cv2
import numpy as np
import pytest

from samehand.methods.base import Sample
from samehand.networks.patches import PatchedInk


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Threads that wait for each other make a busy machine very slow."""
    torch = pytest.importorskip("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def hatching():
    """The description of a page of strokes, whose slant is its writer's: easy to learn in a few steps."""

    @cache
    def page(writer, seed):
        random, mask = np.random.default_rng([writer, seed]), np.zeros((300, 600), np.uint8)
        centres = random.integers(20, (580, 280), (64, 2))
        reach = np.rint(18 * np.array([np.cos(writer), np.sin(writer)])).astype(int)
        for centre in centres:
            cv2.line(mask, (centre - reach).tolist(), (centre + reach).tolist(), 255, 3)
        return PatchedInk.of(mask, centres).arrays()

    return page


@pytest.fixture(scope="session")
def samples(hatching):
    return [Sample(hatching(writer, 0), name, name) for writer, name in enumerate("abc")]


@pytest.fixture(scope="session")
def questioned(hatching):
    return [hatching(writer, 1) for writer in range(3)]
