"""Routes for one case: see what was read, compare, and report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, UploadFile
from fastapi.responses import HTMLResponse

from samehand.api.against import compare_with_writer
from samehand.api.compare import Comparison, compare_described
from samehand.api.describing import CRASHED, each_document
from samehand.api.editing import EditedDocument, describe_edited
from samehand.api.model import default_model
from samehand.api.results import Failure, nothing_usable
from samehand.errors import SamehandError
from samehand.pages.manifests import joined
from samehand.report.case import Case
from samehand.report.exhibits import Exhibits
from samehand.report.reports import report_html
from samehand.web.bench import Bench, Workbench
from samehand.web.remedies import with_remedies
from samehand.web.uploads import FileChoice, PageEdits, as_documents, one_each, parsed, with_pages
from samehand.web.views import page_view, presented

router = APIRouter(tags=["A case"])

_EDITS = (
    'JSON, such as {"region": [left, top, right, bottom], "turns": 1, "left_out": [[x, y]], "put_back": []}, '
    "in pixels of the whole page. `turns` are quarter turns anticlockwise. Each key is optional."
)


@router.post("/page")
def read_page(
    bench: Bench,
    file: UploadFile,
    page: Annotated[int, Form(ge=1)] = 1,
    edits: Annotated[str, Form(description=_EDITS)] = "{}",
    marks: Annotated[bool, Form(description="Draw the whole page as given, and list its words.")] = False,
) -> dict[str, Any]:
    """A picture of what was read on one page, with the file's number of `pages`, and any `problem`."""
    work = partial(page_view, page, parsed(PageEdits, edits, "edits").edits(), marks)
    (view,) = each_document(work, as_documents([file]), bench.runner)
    if isinstance(view, Failure):
        raise SamehandError(view.error)
    return view


@dataclass
class CaseForm:
    questioned: Annotated[list[UploadFile], File(description="The pages of one document.")]
    known: Annotated[list[UploadFile] | None, File(description="Writing of one person.")] = None
    gallery: Annotated[str | None, Form(description="With `writer`, in place of `known`.")] = None
    writer: Annotated[str | None, Form()] = None
    choices: Annotated[
        str,
        Form(
            description="A JSON list with an entry for each file, questioned first: "
            '{"pages": [1, 2], "edits": {"1": EDITS}, "label": "Q1"}. EDITS is as in /api/page.'
        ),
    ] = "[]"


@contextmanager
def _compared(bench: Workbench, form: CaseForm) -> Iterator[tuple[Comparison, Exhibits, Case]]:
    if bool(form.known) == bool(form.gallery and form.writer):
        raise SamehandError("Give known writing: either files, or a gallery and one of its writers.")
    uploads = as_documents([*form.questioned, *(form.known or ())])
    choices = one_each(parsed(list[FileChoice], form.choices, "choices"), uploads, "choices", FileChoice())
    chosen = list(zip(uploads, choices, strict=True))
    documents = [with_pages(upload, choice.pages) for upload, choice in chosen]
    edits = {(one.path, page): made.edits() for one, choice in chosen for page, made in choice.edits.items()}
    case = Case(exhibits=tuple((choice.label, upload.path) for upload, choice in chosen if choice.label))
    count = len(form.questioned)
    asked, *known = bench.runner.map(
        describe_edited,
        [EditedDocument(document, edits) for document in (joined(documents[:count]), *documents[count:])],
        on_crash=lambda edited: Failure(edited.document.path, CRASHED),
    )
    if isinstance(asked, Failure):
        raise nothing_usable([asked])
    if form.gallery and form.writer:
        with bench.shelf.open(form.gallery) as gallery:
            comparison = compare_with_writer(gallery, default_model(), asked, form.writer)
            yield comparison, Exhibits(documents, [gallery.store], edits), case
        return
    failures = [outcome for outcome in known if isinstance(outcome, Failure)]
    if not (usable := [outcome for outcome in known if not isinstance(outcome, Failure)]):
        raise nothing_usable(failures)
    yield compare_described(default_model(), asked, usable, failures), Exhibits(documents, edits=edits), case


@router.post("/compare")
def compare(bench: Bench, form: Annotated[CaseForm, Depends()]) -> dict[str, Any]:
    """The keys of `samehand compare --json`, with a `verdict` in plain words."""
    with _compared(bench, form) as (comparison, _, _):
        return with_remedies(presented(comparison))


@router.post("/report", response_class=HTMLResponse)
def report(
    bench: Bench,
    form: Annotated[CaseForm, Depends()],
    case: Annotated[str | None, Form()] = None,
    examiner: Annotated[str | None, Form()] = None,
    date: Annotated[str | None, Form()] = None,
    remarks: Annotated[str | None, Form()] = None,
) -> str:
    """The same comparison as a report, with the edits recorded."""
    with _compared(bench, form) as (comparison, exhibits, facts):
        return report_html(
            comparison,
            exhibits,
            case=replace(facts, number=case, examiner=examiner, date=date, remarks=remarks),
            command="samehand serve: Compare, with the files and edits below",
            runner=bench.runner,
        )
