"""The one place that spreads work: over this machine's cores, or over a Dask cluster."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from functools import cache, partial
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from samehand.api.worker import Worker, WorkerLostError, can_fork
from samehand.errors import SamehandError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with what is being done, the steps done and the steps in all."""
Submit: TypeAlias = Callable[[Callable[[Any], Any], Any], Callable[[], Any]]
"""Starts a function on an item, and gives a call that waits for the outcome."""

QUEUED_PER_WORKER = 8
"""Enough that one slow item does not idle the others, and few enough that memory stays flat."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _untold(label: str, done: int, total: int) -> None:
    pass


class Runner:
    """Where work is done, and who is told of its progress. Worker processes stay warm between calls.

    Args:
        workers: Processes on this machine; one for each core by default.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        progress: Called with a label, the steps done and the steps in all.
        isolate: Use worker processes even for a page or two, as a server should.
        fork: Start workers as copies of this process where that is safe, which spares each its imports.
            The process must have been started with one thread for OpenCV and for OpenBLAS.
    """

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        *,
        isolate: bool = False,
        fork: bool = False,
    ) -> None:
        if workers is not None and workers < 1:
            raise SamehandError("The number of workers must be 1 or more.")
        self.workers = workers or usable_cores()
        self.scheduler = scheduler
        self.progress: Progress = progress or _untold
        self.isolate = isolate
        self.fork = fork
        self._idle: deque[Worker] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def map(
        self,
        function: Callable[[Item], Outcome],
        items: Iterable[Item],
        label: str = "",
        *,
        total: int | None = None,
        on_crash: Callable[[Item], Outcome] | None = None,
        inline_up_to: int = 1,
    ) -> Iterator[Outcome]:
        """The function's outcome for each item, in order. Its exceptions are raised here.

        `on_crash` gives the outcome for an item that killed its worker. Up to `inline_up_to` items are
        done in this process if no worker is at hand, because starting one takes longer than a page does.
        """
        if total is None:
            items = items if isinstance(items, Sized) else list(items)
            total = len(items)
        if total == 0:
            return
        remaining = iter(items)
        with self._executor(total, inline_up_to) as (submit, width):
            started = ((item, submit(function, item)) for item in remaining)
            waiting = deque(islice(started, width * QUEUED_PER_WORKER))
            done = 0
            self.progress(label, done, total)
            while waiting:
                item, wait = waiting.popleft()
                try:
                    outcome = wait()
                except WorkerLostError:
                    if on_crash is None:
                        raise SamehandError(
                            "A worker process died, most likely for lack of memory. Use fewer --workers."
                        ) from None
                    outcome = on_crash(item)
                waiting.extend(islice(started, 1))
                done += 1
                self.progress(label, done, total)
                yield outcome

    @contextmanager
    def on_all_cores(self) -> Iterator[None]:
        """For heavy linear algebra in this process, which the command line starts with one thread."""
        from threadpoolctl import threadpool_limits

        with threadpool_limits(self.workers if self.fork else None, user_api="blas"):
            yield

    def local(self, *, quiet: bool = False) -> "Runner":
        """This machine's worker processes, for what must be done here though there is a scheduler."""
        local = copy(self)
        local.scheduler, local.isolate = None, True
        if quiet:
            local.progress = _untold
        return local

    def close(self) -> None:
        """Stop the warm workers now. They also stop when the runner is no longer used."""
        _close_all(self._idle)

    def _executor(self, total: int, inline_up_to: int) -> AbstractContextManager[tuple[Submit, int]]:
        if self.scheduler:
            from samehand.api.remote import dask_executor

            return dask_executor(self.scheduler)
        if self.fork and can_fork():
            self._idle.extend([Worker(fork=True) for _ in range(min(total, self.workers) - len(self._idle))])
        return self._local_executor(in_process=total <= inline_up_to and not (self.isolate or self._idle))

    @contextmanager
    def _local_executor(self, *, in_process: bool) -> Iterator[tuple[Submit, int]]:
        busy: set[Worker] = set()
        stopped = False

        def call(function: Callable[[Any], Any], item: Any) -> Any:
            if in_process:
                return function(item)
            worker = self._take_worker()
            busy.add(worker)
            try:
                return None if stopped else worker.call(function, item)
            finally:
                busy.discard(worker)
                self._idle.append(worker)

        threads = ThreadPoolExecutor(self.workers)
        try:
            with nullcontext() if self.fork else _one_blas_thread():
                yield partial(_submit, threads, call), self.workers
        finally:
            stopped = True
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in list(busy):
                worker.interrupt()  # Waiting here would let a second Ctrl-C spare the others.
            threads.shutdown(wait=not in_process)

    def _take_worker(self) -> Worker:
        while True:
            try:
                worker = self._idle.pop()
            except IndexError:
                return Worker()
            if worker.alive:
                return worker
            worker.close()


_limiting = threading.Lock()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """A page's products are small: more threads would only spin, on the cores that the workers need."""
    # The limit is the whole process's, so only one caller at a time may set it and put it back.
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


def _submit(threads: ThreadPoolExecutor, call: Callable[..., Any], *task: Any) -> Callable[[], Any]:
    return threads.submit(call, *task).result


def _close_all(workers: deque[Worker]) -> None:
    while workers:
        workers.pop().close()
