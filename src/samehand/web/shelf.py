"""The galleries that the workbench may open. A request picks one by name, and never gives a path."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from samehand.api.gallery import Gallery
from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.gallery.database import is_gallery
from samehand.pages.document import NamedBytes, shown
from samehand.synthetic.example import example_files

EXAMPLE = "Synthetic example"
_LONGEST_NAME = 50
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)

example = cache(example_files)


class NoSuchGalleryError(SamehandError):
    pass


def _identity(path: Path) -> object:
    """Differs once the file has been changed or replaced, by us or by anyone."""
    try:
        status = path.stat()
    except OSError:
        return object()
    return path, status.st_ino, status.st_size, status.st_ctime_ns


class Shelf:
    """With `gallery`, that one and those made beside it. Otherwise, the galleries in the current folder."""

    def __init__(self, gallery: Path | None, scratch: Path, runner: Runner) -> None:
        self.folder = (gallery.parent if gallery else Path()).absolute()
        if gallery:
            Gallery(gallery, runner=runner).close()
        found = [gallery.absolute()] if gallery else sorted(filter(is_gallery, self.folder.glob("*.gallery")))
        self._paths = {shown(path.name.removesuffix(".gallery")) or "gallery": path for path in found}
        self._runner, self._lock = runner, threading.Lock()
        self._idle: tuple[object, Gallery] | None = None
        self._idle_lock = threading.Lock()
        self._example = scratch / "example.gallery"

    @property
    def names(self) -> list[str]:
        return list(self._paths)

    @property
    def example_name(self) -> str | None:
        return next((name for name, path in list(self._paths.items()) if path == self._example), None)

    @contextmanager
    def open(self, name: str, runner: Runner | None = None) -> Iterator[Gallery]:
        """For the caller alone. It then stays open, so that the next search need not load it again."""
        if name not in self._paths:
            raise NoSuchGalleryError(f"There is no gallery called {name}. Choose another, or make it.")
        path = self._paths[name]
        identity, gallery = _identity(path), None
        with self._idle_lock:
            if self._idle and self._idle[0] == identity:
                (_, gallery), self._idle = self._idle, None
        gallery = gallery or Gallery(path, create=False, runner=self._runner)
        gallery.runner = runner or self._runner
        try:
            yield gallery
        except BaseException:
            gallery.close()
            raise
        self._keep_idle((identity, gallery))

    def close(self) -> None:
        self._keep_idle(None)

    def _keep_idle(self, idle: tuple[object, Gallery] | None) -> None:
        with self._idle_lock:
            earlier, self._idle = self._idle, idle
        if earlier:
            earlier[1].close()

    def make(self, name: str) -> str:
        name = unicodedata.normalize("NFC", name).strip()
        is_plain = all(unicodedata.category(letter)[0] in "LMN" or letter in " -_" for letter in name)
        if not (is_plain and name[:1].isalnum() and len(name) <= _LONGEST_NAME) or _WINDOWS_DEVICES.fullmatch(
            name
        ):
            raise SamehandError(
                f"A gallery's name has up to {_LONGEST_NAME} letters, digits, spaces and hyphens, "
                "such as Year 9 English."
            )
        path = self.folder / f"{name}.gallery"
        with self._lock:
            if name in self._paths or path.exists() or path.is_symlink():
                raise SamehandError(f"There is a gallery called {name} already. Choose another name.")
            Gallery(path, runner=self._runner).close()
            self._paths[name] = path
        return name

    def make_example(self) -> str:
        """A gallery of synthetic writers, which is deleted when the workbench stops."""
        with self._lock:
            path, name = self._example, EXAMPLE
            while self._paths.get(name, path) != path:
                name += " again"
            with Gallery(path, runner=self._runner) as gallery:
                known = {file: content for file, content in example().items() if file.startswith("known/")}
                for writer in dict.fromkeys(file.split("/")[1] for file in known):
                    own = [file for file in known if file.split("/")[1] == writer]
                    gallery.enroll([NamedBytes(Path(file).name, known[file]) for file in own], writer=writer)
            self._paths[name] = path
        return name
