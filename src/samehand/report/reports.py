"""A result as one HTML file that needs no network and prints on A4."""

import io
import os
import platform
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

import samehand
from samehand.api.cluster import GROUPS_ARE_LEADS, Grouping
from samehand.api.collections import galleries_apart
from samehand.api.compare import Comparison
from samehand.api.describing import Sources, revision
from samehand.api.evaluate import Evaluation
from samehand.api.findings import DocumentResult, ratio_text
from samehand.api.gallery import Gallery
from samehand.api.identify import Identification
from samehand.api.model import Model, ModelSource, choose_model
from samehand.api.results import Failure, Results, cell
from samehand.api.runner import Runner
from samehand.api.saving import replacing
from samehand.api.verify import Verification
from samehand.errors import DocumentError, SamehandError
from samehand.evidence import wording
from samehand.gallery.store import Store
from samehand.pages.document import Document, shown
from samehand.pages.files import file_digest
from samehand.pages.sources import find_documents
from samehand.report import batches
from samehand.report.case import Case
from samehand.report.charts import Axis
from samehand.report.evidence import Evidence
from samehand.report.exhibits import Exhibit, Exhibits
from samehand.report.verdicts import search_verdict, verdict

Reportable: TypeAlias = Comparison | Evaluation | Results[Any]
_LIBRARIES = ("numpy", "opencv-python-headless", "pillow", "pypdfium2")


def write_report(
    result: Reportable,
    path: str | os.PathLike[str],
    *,
    sources: Sources | None = None,
    gallery: Gallery | None = None,
    model: ModelSource | None = None,
    case: Case | None = None,
    command: str | None = None,
    runner: Runner | None = None,
) -> None:
    """Write the report of what `compare`, `identify`, `verify`, `cluster` or `evaluate` gave.

    Args:
        sources: Where the pages are, in the order given to the verb. By default, the files that the result
            names; so it is needed for pages that came from memory or from a gallery.
        gallery: The one that `identify` or `verify` searched.
        model: The one that was used, if it was not the default.
        command: How the result was made, to be printed in the report.
    """
    if sources is None:
        sources = [name for name in _files_named(result) if Path(name).is_file()]
    galleries, files = galleries_apart(sources)
    with ExitStack() as stack:
        stores = [stack.enter_context(closing(Store(file))) for file in galleries]
        documents = find_documents(files) if files else []
        exhibits = Exhibits(documents + _alone(files), [*stores, *([gallery.store] if gallery else [])])
        others = [*galleries, *([gallery.path] if gallery else [])]
        others += [Path(model)] if isinstance(model, str | os.PathLike) else []
        if isinstance(result, Evaluation):
            others += [
                part.content for one in documents for part in one.parts if isinstance(part.content, Path)
            ]
        html = report_html(
            result,
            exhibits,
            gallery=gallery,
            model=choose_model(model=model),
            case=case,
            command=command,
            runner=runner,
            files=_digests(others),
        )
    with replacing(path) as file:
        file.write(html.encode("utf-8", "backslashreplace"))


def _alone(sources: Sequence[Any]) -> list[Document]:
    """Sources in memory are named by their place in a call, and `compare` counts its two sides apart."""
    in_memory = any(not isinstance(source, str | os.PathLike) for source in sources)
    return find_documents(sources[1:]) if in_memory and len(sources) > 1 else []


def _files_named(result: Reportable) -> list[str]:
    if isinstance(result, Evaluation):
        documents = [*result.trial.questioned, *result.trial.known]
        origins = [page.origin for document in documents for page in document.pages]
    elif isinstance(result, Comparison):
        origins = [*result.origins, *result.known]
    else:
        origins = [origin for one in result if isinstance(one, DocumentResult) for origin in one.origins]
    return list(dict.fromkeys(origin.path for origin in origins))


