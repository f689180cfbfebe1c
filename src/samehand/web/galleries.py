"""Routes that look after galleries."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile

from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.pages.writers import similar_writers
from samehand.report.exhibits import Exhibits
from samehand.report.pictures import picture_of, strip_of
from samehand.web.bench import Bench
from samehand.web.shelf import example
from samehand.web.streaming import JsonLines, streamed
from samehand.web.uploads import Strict, with_writers

router = APIRouter(tags=["Galleries"])

Writers = Annotated[str, Form(description="A JSON list with each file's writer, or null for none.")]


class NewGallery(Strict):
    name: str


class Renaming(Strict):
    old: str
    new: str
    merge: bool = False


class Removal(Strict):
    writers: tuple[str, ...] = ()
    documents: tuple[int, ...] = ()


class Labelling(Strict):
    documents: list[int]
    writer: str


@router.get("/galleries")
def list_galleries(bench: Bench) -> dict[str, Any]:
    """Their names, which of them is the `example`, and the most that one request may upload."""
    return {
        "galleries": bench.shelf.names,
        "example": bench.shelf.example_name,
        "upload_megabytes": bench.upload_megabytes,
    }


@router.post("/galleries", status_code=201)
def make_gallery(bench: Bench, new: NewGallery) -> dict[str, str]:
    """Make an empty gallery in the workbench's folder."""
    return {"name": bench.shelf.make(new.name)}


@router.get("/galleries/{gallery}")
def show_gallery(bench: Bench, gallery: str) -> dict[str, Any]:
    """Its `documents`, each with its `id` and `writer`, and `notes` on names that look alike."""
    with bench.shelf.open(gallery) as opened:
        return {"documents": opened.documents().to_dicts(), "notes": similar_writers(opened.store.writers())}


@router.post("/galleries/{gallery}/enroll", response_class=JsonLines)
def enroll(bench: Bench, gallery: str, files: list[UploadFile], writers: Writers = "[]") -> JsonLines:
    """Add writing. Gives a line for each file, as `samehand enroll --json` does."""
    if gallery == bench.shelf.example_name:
        raise SamehandError(
            "The example is deleted when the workbench stops. Make a gallery for your own pages."
        )
    documents = with_writers(files, writers)

    def work(runner: Runner) -> Iterator[dict[str, Any]]:
        with bench.shelf.open(gallery, runner) as opened:
            yield from (result.to_dict() for result in opened.enroll_each(documents))

    return streamed(bench.runner, documents, work)


@router.post("/galleries/{gallery}/rename")
def rename(bench: Bench, gallery: str, renaming: Renaming) -> dict[str, Any]:
    """Give a writer another name. Joining two writers takes `merge`."""
    with bench.shelf.open(gallery) as opened:
        return opened.rename(renaming.old, renaming.new, merge=renaming.merge).to_dict()


@router.post("/galleries/{gallery}/label")
def label(bench: Bench, gallery: str, labelling: Labelling) -> dict[str, Any]:
    """Name the writer of documents that are in the gallery."""
    with bench.shelf.open(gallery) as opened:
        return opened.label(labelling.documents, labelling.writer).to_dict()


@router.post("/galleries/{gallery}/remove")
def remove(bench: Bench, gallery: str, removal: Removal) -> dict[str, Any]:
    """Erase writers, or single documents by id, from the gallery's file."""
    with bench.shelf.open(gallery) as opened:
        return {"removed": opened.remove(*removal.writers, documents=removal.documents).to_dicts()}


@router.get("/galleries/{gallery}/documents/{document}")
def show_document(bench: Bench, gallery: str, document: int, strip: bool = False) -> dict[str, str | None]:
    """A `picture` of the document's first page, or of a `strip` of it."""
    with bench.shelf.open(gallery) as opened:
        if not (found := opened.store.documents([document])):
            raise SamehandError("That document is no longer in the gallery, or has no writing to show.")
        exhibit = Exhibits(stores=[opened.store]).of(found[document].pages[0])
    return {"picture": strip_of(exhibit) if strip else picture_of(exhibit).address}


@router.get("/example")
def example_pages() -> dict[str, str]:
    """Synthetic pages to try, as base64 PNG under their names."""
    return {name: b64encode(content).decode() for name, content in example().items() if name.endswith(".png")}


@router.post("/example")
def example_gallery(bench: Bench) -> dict[str, str]:
    """Make a gallery of five synthetic writers. It is deleted when the workbench stops."""
    return {"name": bench.shelf.make_example()}
