"""Routes that weigh many documents: identify, check a class, and group."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Response, UploadFile

from samehand.api.cluster import cluster
from samehand.api.results import Failure
from samehand.api.runner import Runner
from samehand.api.saving import csv_bytes
from samehand.errors import SamehandError
from samehand.report.batches import member_strips
from samehand.report.exhibits import Exhibits
from samehand.web.bench import Bench
from samehand.web.galleries import Writers
from samehand.web.streaming import JsonLines, streamed
from samehand.web.uploads import Strict, as_documents, with_writers
from samehand.web.views import presented

router = APIRouter(tags=["Many documents"])


class Table(Strict):
    rows: list[dict[str, str | int | float | None]]


@router.post("/galleries/{gallery}/identify", response_class=JsonLines)
def identify(
    bench: Bench, gallery: str, files: list[UploadFile], top: Annotated[int, Form(ge=0)] = 5
) -> JsonLines:
    """A line for each file, as `samehand identify --json` gives, with a `verdict` in plain words."""
    documents = as_documents(files)

    def work(runner: Runner) -> Iterator[dict[str, Any]]:
        with bench.shelf.open(gallery, runner) as opened:
            yield from map(presented, opened.identify_each(documents, top=top))

    return streamed(bench.runner, documents, work)


@router.post("/galleries/{gallery}/verify", response_class=JsonLines)
def verify(
    bench: Bench,
    gallery: str,
    files: list[UploadFile],
    writers: Writers = "[]",
    split_every: Annotated[
        int | None, Form(ge=1, description="Cut the files into scripts of N pages.")
    ] = None,
    roster: Annotated[str, Form(description="With `split_every`: the students, one a line, in order.")] = "",
) -> JsonLines:
    """A line for each script, as `samehand verify --json` gives, with a `verdict` and its table's `row`."""
    documents = with_writers(files, writers)
    students = roster.splitlines() if roster.strip() else None  # A list, as text would be taken for a path.

    def work(runner: Runner) -> Iterator[dict[str, Any]]:
        with bench.shelf.open(gallery, runner) as opened:
            yield from map(presented, opened.verify(documents, split_every=split_every, roster=students))

    return streamed(bench.runner, documents, work)


@router.post("/groups", response_class=JsonLines)
def groups(
    bench: Bench,
    files: Annotated[list[UploadFile] | None, File()] = None,
    gallery: Annotated[str | None, Form(description="Group this gallery's documents instead.")] = None,
) -> JsonLines:
    """A line for each document, as `samehand cluster --json` gives.

    An upload's line has a `strip` of its writing, and a gallery's document has its `id`.
    """
    if bool(files) == bool(gallery):
        raise SamehandError("Give files to group, or a gallery.")
    documents = as_documents(files or ())

    def work(runner: Runner) -> Iterator[dict[str, Any]]:
        with bench.shelf.open(gallery, runner) if gallery else nullcontext() as opened:
            grouping = cluster(opened.path if opened else documents, runner=runner)
            extras: list[dict[str, Any]]
            if opened:
                pages = (opened.store.find_page(member.document.pages[0].digest) for member in grouping.done)
                extras = [{"id": page and page.document} for page in pages]
            else:
                extras = [{"strip": strip} for strip in member_strips(grouping, Exhibits(documents), runner)]
        for member, extra in zip(grouping.done, extras, strict=True):
            yield member.to_dict() | extra | {"row": member.row()}
        yield from map(Failure.to_dict, grouping.failures)

    return streamed(bench.runner, documents, work)


@router.post("/table", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def table(table: Table) -> Response:
    """Rows as CSV, in which no text can run as a spreadsheet's formula."""
    return Response(csv_bytes(table.rows), media_type="text/csv")
