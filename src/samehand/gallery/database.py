"""The gallery's SQLite file: its format, its transactions, and its faults in plain words."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from samehand.errors import SamehandError

FORMAT = 2
"""Format 1 has the same tables, and ink packed in another way."""
APPLICATION_ID = int.from_bytes(b"Hand")
WAIT_SECONDS = 120.0
"""How long to wait while another process writes."""
CHECKED_UP_TO = 256 << 20
"""A file up to this size is checked whole before the first write to it. A larger one would take too long."""

_FORGET_FITS = "BEGIN DELETE FROM fits; END"
_OF_PAGE = "page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE"
_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    # What was enrolled. A key stands for a document's files and writer, so that enrolling can resume.
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, writer TEXT, path TEXT NOT NULL,
        details TEXT NOT NULL)""",
    "CREATE INDEX documents_by_writer ON documents (writer)",
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        digest TEXT NOT NULL UNIQUE, origin TEXT NOT NULL)""",
    "CREATE INDEX pages_by_document ON pages (document)",
    f"CREATE TABLE inks ({_OF_PAGE} PRIMARY KEY, ink BLOB NOT NULL)",
    # What is derived from the ink, and made again when the code's revision is not the one named here.
    "CREATE TABLE revision (name TEXT NOT NULL)",
    "INSERT INTO revision VALUES ('')",
    f"CREATE TABLE readings ({_OF_PAGE} PRIMARY KEY, facts TEXT, arrays BLOB)",
    f"CREATE TABLE sketches ({_OF_PAGE} PRIMARY KEY, bits BLOB)",
    f"CREATE TABLE descriptions ({_OF_PAGE}, method TEXT NOT NULL, arrays BLOB, UNIQUE (page, method))",
    "CREATE TABLE fits (method TEXT PRIMARY KEY, model BLOB NOT NULL)",
    f"CREATE TRIGGER page_added AFTER INSERT ON pages {_FORGET_FITS}",
    f"CREATE TRIGGER page_removed AFTER DELETE ON pages {_FORGET_FITS}",
    f"CREATE TRIGGER writer_renamed AFTER UPDATE OF writer ON documents {_FORGET_FITS}",
)


class GalleryError(SamehandError):
    """The gallery's file cannot be used."""


class ReadOnlyGalleryError(GalleryError):
    pass


class Database:
    """A rollback journal, not WAL, keeps the gallery one file that can be read on a read-only disk."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._checked = False
        self.is_copy = False
        if create:
            self._create_file()
        if path.is_dir():
            raise self._not_a_gallery()
        if not path.is_file():
            raise GalleryError(f"There is no gallery at {path}. Check the name, or make one with `enroll`.")
        with self._plain_errors():
            self._connection = _connect(f"{path.absolute().as_uri()}?mode=rw")
        try:
            self._check_format(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._plain_errors():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    @property
    def edition(self) -> tuple[int, int]:
        """Differs after any change, by this process or by another."""
        return self.value("PRAGMA data_version"), self._connection.total_changes

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing. Inside another transaction it is part of that one."""
        if self._connection.in_transaction:
            yield
            return
        if write and not self._checked:
            if self.path.stat().st_size <= CHECKED_UP_TO and self.value("PRAGMA quick_check(1)") != "ok":
                raise self.damaged()
            self._checked = True
        try:
            self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            self.rows("COMMIT")
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.Error):  # The journal is then rolled back by whoever opens it next.
                    self._connection.execute("ROLLBACK")

    def work_on_copy(self) -> None:
        """Go on with a temporary copy, where what is derived from a read-only gallery can be kept."""
        with self._plain_errors():
            copy = _connect("")
            with closing(self._connection):
                self._connection.backup(copy)
        self._connection, self.is_copy = copy, True

    def read_only(self) -> GalleryError:
        return ReadOnlyGalleryError(
            f"The gallery {self.path} is read-only. Get the right to write to it and its folder, or copy it."
        )

    def damaged(self) -> GalleryError:
        return GalleryError(
            f"The gallery {self.path} is damaged. Restore it from a backup, or enrol into a new one."
        )

    def unseal(self, sealed: bytes) -> bytes:
        """SQLite does not notice damage inside a value, so each carries a checksum."""
        if not isinstance(sealed, bytes) or seal(content := sealed[4:]) != sealed:
            raise self.damaged()
        return content

    def _create_file(self) -> None:
        try:
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except OSError as error:
            raise GalleryError(
                f"The gallery {self.path} cannot be created: {error.strerror}. Choose another place for it."
            ) from error

    def _check_format(self, create: bool) -> None:
        # An empty file is what a kill leaves just after the gallery was created.
        if self.value("PRAGMA page_count") == 0 and self.path.stat().st_size == 0:
            if create:
                with suppress(OSError):  # Not every file system has modes.
                    self.path.chmod(0o600)
            else:
                self.close()
                self._connection = _connect(":memory:")
            self.rows("PRAGMA page_size = 8192")
            with self.transaction():
                if not self.value("PRAGMA application_id"):  # Or another process was quicker.
                    for statement in _SCHEMA:
                        self.rows(statement)
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise self._not_a_gallery()
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise GalleryError(
                f"The gallery {self.path} has format {found}, from a later release of samehand; this one "
                f"reads up to format {FORMAT}. Upgrade samehand."
            )
        if found < 1:
            raise self.damaged()

    def _not_a_gallery(self) -> GalleryError:
        return GalleryError(
            f"{self.path} is not a samehand gallery. Name the gallery first, and then the pages."
        )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise GalleryError(f"The gallery {self.path} cannot be used: {error}") from error
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explain(getattr(error, "sqlite_errorcode", 0) & 0xFF) from error

    def _explain(self, code: int) -> GalleryError:
        gallery = f"The gallery {self.path}"
        match code:
            case sqlite3.SQLITE_NOTADB:
                return self._not_a_gallery()
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return GalleryError(f"{gallery} is in use by another program. Try again when that is done.")
            case sqlite3.SQLITE_READONLY:
                return self.read_only()
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return ReadOnlyGalleryError(
                    f"{gallery} cannot be opened. Check your rights to it and to its folder."
                )
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return GalleryError(
                    f"{gallery} cannot be written: the disk is full or failing. What was stored before is "
                    "safe. Make room, and run the same command again."
                )
        return self.damaged()


def is_gallery(source: object) -> bool:
    """Whether a source names a gallery, by the file's header."""
    if not isinstance(source, str | os.PathLike):
        return False
    try:
        if not Path(source).is_file():
            return False
        with Path(source).open("rb") as file:
            header = file.read(72)
    except (OSError, ValueError):
        return False
    return header.startswith(b"SQLite format 3") and header[68:] == APPLICATION_ID.to_bytes(4)


def seal(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4) + content


def _connect(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        address, timeout=WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
    )
    # The last keeps a file that someone else made from running functions through its triggers.
    connection.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF"
    )
    return connection
