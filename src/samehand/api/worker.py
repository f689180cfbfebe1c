"""A worker process, and the handle by which the runner talks to it.

Workers are plain subprocesses, not `multiprocessing` ones. So the caller's script is never imported
again (it needs no `__main__` guard), and when a worker dies we know which item it was working on.
Only our own two processes write to the pipes that are unpickled here.
"""

import ctypes
import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

# The runner starts a worker for each core, so each keeps to one thread.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "NUMBA_NUM_THREADS"), "1"
)
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# Ctrl-C is for the parent, which then stops its workers.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "from samehand.api.worker import serve; serve()"
)

_silence: int | None = None
"""Where the watchdog writes its traceback. None outside a worker, which is the only thing it may end."""


class WorkerLostError(Exception):
    """The process died while it worked on an item."""


def can_fork() -> bool:
    """A fork keeps one thread, and any lock that another held stays locked in the copy for ever."""
    has_thread_pools = "torch" in sys.modules or "numba" in sys.modules
    return sys.platform == "linux" and threading.active_count() == 1 and not has_thread_pools


class _Fork:
    """A copy of this process, with as much of `subprocess.Popen` as a worker needs."""

    def __init__(self) -> None:
        (requests, to_child), (from_child, replies) = os.pipe(), os.pipe()
        self._status: int | None = None
        self._pid = os.fork()
        if self._pid == 0:
            try:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                gc.freeze()  # The parent's garbage, such as a connection to a gallery, is not ours to close.
                os.close(to_child)
                os.close(from_child)
                os.environ.update(_ONE_THREAD)
                _serve(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"))
            finally:
                os._exit(1)
        os.close(requests)
        os.close(replies)
        self.stdin, self.stdout = os.fdopen(to_child, "wb"), os.fdopen(from_child, "rb")
        self._lock = threading.Lock()

    def poll(self, *, wait: bool = False) -> int | None:
        with self._lock:
            if self._status is None:
                ended, status = os.waitpid(self._pid, 0 if wait else os.WNOHANG)
                self._status = status if ended else None
            return self._status

    def kill(self) -> None:
        with self._lock:
            if self._status is None:
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> None:
        self.poll(wait=True)


class Worker:
    def __init__(self, *, fork: bool = False) -> None:
        self._process: _Fork | subprocess.Popen[bytes]
        if fork:
            self._process = _Fork()
            return
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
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

    def interrupt(self) -> None:
        """End the process without waiting. The `call` that it was answering does that."""
        self._process.kill()

    def kill(self) -> None:
        self.interrupt()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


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
    _serve(sys.stdin.buffer, os.fdopen(os.dup(1), "wb"))


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer the parent's requests until it goes away."""
    os.dup2(2, 1)  # What a library prints must not land among the replies or the results.
    allow_watchdog()
    _keep_heap()
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.write(_answer(*pickle.load(requests)))
            replies.flush()
    os._exit(0)


def _keep_heap() -> None:
    """glibc would hand every page-sized array back to the system, and fault it in again for the next page."""
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        tune(_MMAP_THRESHOLD, 32 << 20)
        tune(_TRIM_THRESHOLD, 128 << 20)
        # NumPy asks for huge pages under large arrays, and the heap that these leave behind keeps them.
        _ = [np.empty(30 << 20, np.uint8) for _ in range(4)]


def _answer(folder: str, task: bytes) -> bytes:
    try:
        os.chdir(folder)
        function, item = pickle.loads(task)
        return pickle.dumps((True, function(item)))
    except Exception as error:
        error.add_note(f"In the worker:\n{traceback.format_exc()}")
        return pickle.dumps((False, error))
