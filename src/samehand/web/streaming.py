"""Long work as a stream of JSON lines, so that the page can show its progress."""

import asyncio
import copy
import json
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any

from fastapi.responses import StreamingResponse

from samehand.api.results import NothingUsableError
from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.pages.document import Document
from samehand.web.remedies import with_remedies


class JsonLines(StreamingResponse):
    media_type = "application/x-ndjson"


class _NobodyListensError(SamehandError):
    pass


def message_for(error: Exception) -> str:
    if isinstance(error, SamehandError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer or smaller files at once."
    return f"samehand met a fault of its own ({type(error).__name__}: {error}). Please report this."


def streamed(
    runner: Runner, uploads: Sequence[Document], work: Callable[[Runner], Iterable[dict[str, Any]]]
) -> JsonLines:
    """Run `work` on one thread, as a gallery needs, and stop it if the page goes away.

    Besides its own lines there are `{"progress": {...}}` lines and, if it fails, a last `{"error": ...}`.
    A line about an upload gets its place among them as `file`.
    """
    return JsonLines(_lines(runner, {upload.path: place for place, upload in enumerate(uploads)}, work))


async def _lines(
    runner: Runner, places: dict[str, int], work: Callable[[Runner], Iterable[dict[str, Any]]]
) -> AsyncIterator[str]:
    loop, stopped = asyncio.get_running_loop(), threading.Event()
    lines: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

    def send(line: dict[str, Any] | None) -> None:
        if not stopped.is_set():
            loop.call_soon_threadsafe(lines.put_nowait, line)

    def progress(label: str, done: int, total: int) -> None:
        if stopped.is_set():
            raise _NobodyListensError
        send({"progress": {"label": label, "done": done, "total": total}})

    def run() -> None:
        own = copy.copy(runner)  # It shares the warm workers.
        own.progress = progress
        try:
            for line in work(own):
                send(line)
        except NothingUsableError as error:
            for failure in error.failures:
                send(failure.to_dict())
        except Exception as error:
            send({"error": message_for(error)})
        finally:
            send(None)

    threading.Thread(target=run, daemon=True).start()
    try:
        while (line := await lines.get()) is not None:
            file = {"file": places[line["path"]]} if line.get("path") in places else {}
            yield json.dumps(with_remedies(line) | file) + "\n"
    finally:
        stopped.set()
