"""Find the page files below a folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from samehand.pages.formats import HEAD_BYTES, PAGE_SUFFIXES, format_of

_SYSTEM_NAMES = frozenset(
    {"__macosx", "@eadir", "#recycle", "$recycle.bin", "system volume information", "lost+found"}
    | {"thumbs.db", "desktop.ini", "icon\r"}
)


@dataclass
class FolderContents:
    files: list[Path] = field(default_factory=list)
    """Images and PDFs, with `page2` before `page10`."""
    others: list[Path] = field(default_factory=list)
    """Files of other kinds. System files are not listed."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Folders that could not be listed, and why."""


def search_folder(root: Path) -> FolderContents:
    contents = FolderContents()
    for file in sorted(_files_below(root, contents.unreadable), key=_natural_order):
        (contents.files if _holds_pages(file) else contents.others).append(file)
    return contents


def _files_below(root: Path, unreadable: dict[Path, str]) -> Iterator[Path]:
    """Links are followed last, and only to folders not yet seen, so each file keeps its real writer."""
    real_root = root.resolve()
    folders, links, seen = [root], list[Path](), set()
    while folders or links:
        folder = folders.pop() if folders else links.pop(0)
        real = folder.resolve()
        if real in seen or real in real_root.parents:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            unreadable[folder] = str(error.strerror)
            continue
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_NAMES:
                continue
            if _is_folder(entry):
                (links if entry.is_symlink() else folders).append(folder / entry.name)
            else:
                yield folder / entry.name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself.
        return False


def _holds_pages(file: Path) -> bool:
    """By its name, so that a damaged scan gets its error, or else by its content."""
    if file.suffix.lower() in PAGE_SUFFIXES:
        return True
    try:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            return format_of(stream.read(HEAD_BYTES)) is not None
    except OSError:
        return False


def _natural_order(path: Path) -> tuple[list[list[str | int]], str]:
    runs = [re.split(r"([0-9]+)", name.casefold()) for name in path.parts]
    return [[int(run) if index % 2 else run for index, run in enumerate(name)] for name in runs], str(path)
