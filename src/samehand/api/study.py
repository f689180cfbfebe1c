"""Run one of the papers' experiments, and write its folder."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from samehand.api.describing import Sources, note, within_reach
from samehand.api.results import Failure, Result, cell, columns_of, plain
from samehand.api.runner import Runner
from samehand.api.saving import replacing, write_csv
from samehand.cleaning.clean import CLEANING_VERSION
from samehand.errors import DocumentError, SamehandError
from samehand.pages.document import Document, shown
from samehand.pages.reading import list_pages
from samehand.pages.sources import find_documents
from samehand.studies.study import Findings, Request, Table
from samehand.studies.workspace import Workspace

STUDIES = ("cross-script", "variability", "speed", "styles")
_SETTINGS = "settings.json"


@dataclass(frozen=True)
class Study(Result):
    """A finished study."""

    name: str
    folder: str
    headline: tuple[dict[str, Any], ...]
    tables: dict[str, list[dict[str, Any]]]
    """The rows of each table in the summary, by the name of its file."""
    files: tuple[str, ...]
    notes: tuple[str, ...]
    failures: tuple[Failure, ...]
    """Documents that could not be used, and were left out."""

    def screen_rows(self) -> list[dict[str, Any]]:
        return list(self.headline)

    def remarks(self) -> tuple[str, ...]:
        return (*self.notes, f"Everything is in {self.folder}; start with summary.md.")


def study(
    name: str,
    source: Sources,
    *,
    out: str | os.PathLike[str],
    reference: Sources | None = None,
    methods: Sequence[str] = (),
    options: Mapping[str, str] | None = None,
    seed: int = 0,
    runner: Runner | None = None,
) -> Study:
    """Run `cross-script`, `variability`, `speed` or `styles` on a labelled collection.

    The tables, figures, settings and splits go to the folder `out`. The same call after a stop goes on where
    it was. `reference` is a second collection, for the studies that use one.
    """
    if name not in STUDIES:
        raise SamehandError(f"There is no study named {name}. The studies are {', '.join(STUDIES)}.")
    if seed < 0:
        raise SamehandError("The seed must be 0 or more.")
    runner, folder = runner or Runner(), Path(out)
    protocol = import_module(f"samehand.studies.{name.replace('-', '_')}")
    request = Request(
        _documents(source, runner),
        () if reference is None else _documents(reference, runner),
        tuple(dict.fromkeys([methods] if isinstance(methods, str) else methods)),
        {key: str(value) for key, value in (options or {}).items()},
        seed,
    )
    protocol.check(request)
    settings = _settings(name, request)
    _refuse_repeats(request.documents, settings["documents"])
    _claim(folder, settings)

    workspace = Workspace(folder / "cells", runner.map, runner.progress)
    findings: Findings = protocol.run(request, workspace)
    failures = tuple(Failure(path, error) for path, error in dict.fromkeys(workspace.failures))
    tables = {table.name: plain(table.rows) for table in findings.tables}
    files = {
        **findings.files,
        "results.json": _json(
            {"study": name, "tables": tables, "notes": findings.notes, "failures": failures}
        ),
        "splits.json": _json(findings.splits),
        "summary.md": _summary(findings, failures).encode("utf-8", "backslashreplace"),
    }
    for table_name, rows in tables.items():
        write_csv(folder / f"{table_name}.csv", rows)
    for file_name, content in files.items():
        _write(folder / file_name, content)
    return Study(
        name,
        shown(folder),
        tuple(plain(findings.headline)),
        {table.name: tables[table.name] for table in findings.tables if table.in_summary},
        (*(f"{table_name}.csv" for table_name in tables), *files, _SETTINGS),
        tuple(findings.notes),
        failures,
    )


def _documents(source: Sources, runner: Runner) -> list[Document]:
    return list(within_reach(find_documents(source, note=note), runner))


def _settings(name: str, request: Request) -> dict[str, Any]:
    return {
        "study": name,
        "seed": request.seed,
        "methods": list(request.methods),
        "options": dict(request.options),
        "version": f"samehand {version('samehand')}, cleaning {CLEANING_VERSION}",
        "documents": [_record(document) for document in request.documents],
        "reference": [_record(document) for document in request.reference],
    }


def _record(document: Document) -> dict[str, Any]:
    try:
        pages = [page.digest for page in list_pages(document)]
    except DocumentError:
        pages = []
    labels = {label: getattr(document, label) for label in ("writer", "script", "style", "seconds")}
    return {"name": Path(document.path).name, **labels, "pages": pages}


def _refuse_repeats(documents: Sequence[Document], records: Sequence[Mapping[str, Any]]) -> None:
    """A page that is there twice could be trained on and then tested on."""
    first: dict[str, Document] = {}
    for document, record in zip(documents, records, strict=True):
        for digest in record["pages"]:
            if (earlier := first.setdefault(digest, document)) is not document:
                raise SamehandError(f"{document.path} repeats a page of {earlier.path}. Remove one.")


def _claim(folder: Path, settings: dict[str, Any]) -> None:
    """Take an empty folder, or one that holds this very study. Another's cells would be wrong here."""
    if folder.exists() and not folder.is_dir():
        raise SamehandError(f"{shown(folder)} is a file. Give --out a folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if all(path.name.startswith(".") for path in folder.iterdir()):
        _write(folder / _SETTINGS, _json(settings))
        return
    try:
        earlier = dict(json.loads((folder / _SETTINGS).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise SamehandError(f"{shown(folder)} holds other files. Give --out a new or empty folder.") from None
    if changed := [key for key, value in settings.items() if earlier.get(key) != value]:
        raise SamehandError(
            f"{shown(folder)} holds a study that differs in its {', '.join(changed)}. "
            "Give --out a new folder, or repeat the first command to resume that study."
        )


def _write(path: Path, content: bytes) -> None:
    path.unlink(missing_ok=True)  # It is this study's own; `replacing` would keep a figure, as a scan.
    with replacing(path) as file:
        file.write(content)


def _json(value: Any) -> bytes:
    return json.dumps(plain(value), indent=1).encode()


def _summary(findings: Findings, failures: Sequence[Failure]) -> str:
    blocks = [f"# {_text(findings.title)}", *map(_text, findings.notes)]
    blocks += [_markdown(table) for table in findings.tables if table.in_summary]
    blocks += [f"![{_text(Path(name).stem)}]({name})" for name in findings.files if name.endswith(".png")]
    if failures:
        blocks.append(_markdown(Table("", "Documents left out", [failure.to_dict() for failure in failures])))
    return "\n\n".join(blocks) + "\n"


def _markdown(table: Table) -> str:
    rows = plain(table.rows)
    columns = columns_of(rows)
    lines = [columns, ["---"] * len(columns)]
    lines += [[cell(row.get(column)) for column in columns] for row in rows]
    body = "\n".join(f"| {' | '.join(map(_text, line))} |" for line in lines)
    return f"## {_text(table.title)}\n\n{body}"


def _text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))
