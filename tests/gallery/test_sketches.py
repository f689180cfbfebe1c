import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.gallery.sketches import SKETCH_BITS, SketchIndex, sketch_of


@given(st.integers(0, 1000), st.floats(-1, 1), st.sampled_from([256, 1000, 2048]))
def test_sketches_estimate_the_cosine(seed, cosine, length):
    one, other = np.linalg.qr(np.random.default_rng(seed).normal(size=(length, 2)))[0].T
    index = SketchIndex()
    index.extend([(7, sketch_of(one))])
    [(key, estimate)] = index.nearest(sketch_of(cosine * one + np.sqrt(1 - cosine**2) * other), 3)
    assert (key, estimate) == (7, pytest.approx(cosine, abs=0.1))


def test_every_entry_is_found_however_it_was_added():
    random = np.random.default_rng(0)
    sketches = [random.bytes(SKETCH_BITS // 8) for _ in range(2500)]
    index = SketchIndex()
    for start, stop in ((0, 1), (1, 1024), (1024, 2500)):
        index.extend((10 * place, sketches[place]) for place in range(start, stop))
    for place in (0, 1023, 1024, 2499):
        assert index.nearest(sketches[place], 2)[0] == (10 * place, 1.0)
    assert len(index.nearest(bytes(SKETCH_BITS // 8), 5000)) == 2500


def test_sketches_stay_as_galleries_stored_them():
    sketch = sketch_of(np.sin(np.arange(2048.0) ** 1.5))
    assert hashlib.sha256(sketch).hexdigest()[:12] == "66cc1b6f701f"
