"""A worker process, and the handle by which the runner talks to it.

Workers are plain subprocesses, not `multiprocessing` ones. So the caller's script is never imported
again (it needs no `__main__` guard), and when a worker dies we know which item it was working on.
Only our own two processes write to the pipes that are unpickled here.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_ENVIRONMENT = {
    # The runner starts a worker for each core, so each keeps to one thread.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "NUMBA_NUM_THREADS": "1",
    # glibc would hand every page-sized array back to the system, and fault it in again for the next page.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
# Ctrl-C is for the parent, which then stops its workers.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "from samehand.api.worker import serve; serve()"
)

_silence: int | None = None
"""Where the watchdog writes its traceback. None outside a worker, which is the only thing it may end."""


class WorkerLostError(Exception):
    """The process died while it worked on an item."""


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[[Any], Any], item: Any) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        task = pickle.dumps((os.getcwd(), pickle.dumps((function, item))))  # noqa: PTH109
        try:
            requests.write(task)
            requests.flush()
            succeeded, outcome = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.kill()
            raise WorkerLostError from error
        if not succeeded:
            raise outcome
        return outcome

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass


def allow_watchdog() -> None:
    """Mark this process as one that may be ended when a file hangs it."""
    global _silence
    if _silence is None:
        _silence = os.open(os.devnull, os.O_WRONLY)


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """End a worker that stays in this block too long, even inside a C library that never returns."""
    if _silence is None:
        yield
        return
    faulthandler.dump_traceback_later(seconds, exit=True, file=_silence)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    """Answer the parent's requests until it goes away."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the replies.
    allow_watchdog()
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.write(_answer(*pickle.load(sys.stdin.buffer)))
            replies.flush()
    os._exit(0)


def _answer(folder: str, task: bytes) -> bytes:
    try:
        os.chdir(folder)
        function, item = pickle.loads(task)
        return pickle.dumps((True, function(item)))
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return pickle.dumps((False, error))
