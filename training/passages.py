"""Varied passages of each training page, and their views."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from variation import Passages, hurried, recaptured

from samehand.api.runner import Runner
from samehand.arrays import Array
from samehand.cleaning.clean import clean
from samehand.errors import DocumentError
from samehand.features.codebook import Codebook
from samehand.features.outlines import SPACING, Outlines, rescale
from samehand.features.posture import Posture, posture_of
from samehand.ink.extract import extract_ink
from samehand.methods.default.views import POINTS_A_WORD, Views
from samehand.pages.document import Document
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

PASSAGES_A_WRITER = {"latin": 22, "arabic": 12, "bengali": 14}
PASSAGE_LENGTHS = (3000, 8000)
"""Pixels of stroke: about 10 to 30 words."""
TURNS = {"half_turned": (-1, -1), "mirrored": (-1, 1), "upended": (1, -1)}


@dataclass(frozen=True)
class Passage:
    writer: str
    script: str
    haste: float
    posture: Posture


def passages_of(job: tuple[int, Document, int]) -> list[Passage]:
    seed, document, count = job
    random = np.random.default_rng(seed)
    try:
        writing = clean(extract_ink(next(read_pages(document))))
    except DocumentError:
        return []
    page, passages = Passages(rescale(writing.mask, SPACING / writing.spacing, writing.stroke_width)), []
    for number in range(count):
        cut = page.cut(random.uniform(*PASSAGE_LENGTHS), (0.618 * number + 0.1 * random.random()) % 1)
        haste = random.uniform(0.1, 1) if number % 2 else 0.0
        with suppress(DocumentError):
            posture = posture_of(hurried(cut, haste, random) if haste else recaptured(cut, random))
            if len(posture.outlines.points) > 4 * POINTS_A_WORD:
                passages.append(Passage(str(document.writer), str(document.script), haste, posture))
    return passages


def make_passages(manifest: Path, runner: Runner) -> list[Passage]:
    documents = find_documents(manifest)
    pages = Counter(document.writer for document in documents)
    jobs = [
        (seed, document, PASSAGES_A_WRITER[str(document.script)] // pages[document.writer])
        for seed, document in enumerate(documents)
    ]
    return [passage for passages in runner.map(passages_of, jobs, "Varying pages") for passage in passages]


def turned_over(passage: Passage, way: str) -> Passage:
    """Latin with its letters turned into other shapes, named for the trait that learns to read it."""
    across, down = TURNS[way]
    outlines = passage.posture.outlines.mapped(np.diag([across, down]))
    if across != down:  # A mirror image is traced the other way round.
        outlines = Outlines(outlines.points[::-1].copy(), outlines.lengths[::-1])
    return replace(passage, script=way, posture=replace(passage.posture, outlines=outlines))


def views_of(codebooks: list[Codebook], passage: Passage) -> tuple[list[Array], Array]:
    views = Views(passage.posture)
    return views.vectors(codebooks, np.ones((1, 1), np.float32)), views.bearing()
