"""Write a small gallery and model of today's formats, from synthetic pages. Run it once for each format."""

from pathlib import Path

import cv2

import samehand
from samehand.api import model
from samehand.gallery import database
from samehand.pages.document import NamedBytes
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import synthetic_page

HERE = Path(__file__).parent


def page(writer, seed):
    return cv2.imencode(".png", synthetic_page(writer, seed, lines=3, dpi=150))[1].tobytes()


def documents(writer, label):
    return find_documents(
        [NamedBytes(f"synthetic-{writer}-{seed}.png", page(writer, seed)) for seed in (1, 2)], writer=label
    )


if not (path := HERE / f"format-{database.FORMAT}.gallery").exists():
    with samehand.Gallery(path) as gallery:
        gallery.enroll([*documents(0, "synthetic-0"), documents(1, "synthetic-1")[0], documents(2, None)[0]])
        # No release has this revision, so every release must describe the pages again from their ink.
        gallery.store.database.rows("UPDATE revision SET name = 'of an earlier release'")
    (HERE / "synthetic-0-3.png").write_bytes(page(0, 3))

if not (path := HERE / f"format-{model.FORMAT}.model").exists():
    labelled = [document for writer in range(12) for document in documents(writer, f"synthetic-{writer}")]
    samehand.train(labelled, path, method="hinge", population="Twelve synthetic writers.")
