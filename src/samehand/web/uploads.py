"""Uploaded files to documents. They stay in memory, and their names are only ever shown."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from samehand.api.editing import Edits
from samehand.errors import SamehandError
from samehand.pages.document import Document, NamedBytes
from samehand.pages.page import as_region
from samehand.pages.sources import find_documents

Parsed = TypeVar("Parsed")
Pixel = Annotated[int, Field(ge=0, le=1_000_000)]
Points = Annotated[list[tuple[Pixel, Pixel]], Field(max_length=2000)]
_LONGEST_NAME = 300


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=100_000)


class PageEdits(Strict):
    """Places are in pixels of the whole page as it was given."""

    region: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    turns: Annotated[int, Field(ge=0, le=3)] | None = None
    left_out: Points = []
    put_back: Points = []

    def edits(self) -> Edits:
        return Edits(as_region(self.region), self.turns, tuple(self.left_out), tuple(self.put_back))


class FileChoice(Strict):
    """What to do with one uploaded file."""

    pages: list[Annotated[int, Field(ge=1)]] = []
    """Those to use. None listed means all."""
    edits: dict[int, PageEdits] = {}
    label: str = ""
    """As an exhibit."""


def parsed(kind: type[Parsed], text: str, field: str) -> Parsed:
    """A form's field that holds JSON."""
    try:
        return TypeAdapter(kind).validate_json(text)
    except ValidationError as error:
        raise SamehandError(explained(error.errors(), field)) from error


def explained(errors: Sequence[Any], *within: str) -> str:
    place = ".".join(map(str, (*within, *errors[0]["loc"])))
    return f"The request is wrong at {place}: {errors[0]['msg']}. See /openapi.json."


def as_documents(files: Sequence[UploadFile]) -> list[Document]:
    """One for each file, in order, each under a name of its own."""
    documents, taken = [], set()
    for file in files:
        name = given = (file.filename or "upload").replace("%22", '"')[
            -_LONGEST_NAME:
        ]  # As browsers escape it.
        copy = 1
        while name in taken:
            copy += 1
            name = f"{given} ({copy})"
        taken.add(name)
        documents += find_documents(NamedBytes(name, file.file.read()))
    return documents


def with_writers(files: Sequence[UploadFile], writers: str) -> list[Document]:
    named = one_each(parsed(list[str | None], writers, "writers"), files, "writers", None)
    return [find_documents(one, writer=name)[0] for one, name in zip(as_documents(files), named, strict=True)]


def with_pages(document: Document, pages: Sequence[int]) -> Document:
    parts = tuple(replace(part, number=number) for part in document.parts for number in pages)
    return replace(document, parts=parts) if pages else document


def one_each(values: list[Parsed], files: Sequence[object], field: str, default: Parsed) -> list[Parsed]:
    if values and len(values) != len(files):
        raise SamehandError(f"`{field}` has {len(values)} entries for {len(files)} files. Give one for each.")
    return values or [default] * len(files)