def _digests(files: Iterable[Path]) -> dict[str, str]:
    digests = {}
    for file in dict.fromkeys(files):
        try:
            digests[shown(os.path.relpath(file) if file.is_relative_to(Path.cwd()) else file)] = file_digest(
                file
            )
        except (DocumentError, OSError):  # It is among the failures.
            continue
    return digests


def report_html(
    result: Reportable,
    exhibits: Exhibits,
    *,
    gallery: Gallery | None = None,
    model: Model | None = None,
    case: Case | None = None,
    command: str | None = None,
    runner: Runner | None = None,
    files: Mapping[str, str] | None = None,
) -> str:
    """`files` has the digests of whatever else was read, such as a gallery or a model."""
    runner = runner or (gallery.runner if gallery else Runner())
    template, shown_parts = _contents(result, exhibits, gallery, model or choose_model(), runner)
    versions = [f"samehand {samehand.__version__} ({revision()})", f"Python {platform.python_version()}"]
    return (
        _templates()
        .get_template(template)
        .render(
            case=case or Case(),
            command=command,
            files=files or {},
            versions=[*versions, *(f"{name} {version(name)}" for name in _LIBRARIES)],
            made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"),
            **shown_parts,
        )
    )


def _contents(
    result: Reportable, exhibits: Exhibits, gallery: Gallery | None, model: Model, runner: Runner
) -> tuple[str, dict[str, Any]]:
    if isinstance(result, Comparison):
        evidence = Evidence(result, exhibits, runner)
        return "comparison.html", {"evidence": evidence, "pages": evidence.exhibits}
    if isinstance(result, Evaluation):
        return "evaluation.html", {"result": result, "plots": _plots(result), "pages": []}
    done = [one for one in result if not isinstance(one, Failure)]
    pages: list[Exhibit]
    if isinstance(result, Grouping):
        pages = [exhibits.of(page) for member in result.done for page in member.document.pages]
        strips = dict(zip(map(id, done), batches.member_strips(result, exhibits, runner), strict=True))
        return "grouping.html", {
            "results": result,
            "strip": lambda member: strips[id(member)],
            "pages": pages,
        }
    if not done or not isinstance(done[0], Identification | Verification):
        raise SamehandError("Reports are for the results of compare, identify, verify, cluster and evaluate.")
    if gallery is None:
        raise SamehandError("This report shows known writing, so it needs the `gallery` that was searched.")
    is_alone = len(done) == 1 and model.label == done[0].method
    shared = {
        "results": result,
        "evidence": batches.evidence_for(done[0], exhibits, gallery, model) if is_alone else None,
        "pages": [exhibits.given(origin) for one in done for origin in one.origins],
    }
    if isinstance(done[0], Identification):
        return "search.html", shared | {"strips": batches.candidate_strips(done, exhibits, gallery, runner)}
    doubtful = [] if shared["evidence"] else batches.doubtful_pages(done, exhibits, gallery, runner)
    return "class.html", shared | {"doubtful": doubtful}


def _plots(evaluation: Evaluation) -> dict[str, str]:
    plots = {}
    for name, figure in evaluation.plots().items():
        figure.savefig(png := io.BytesIO(), format="png", dpi=170)
        plots[name] = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return plots


def _share(share: float, steps: int) -> str:
    """A measured share, with no more precision than `steps` observations give."""
    least, most = 1 / steps, 1 - 1 / steps
    bound = "under " if share < least else "over " if share > most else ""
    return f"{bound}{100 * min(max(share, least), most):.{2 if share < 0.1 else 3}g}%"


def _out_of(share: float, pairs: int) -> str:
    return f"{round(share * pairs):,} of {pairs:,}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("samehand.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "ratio": ratio_text,
        "cell": cell,
        "share": _share,
        "out_of": _out_of,
        "count": "{:,}".format,
    }
    templates.globals |= {
        "Axis": Axis,
        "wording": wording,
        "verdict": verdict,
        "search_verdict": search_verdict,
        "GROUPS_ARE_LEADS": GROUPS_ARE_LEADS,
    }
    return templates
