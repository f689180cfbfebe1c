"""Passages of each training page, each as it was written and under every change."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from alphabets import EDITS, TURNS, relettered
from trajectories import hurried, joined, strokes_of, unjoined
from variation import Passages, random_affine, recaptured, some_letters

from samehand.api.runner import Runner
from samehand.arrays import Mask
from samehand.cleaning.clean import clean
from samehand.cleaning.writing import Writing
from samehand.errors import DocumentError
from samehand.features.outlines import SPACING, STEP, Outlines, rescale
from samehand.features.posture import Posture, posture_of
from samehand.ink.extract import extract_ink
from samehand.methods.default.views import POINTS_A_WORD
from samehand.pages.document import Document
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents

CUTS_A_WRITER = {"latin": 5, "arabic": 3, "bengali": 3}
CUT_LENGTHS = (3000, 9000)
"""Pixels of stroke: about 10 to 30 words."""


@dataclass(frozen=True)
class Passage:
    writer: str
    script: str
    change: str
    """Empty for a passage as it was written. Its changed forms follow it."""
    posture: Posture
    traits: Mapping[str, float] = field(default_factory=dict)
    """How strongly it was hurried or edited, by the name of the trait that learns to read that."""

    @property
    def words(self) -> float:
        return len(self.posture.outlines.points) / POINTS_A_WORD


def _posture(mask: Mask) -> Posture:
    return posture_of(Writing.of(mask))


def _misjudged(posture: Posture, random: np.random.Generator) -> Posture:
    """Other letters give another estimate of the same hand's slant, proportion and size."""
    error = random_affine(random) * np.exp(random.normal(0, 0.06))
    to_mask = np.c_[posture.to_mask[:, :2] @ np.linalg.inv(error), posture.to_mask[:, 2]]
    return replace(posture, outlines=posture.outlines.mapped(error).resampled(STEP), to_mask=to_mask)


def _turned_over(posture: Posture, way: str) -> Posture:
    """With its letters turned into other shapes, and its slant kept."""
    across, down = TURNS[way]
    outlines = posture.outlines.mapped(np.diag([across, down]))
    if across != down:  # A mirror image is traced the other way round.
        outlines = Outlines(outlines.points[::-1].copy(), outlines.lengths[::-1])
    return replace(posture, outlines=outlines)


def forms_of(cut: Mask, writer: str, script: str, random: np.random.Generator) -> Iterator[Passage]:
    written, strokes = _posture(cut), strokes_of(cut)
    if len(written.outlines.points) < 4 * POINTS_A_WORD:
        return
    yield Passage(writer, script, "", written)
    yield Passage(writer, script, "capture", _posture(recaptured(cut, random)))
    for haste in random.uniform((0.05, 0.5), (0.5, 1)):
        yield Passage(writer, script, "haste", _posture(hurried(strokes, haste, random)), {"haste": haste})
    if script != "latin":
        return
    way, apart = str(random.choice(list(TURNS))), unjoined(strokes, random)
    yield Passage(writer, script, "lifts", _posture(apart))
    yield Passage(writer, way, "turn", _turned_over(written, way))
    for _ in range(2):
        edits = {edit: random.random() * (random.random() < 0.5) for edit in EDITS}
        yield Passage(writer, script, "alphabet", _posture(relettered(strokes, edits, random)), edits)
    match random.integers(3):
        case 0:
            yield Passage(writer, script, "posture", _misjudged(written, random))
        case 1:
            yield Passage(writer, script, "joins", _posture(joined(strokes, random)))
        case _:
            yield Passage(writer, script, "letters", _posture(some_letters(apart, random)))


def passages_of(job: tuple[int, Document, int]) -> list[Passage]:
    seed, document, count = job
    random = np.random.default_rng(seed)
    try:
        writing = clean(extract_ink(next(read_pages(document))))
    except DocumentError:
        return []
    page, passages = Passages(rescale(writing.mask, SPACING / writing.spacing, writing.stroke_width)), []
    for number in range(count):
        cut = page.cut(random.uniform(*CUT_LENGTHS), (0.618 * number + 0.1 * random.random()) % 1)
        with suppress(DocumentError):
            passages.extend(forms_of(cut, str(document.writer), str(document.script), random))
    return passages


def make_passages(manifest: Path, runner: Runner) -> list[Passage]:
    documents = find_documents(manifest)
    pages = Counter(document.writer for document in documents)
    jobs = [
        (seed, document, max(CUTS_A_WRITER[str(document.script)] // pages[document.writer], 1))
        for seed, document in enumerate(documents)
    ]
    return [passage for passages in runner.map(passages_of, jobs, "Varying pages") for passage in passages]
