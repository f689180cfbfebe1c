"""Documents, their ink, and what is derived from it, in and out of the gallery's file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.numpy

from samehand.arrays import Arrays, prefixed, under
from samehand.gallery.database import FORMAT, Database, GalleryError, ReadOnlyGalleryError, seal
from samehand.gallery.records import DescribedDocument, DescribedPage, Reading, SkippedPage, contiguous
from samehand.gallery.sketches import SKETCH_BITS, SketchIndex
from samehand.methods.base import Description
from samehand.pages.page import Origin

_AMONG = "IN (SELECT value FROM json_each(?))"
_FINGERPRINT = "fingerprint"


class StoredPage(NamedTuple):
    id: int
    document: int
    writer: str | None


class Store:
    """`method` below is the key of a method with its options, or None for the default model."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.database = Database(path, create=create)
        self.path = path
        self._index, self._indexed = SketchIndex(), 0

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.database.is_copy:
            raise self.database.read_only()
        try:
            with self.database.transaction():
                yield
        except BaseException:
            self.forget_index()  # It may have seen pages that were rolled back.
            raise

    def check_writable(self) -> None:
        """Raise before any long work if the file cannot be written, and leave it as it is."""
        with suppress(InterruptedError), self.writing():
            self.database.rows("UPDATE revision SET name = name || ' '")
            raise InterruptedError

    # What was enrolled

    def add(self, document: DescribedDocument, key: str | None) -> None:
        run, newest = self.database.rows, "SELECT last_insert_rowid()"
        details = json.dumps(
            {"columns": dict(document.columns), "skipped": list(map(astuple, document.skipped))}
        )
        with self.writing():
            run(f"PRAGMA user_version = {FORMAT}")  # An earlier release could not read this ink.
            run(
                "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?)",
                key,
                document.writer,
                document.path,
                details,
            )
            document_id = self.database.value(newest)
            for page in document.pages:
                assert page.ink is not None
                origin = json.dumps(astuple(page.origin))
                run("INSERT INTO pages VALUES (NULL, ?, ?, ?)", document_id, page.digest, origin)
                page_id = self.database.value(newest)
                run("INSERT INTO inks VALUES (?, ?)", page_id, seal(page.ink))
                self.keep_reading(page_id, page.reading)

    def pages_under_key(self, key: str) -> list[Origin]:
        query = "SELECT origin FROM pages JOIN documents ON documents.id = document WHERE key = ?"
        return [self._origin(origin) for (origin,) in self.database.rows(query, key)]

    def find_page(self, digest: str) -> StoredPage | None:
        return next(iter(self._stored_pages("digest = ?", digest)), None)

    def stored_pages(self, ids: Sequence[int]) -> list[StoredPage]:
        return self._stored_pages(f"pages.id {_AMONG}", json.dumps(ids))

    def _stored_pages(self, condition: str, value: str) -> list[StoredPage]:
        query = "SELECT pages.id, document, writer FROM pages JOIN documents ON documents.id = document"
        return list(map(StoredPage._make, self.database.rows(f"{query} WHERE {condition}", value)))

    def page_count(self) -> int:
        return int(self.database.value("SELECT count(*) FROM pages"))

    def candidate_count(self) -> int:
        """Writers and unlabelled documents."""
        return int(
            self.database.value("SELECT count(DISTINCT writer) + count(*) - count(writer) FROM documents")
        )

    def writers(self) -> list[str]:
        query = "SELECT DISTINCT writer FROM documents WHERE writer IS NOT NULL ORDER BY writer"
        return [self._text(writer) for (writer,) in self.database.rows(query)]

    def listing(self) -> list[tuple[int, str | None, str, int]]:
        """The id, writer, path and number of pages of each document."""
        rows = self.database.rows(
            "SELECT id, writer, path, (SELECT count(*) FROM pages WHERE document = documents.id) "
            "FROM documents ORDER BY writer IS NULL, writer, id"
        )
        return [
            (key, writer and self._text(writer), self._text(path), pages) for key, writer, path, pages in rows
        ]

    def document_ids(self, writers: Sequence[str] | None = None) -> list[int]:
        if writers is None:
            rows = self.database.rows("SELECT id FROM documents ORDER BY id")
        else:
            query = f"SELECT id FROM documents WHERE writer {_AMONG} ORDER BY id"
            rows = self.database.rows(query, json.dumps(writers))
        return [key for (key,) in rows]

    def label(self, ids: Sequence[int], writer: str) -> None:
        self.database.rows(
            f"UPDATE documents SET writer = ?, key = NULL WHERE id {_AMONG}", writer, json.dumps(ids)
        )

    def remove_documents(self, ids: Sequence[int]) -> None:
        self.database.rows(f"DELETE FROM documents WHERE id {_AMONG}", json.dumps(ids))

    def remove_page(self, page: StoredPage) -> None:
        run = self.database.rows
        run("DELETE FROM pages WHERE id = ?", page.id)
        run("UPDATE documents SET key = NULL WHERE id = ?", page.document)
        if not self.database.value("SELECT count(*) FROM pages WHERE document = ?", page.document):
            self.remove_documents([page.document])

    def compact(self) -> None:
        """Deleted rows are zeroed at once, but only a rewrite also clears the copies that SQLite moved."""
        self.database.rows("VACUUM")

    def ink(self, page: int) -> bytes | None:
        sealed = self.database.value("SELECT ink FROM inks WHERE page = ?", page)
        return None if sealed is None else self.database.unseal(sealed)

    # What is derived from it

    @contextmanager
    def deriving(self) -> Iterator[None]:
        try:
            self.check_writable()
        except ReadOnlyGalleryError:
            if not self.database.is_copy:
                self.database.work_on_copy()
        with self.database.transaction():
            yield

    def adopt_revision(self, revision: str) -> None:
        """Drop all that another revision of the code derived."""
        if self.database.value("SELECT name FROM revision") == revision:
            return
        with self.deriving():
            if self.database.value("SELECT name FROM revision") != revision:
                for table in ("readings", "sketches", "descriptions", "fits"):
                    self.database.rows(f"DELETE FROM {table}")
                self.database.rows("UPDATE revision SET name = ?", revision)
        self.forget_index()

    def undescribed(self, method: str | None) -> list[int]:
        if method is None:
            if self.database.value("SELECT count(*) FROM sketches") == self.page_count():
                return []
            rows = self.database.rows("SELECT id FROM pages EXCEPT SELECT page FROM sketches")
        else:
            query = "SELECT id FROM pages EXCEPT SELECT page FROM descriptions WHERE method = ?"
            rows = self.database.rows(query, method)
        return [page for (page,) in rows]

    def keep_reading(self, page: int, reading: Reading | None) -> None:
        """None marks a page in which this revision finds no handwriting, so that it is not tried again."""
        facts = arrays = None
        if reading:
            facts = json.dumps([reading.capitals, reading.orientation_sure, reading.notes])
            arrays = _pack(reading.baseline | prefixed(_FINGERPRINT, reading.fingerprint))
        self._keep("readings", page, facts, arrays)
        self._keep("sketches", page, reading and reading.sketch)

    def keep_description(self, page: int, method: str, description: Description | None) -> None:
        self._keep("descriptions", page, method, None if description is None else _pack(description))

    def _keep(self, table: str, page: int, *values: Any) -> None:
        # Selecting from pages stores nothing for one that was removed meanwhile.
        marks = ", ?" * len(values)
        self.database.rows(
            f"INSERT OR REPLACE INTO {table} SELECT id{marks} FROM pages WHERE id = ?", *values, page
        )

    def fit(self, method: str) -> bytes | None:
        sealed = self.database.value("SELECT model FROM fits WHERE method = ?", method)
        return None if sealed is None else self.database.unseal(sealed)

    def keep_fit(self, method: str, model: bytes, contents: object) -> None:
        """Keep a fit, unless the gallery is no longer what `listing` gave before the fit began."""
        with suppress(GalleryError), self.writing():  # A fit that cannot be kept is only made again.
            if self.listing() == contents:
                self.database.rows("INSERT OR REPLACE INTO fits VALUES (?, ?)", method, seal(model))

    def documents(self, ids: Sequence[int], method: str | None = None) -> dict[int, DescribedDocument]:
        """Each with those of its pages that are described."""
        return self._load("documents.id", ids, method)

    def pages_as_documents(self, ids: Sequence[int]) -> dict[int, DescribedDocument]:
        """For each page, its document with that page alone in it."""
        return self._load("pages.id", ids, None)

    def _load(self, by: str, ids: Sequence[int], method: str | None) -> dict[int, DescribedDocument]:
        rows = self.database.rows(
            f"SELECT {by}, writer, path, details, digest, origin, facts, readings.arrays, bits, "
            "descriptions.arrays FROM documents JOIN pages ON document = documents.id "
            "JOIN readings ON readings.page = pages.id JOIN sketches ON sketches.page = pages.id "
            "LEFT JOIN descriptions ON descriptions.page = pages.id AND method = ?1 "
            f"WHERE {by} {_AMONG} AND bits NOT NULL AND (?1 IS NULL OR descriptions.arrays NOT NULL)",
            method,
            json.dumps(ids),
        )
        documents = {}
        with self._parsing():
            for key, group in groupby(sorted(rows, key=itemgetter(0)), itemgetter(0)):
                pages = list(group)
                _, writer, path, details = pages[0][:4]
                details = json.loads(details)
                documents[key] = DescribedDocument(
                    self._text(path),
                    writer and self._text(writer),
                    tuple(self._page(*page[4:]) for page in pages),
                    tuple(SkippedPage(*skipped) for skipped in details["skipped"]),
                    dict(details["columns"]),
                )
        return documents

    def _page(
        self, digest: str, origin: str, facts: str, sealed: bytes, sketch: bytes, described: bytes | None
    ) -> DescribedPage:
        arrays = self._unpack(sealed)
        fingerprint = under(_FINGERPRINT, arrays)
        baseline = {name: array for name, array in arrays.items() if not name.startswith(_FINGERPRINT)}
        capitals, sure, notes = json.loads(facts)
        reading = Reading(baseline, sketch, fingerprint, float(capitals), bool(sure), tuple(notes))
        description = baseline if described is None else self._unpack(described)
        return DescribedPage(self._origin(origin), self._text(digest), reading, description)

    def index(self) -> SketchIndex:
        """The sketches of all pages under their ids. It may also hold pages that were removed since."""
        query = "SELECT page, bits FROM sketches WHERE page > ? AND bits NOT NULL ORDER BY page LIMIT 4096"
        while rows := self.database.rows(query, self._indexed):
            if any(not isinstance(bits, bytes) or len(bits) != SKETCH_BITS // 8 for _, bits in rows):
                raise self.database.damaged()
            self._index.extend(rows)
            self._indexed = rows[-1][0]
        return self._index

    def forget_index(self) -> None:
        self._index, self._indexed = SketchIndex(), 0

    def _origin(self, stored: str) -> Origin:
        with self._parsing():
            path, number, region = json.loads(stored)
            return Origin(self._text(path), int(number), region and tuple(region))

    def _text(self, value: Any) -> str:
        if not isinstance(value, str):
            raise self.database.damaged()
        return value

    def _unpack(self, sealed: bytes) -> Arrays:
        return safetensors.numpy.load(self.database.unseal(sealed))

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, KeyError, safetensors.SafetensorError) as error:
            raise self.database.damaged() from error


def _pack(arrays: Arrays) -> bytes:
    return seal(safetensors.numpy.save(contiguous(arrays)))
