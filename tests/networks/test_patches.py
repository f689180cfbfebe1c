import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError
from samehand.methods import registry
from samehand.networks.options import NetworkOptions
from samehand.networks.patches import PatchedInk, patched_ink


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 40), st.integers(1, 31), st.floats(0, 1))
def test_a_patch_is_the_crop_around_its_centre_with_paper_past_the_edge(seed, height, width, side, inked):
    random = np.random.default_rng(seed)
    mask = (random.random((height, width)) < inked).astype(np.uint8)
    centres = random.integers(-3, (width + 3, height + 3), (5, 2))
    ink, patches = PatchedInk.of(255 * mask, centres), np.zeros((5, side, side), np.uint8)
    ink.cut(ink.centres, patches)
    for patch, (left, top) in zip(patches, centres + 40 - side // 2, strict=True):
        assert np.array_equal(patch, np.pad(mask, 40)[top : top + side, left : left + side])


@given(st.floats(0.7, 1.4), st.floats(0.7, 1.4), st.floats(-0.3, 0.3), st.integers(-15, 15))
def test_a_warp_moves_ink_about_the_patchs_centre(wider, taller, slant, down):
    mask, patch = np.zeros((100, 100), np.uint8), np.zeros((1, 80, 80), np.uint8)
    mask[48 + down : 53 + down, 58:63] = 255
    ink = PatchedInk.of(mask, np.array([[50, 50]]))
    ink.cut(ink.centres, patch, np.array([wider, taller, slant]))
    wanted = (40 + down * taller, 40 + (10 - slant * down) * wider)
    assert np.argwhere(patch[0]).mean(axis=0) == pytest.approx(wanted, abs=0.8)


def test_pooled_pages_come_apart_again_however_they_were_pooled(hatching):
    method, pages = registry.create("basic-allo-mean"), [hatching(writer, 0) for writer in range(3)]
    pooled = method.pool([method.pool(pages[:2]), pages[2]])
    digests = [PatchedInk.pages_in(page)[0].digest for page in pages]
    assert [page.digest for page in PatchedInk.pages_in(pooled)] == digests


def test_allo_patches_lie_on_strokes_in_reading_order_and_outnumber_char_patches(synthetic_page):
    writing = Writing.of(255 * (synthetic_page(1, lines=3) < 128).astype(np.uint8))
    allo, char = (patched_ink(writing, patch).centres for patch in ("allo", "char"))
    assert writing.mask[allo[:, 1], allo[:, 0]].all()
    assert (np.diff(allo[:, 0]) < 0).sum() == 2
    assert 40 < len(char) < len(allo) / 2


def test_a_page_too_wide_for_its_runs_is_refused():
    with pytest.raises(DocumentError, match="--region"):
        PatchedInk.of(np.zeros((1, 70_000), np.uint8), np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("name", "patch", "fed"),
    [
        ("basic-char", 116, 116),
        ("basic-allo", 58, 58),
        ("vgg16-char", 224, 224),
        ("googlenet-allo", 112, 224),
        ("xception-allo", 149, 299),
    ],
)
def test_patches_have_the_papers_sizes(name, patch, fed):
    options = NetworkOptions.parse(f"{name}-mean", {})
    assert (options.patch_side, options.input_side) == (patch, fed)
