"""A real scheduler and real workers, on loopback."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

import samehand
from samehand import Runner, SamehandError
from samehand.api import describing, remote

distributed = pytest.importorskip("distributed", reason="needs the dask extra")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments):
            shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                *shared,
                "--scheduler-file",
                "scheduler.json",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in ("ada", "bo")]
        for _ in range(1200):
            if (written := folder / "scheduler.json").exists() and written.read_text().rstrip().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(written.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, workers, client


def test_a_worker_of_another_release_is_refused_by_name(cluster, synthetic_page):
    address, _, client = cluster
    [bo] = [key for key, worker in client.scheduler_info()["workers"].items() if worker["name"] == "bo"]
    client.run(exec, "import samehand; samehand.__version__ = '0.0.1'", workers=[bo])
    with pytest.raises(SamehandError, match=r"worker bo has samehand 0\.0\.1"):
        samehand.embed(synthetic_page(1, 1), runner=Runner(scheduler=address))
    client.run(exec, f"import samehand; samehand.__version__ = {samehand.__version__!r}", workers=[bo])


def test_losing_a_worker_changes_no_result_and_workers_need_no_files(
    cluster, synthetic_example, runner, tmp_path, monkeypatch
):
    address, workers, _ = cluster
    known = shutil.copytree(synthetic_example.known, tmp_path / "known")
    local = samehand.embed(known, runner=runner)

    def packed_and_then_deleted(documents, runner, pack=describing.within_reach):
        packed = list(pack(documents, runner))
        shutil.rmtree(known)
        return packed

    def kill_one(label, done, total):
        if done == 2:
            workers[0].kill()

    monkeypatch.setattr(describing, "within_reach", packed_and_then_deleted)
    spread = samehand.embed(known, runner=Runner(scheduler=address, progress=kill_one))
    assert workers[0].wait(10) != 0
    assert spread.to_dicts() == local.to_dicts()
    np.testing.assert_allclose(spread.vectors, local.vectors, atol=1e-6)


def test_a_scheduler_that_is_gone_gets_a_message(cluster, synthetic_page, monkeypatch):
    address, _, client = cluster
    client.shutdown()
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 0.5)
    with pytest.raises(SamehandError, match="No Dask scheduler answers"):
        samehand.embed(synthetic_page(1, 1), runner=Runner(scheduler=address))
