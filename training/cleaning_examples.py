"""Examples for `cleaning.py`: training pages in other slants and pens, and simulated print and strikes."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from samehand.arrays import Array, Mask
from samehand.cleaning import simulation
from samehand.cleaning.marks import DOODLE, STRUCK_OUT, WORD, mark_measures, mark_patches, wide_marks
from samehand.cleaning.orientation import (
    LINE_PATCH,
    PATCH_SIDE,
    full_contrast,
    letter_size,
    orientation_patches,
)
from samehand.cleaning.printed import Stretches
from samehand.cleaning.sorting import Sorting
from samehand.ink.runs import Runs

FONT_FOLDER = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
UPRIGHT_FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSerif", "DejaVuSerif-Bold"),
    *("STIXGeneral", "STIXGeneral", "STIXGeneralBol", "cmr10", "cmb10", "cmss10", "cmss10", "cmtt10"),
)
ITALIC_FONTS = ("DejaVuSans-Oblique", "DejaVuSerif-Italic", "STIXGeneralItalic", "cmti10")
ALPHABETS = {
    "latin": "eeeeeeeetttttaaaaaoooooiiiinnnnnsssshhhrrrrddlllccuuummwffgyppbvkjxqz",
    "greek": "".join(map(chr, range(0x3B1, 0x3CA))),
    "cyrillic": "".join(map(chr, range(0x430, 0x450))),
    "arabic": "".join(map(chr, [*range(0x627, 0x63B), *range(0x641, 0x64B), 0x627, 0x627, 0x644, 0x644])),
}


def upright_patches(pages: list[Runs]) -> Array:
    random = np.random.default_rng(1)
    masks = (
        *[_varied(pages, random, shear=0.3, tilt=3.0) for _ in range(8)],
        _printed(250, random, upright=True),
    )
    patches = []
    for page in (page for variation in masks for page in variation):
        side = PATCH_SIDE * letter_size(page.parts, page.pen) * random.lognormal(-0.2, 0.3)
        count = int(np.clip(len(page.parts.runs) / side * 1.2, 8, 130))
        runs = page.parts.runs
        patches.append(
            orientation_patches(page.mask, runs, np.cumsum(runs.length), side, random.random(count))
        )
    return np.concatenate(patches)


def line_patches(pages: list[Runs], kinds: list[int]) -> tuple[Array, Array]:
    """Upright stretches of line, and the kind of writing in each. Unjoined Latin (0) counts double."""
    random = np.random.default_rng(4)
    patches, labels = [], []
    for kind in sorted(set(kinds)):
        own = [runs for runs, other in zip(pages, kinds, strict=True) if other == kind]
        for page in _varied(
            own * round((1400 if kind == 0 else 700) / len(own)), random, shear=0.35, tilt=2.0
        ):
            side = PATCH_SIDE * letter_size(page.parts, page.pen) * random.lognormal(-0.2, 0.28)
            runs = page.parts.runs
            shares = random.random(int(np.clip(len(runs) / side, 8, 80)))
            patches.append(
                full_contrast(
                    orientation_patches(page.mask, runs, np.cumsum(runs.length), side, shares, LINE_PATCH)
                )
            )
            labels.append(np.full(len(shares), kind))
    return np.concatenate(patches), np.concatenate(labels)


def print_or_hand(pages: list[Runs]) -> tuple[Array, Array]:
    random = np.random.default_rng(2)
    patches, labels = [], []
    sources = (
        (0, _varied(pages, random, shear=0.1, tilt=0.5)),
        (0, _varied(pages, random, shear=0.2, tilt=1.0)),
        (1, _printed(1100, random, upright=False)),
    )
    for label, source in sources:
        for page in source:
            stretches = Stretches.of(page.parts)
            legible = stretches.legible()
            # The most regular handwriting is what must not be mistaken.
            order = np.argsort(
                random.normal(0, 2, len(legible)) - stretches.regularity[legible] * (label == 0)
            )
            if len(chosen := legible[order[:70]]):
                patches.append(stretches.patches(page.mask, chosen))
                labels.append(np.full(len(chosen), label))
    return np.concatenate(patches), np.concatenate(labels)


def marks(pages: list[Runs]) -> tuple[Array, Array, Array]:
    random = np.random.default_rng(3)
    patches, measures, labels = [], [], []
    for page in (page for _ in range(7) for page in _varied(pages, random, shear=0.15, tilt=1.5)):
        page, kinds = _with_marks(page, random)
        pen = page.pen
        spacing = page.spacing
        wide = wide_marks(page.parts, pen, spacing)
        # Wide words are the ones most like a strike, and the most costly to lose.
        wide = wide[
            random.random(len(wide)) < np.where(kinds[wide] == WORD, page.parts.width[wide] / spacing / 6, 1)
        ]
        if len(wide):
            patches.append(mark_patches(page.parts, wide))
            measures.append(mark_measures(page.parts, pen, spacing)[wide].astype(np.float32))
            labels.append(kinds[wide])
    return np.concatenate(patches), np.concatenate(measures), np.concatenate(labels)


def _with_marks(page: Sorting, random: np.random.Generator) -> tuple[Sorting, Array]:
    """The page with some words struck out and perhaps a doodle below it, and the kind of each component."""
    pen = page.pen
    spacing = page.spacing
    size = round(spacing * random.uniform(4, 12))
    mask = np.pad(page.mask, ((0, size), (0, max(0, size - page.mask.shape[1]))))
    truth = np.zeros_like(mask)
    boxes = simulation.word_boxes(page.mask, spacing)
    for index in random.permutation(len(boxes))[: round(len(boxes) * random.uniform(0.05, 0.3))]:
        kind = random.choice([*simulation.STRIKES, "single", "single", "slanted"])
        paths = simulation.strike(mask, boxes[index], kind, pen, random)
        cv2.polylines(truth, [path.astype(np.int32) for path in paths], False, (STRUCK_OUT,), 3)
    if random.random() < 0.7:
        mask[-size:, :size] = simulation.doodle(size, pen, random)
        truth[-size:] = DOODLE
    marked = Sorting(mask)
    kinds = np.zeros(len(marked.parts), np.int64)
    np.maximum.at(kinds, marked.parts.label, truth[marked.parts.runs.row, marked.parts.runs.middle])
    return marked, kinds


def _varied(
    pages: list[Runs], random: np.random.Generator, *, shear: float, tilt: float
) -> Iterator[Sorting]:
    """A band of each page, in another slant, size and pen."""
    for runs in pages:
        top = random.integers(runs.row[0], max(runs.row[0], runs.row[-1] - 900) + 1)
        band = runs[slice(*np.searchsorted(runs.row, (top, top + 900)))]
        if len(band) < 1000:
            continue
        left = band.start.min()
        shape = (band.row[-1] - top + 1, band.stop.max() - left)
        mask = Runs(shape, band.row - top, band.start - left, band.stop - left).mask()
        change = np.array([[random.lognormal(0, 0.13), random.normal(0, shear)], [0, 1]])
        change = (
            cv2.getRotationMatrix2D((0, 0), random.normal(0, tilt), random.uniform(0.55, 1.1))[:, :2] @ change
        )
        page = Sorting(
            _captured(mask, change, random, blur=random.uniform(0.4, 1.6), level=random.uniform(0.25, 0.9))
        )
        if len(page.parts.runs) > 500:
            yield page


def _captured(
    picture: Array, change: Array, random: np.random.Generator, *, blur: float, level: float
) -> Mask:
    """Transformed, blurred and thresholded at a share of a typical stroke's darkness."""
    height, width = picture.shape
    corners = change @ np.array([(0, width, 0, width), (0, 0, height, height)])
    size = (np.ptp(corners, axis=1) + 8).astype(int).tolist()
    grey = cv2.warpAffine(
        cv2.GaussianBlur(picture, (0, 0), blur), np.column_stack([change, 4 - corners.min(axis=1)]), size
    )
    sample = grey[::5]
    limit = level * np.percentile(sample[sample > 10], 55)
    if random.random() < 0.4:
        grain = random.integers(0, random.integers(10, 50), (64, 64), np.uint8)
        grey = cv2.subtract(
            grey, np.tile(grain, (len(grey) // 64 + 1, grey.shape[1] // 64 + 1))[: len(grey), : grey.shape[1]]
        )
        limit -= grain.mean()
    return cv2.threshold(grey, max(limit, 8), 255, cv2.THRESH_BINARY)[1]


def _printed(count: int, random: np.random.Generator, *, upright: bool) -> Iterator[Sorting]:
    """Paragraphs of random words in the typefaces that come with Matplotlib and Pillow."""
    for _ in range(count):
        script = "latin" if upright else random.choice(list(ALPHABETS), p=[0.85, 0.05, 0.05, 0.05])
        name = random.choice(ITALIC_FONTS if random.random() < 0.12 else UPRIGHT_FONTS)
        if script != "latin":
            name = random.choice(UPRIGHT_FONTS[: 3 if script == "arabic" else 7])
        font: ImageFont.FreeTypeFont | ImageFont.ImageFont = ImageFont.truetype(
            FONT_FOLDER / f"{name}.ttf", 44
        )
        if script == "latin" and random.random() < 0.12:
            font = ImageFont.load_default(44)
        pitch = random.uniform(48, 80)
        picture = Image.new("L", (1300, round(6.3 * pitch)))
        capitals = random.random() < 0.1
        for line in range(6):
            text = " ".join(_word(ALPHABETS[script], random) for _ in range(11))
            ImageDraw.Draw(picture).text((4, line * pitch), text.upper() if capitals else text, 255, font)
        change = np.diag([random.lognormal(-0.03, 0.1), 1])
        change = (
            cv2.getRotationMatrix2D((0, 0), random.normal(0, 1), random.uniform(0.36, 1.1))[:, :2] @ change
        )
        blur, level = random.uniform(0.6, 2.4), random.uniform(0.45, 1.2)
        page = Sorting(_captured(np.asarray(picture), change, random, blur=blur, level=level))
        if len(page.parts) > 10:
            yield page


def _word(alphabet: str, random: np.random.Generator) -> str:
    chance = random.random()
    if chance < 0.04:
        return str(random.integers(10_000))
    word = "".join(random.choice(list(alphabet), random.integers(2, 10)))
    return (word.capitalize() if chance < 0.25 else word) + random.choice(
        ["", ",", ".", ":"], p=[0.85, 0.07, 0.06, 0.02]
    )
