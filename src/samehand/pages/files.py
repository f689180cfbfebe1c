"""Open a part's content, and turn whatever goes wrong into that document's own error."""

import hashlib
import io
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Protocol

from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.pages.document import Excerpt
from samehand.pages.formats import FORMAT_NAMES, HEAD_BYTES, format_of
from samehand.pages.images import ImageFile
from samehand.pages.limits import check_file_size
from samehand.pages.tiff import TiffFile


class PageFile(Protocol):
    def __len__(self) -> int: ...
    def pixels(self, index: int) -> Array: ...
    def close(self) -> None: ...


@contextmanager
def opened(content: Path | bytes | Excerpt) -> Iterator[PageFile]:
    with _stream(content) as stream:
        with disk_errors():
            file_format = format_of(head := stream.read(HEAD_BYTES))
            stream.seek(0)
        if head.startswith(b"SQLite format 3"):
            raise DocumentError(
                "This is a gallery or another database, not a page. Only cluster, embed, evaluate and train "
                "take a gallery as a SOURCE."
            )
        if file_format is None:
            raise DocumentError(f"The file is not an image or a PDF. Save the page as {FORMAT_NAMES}.")
        with decoder_errors():
            file = _reader(stream, file_format)
        with closing(file):
            yield file


def _reader(stream: BinaryIO, file_format: str) -> PageFile:
    if file_format == "PDF":
        from samehand.pages.pdf import PdfFile

        return PdfFile(stream)
    return TiffFile(stream) if file_format == "TIFF" else ImageFile(stream, file_format)


def _stream(content: Path | bytes | Excerpt) -> BinaryIO:
    if isinstance(content, Path):
        with disk_errors():
            status = content.stat()
            if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
                raise DocumentError("This is not an ordinary file. Give an image or a PDF.")
            check_file_size(status.st_size)
            return content.open("rb")
    if isinstance(content, Excerpt):
        content = content.content
    check_file_size(len(content))
    return io.BytesIO(content)


def file_digest(content: Path | bytes | Excerpt) -> str:
    """The SHA-256 of the file, as `sha256sum` prints it."""
    if isinstance(content, Excerpt):
        return content.file_digest
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with disk_errors():
        status = content.stat()
        # A long PDF that is split into many documents is read once. Small files are never taken on trust.
        digest = _digest_on_disk if status.st_size > 8 * 2**20 else _digest_on_disk.__wrapped__
        return digest(content, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=16)
def _digest_on_disk(path: Path, version: tuple[int, ...]) -> str:
    with _stream(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:  # ValueError: a NUL in the name.
        raise DocumentError("There is no such file. Check the name and the folder.") from error
    except OSError as error:
        raise DocumentError(
            f"The file cannot be read: {error.strerror}. Check its name, its permissions and its disk."
        ) from error


@contextmanager
def decoder_errors() -> Iterator[None]:
    try:
        yield
    except DocumentError:
        raise
    except MemoryError as error:
        raise DocumentError(
            "There is not enough memory to decode the page. Save it at a lower resolution."
        ) from error
    except Exception as error:  # Decoders raise nearly every kind of exception on damaged data.
        detail = " ".join(str(error).split()).rstrip(".")[:100] or type(error).__name__
        raise DocumentError(
            f"The file is damaged or cut short ({detail}). Copy, export or scan it again."
        ) from error
