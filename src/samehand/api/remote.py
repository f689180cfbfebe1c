"""The runner's work on a Dask cluster. Items travel with their bytes, so workers need no shared disk."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

import samehand
from samehand.api.describing import revision
from samehand.api.runner import Submit
from samehand.api.worker import WorkerLostError, allow_watchdog
from samehand.errors import SamehandError
from samehand.ink.ink import VERSION as INK_VERSION

CONNECT_SECONDS = 10
WAIT_FOR_WORKER_SECONDS = 60


def release() -> str:
    """All that decides how a page is described."""
    return f"samehand {samehand.__version__} (ink {INK_VERSION}, {revision()})"


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise SamehandError("--scheduler needs Dask. Install it: pip install 'samehand[dask]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SamehandError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address "
            "that it prints."
        ) from error
    try:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
        except TimeoutError as error:
            raise SamehandError(f"The cluster has no workers. Start one: dask worker {address}") from error
        _check_workers(client)
        yield partial(_submit, client), max(2, sum(client.nthreads().values()))
    finally:
        client.close()


def _check_workers(client: Any) -> None:
    workers = client.scheduler_info(n_workers=-1)["workers"]
    for address, found in client.run(release, on_error="return").items():
        name = f"{workers.get(address, {}).get('name', address)}"
        if isinstance(found, ImportError | AttributeError):
            raise _refusal(name, "no samehand that can be imported", release())
        if isinstance(found, str) and found != release():  # One that cannot be reached is Dask's to drop.
            raise _refusal(name, found, release())


def _refusal(worker: str, found: str, wanted: str) -> SamehandError:
    return SamehandError(
        f"The Dask worker {worker} has {found}, and this machine has {wanted}. Install that there, "
        "or stop that worker."
    )


def _submit(client: Any, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
    # As bytes, the item is not searched by Dask for tasks, nor opened by a worker of another release.
    future = client.submit(_call, release(), pickle.dumps((function, item)), pure=False)
    return partial(_outcome, future)


def _outcome(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        return pickle.loads(future.result())
    except KilledWorker as error:
        raise WorkerLostError from error
    except (CancelledError, CommClosedError) as error:
        raise SamehandError(
            "The Dask scheduler went away. Start it again, and run the same command."
        ) from error


def _call(wanted: str, task: bytes) -> bytes:
    """On a worker. It checks again, because it may have joined after the start."""
    from distributed import get_worker

    worker = get_worker()
    if release() != wanted:
        raise _refusal(str(worker.name), release(), wanted)
    # A process has one watchdog, and only a nanny starts a worker again.
    if worker.nanny and worker.state.nthreads == 1:
        allow_watchdog()
    function, item = pickle.loads(task)
    # As in a local worker. With more threads, sums round otherwise and results differ in their last digits.
    threadpool_limits(1, user_api="blas")
    return pickle.dumps(function(item))
