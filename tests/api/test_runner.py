import os
import subprocess
import sys
from functools import partial

import pytest

from samehand import Runner, SamehandError

# A worker imports its function by name, so these tests hand it Python's own.
run = partial(eval)


def test_outcomes_keep_their_order_and_progress_is_told():
    told = []
    runner = Runner(2, progress=lambda *step: told.append(step))
    assert list(runner.map(abs, range(-40, 0), "Turning")) == list(range(40, 0, -1))
    assert told[0] == ("Turning", 0, 40)
    assert told[-1] == ("Turning", 40, 40)


def test_items_are_taken_only_as_they_are_needed(runner):
    taken = []
    outcomes = runner.map(abs, (taken.append(n) or n for n in range(10_000)), total=10_000)
    next(outcomes)
    outcomes.close()
    assert len(taken) < 20


def test_one_item_needs_no_worker_unless_isolation_is_asked_for():
    own = "__import__('os').getpid()"
    assert list(Runner().map(run, [own])) == [os.getpid()]
    assert list(Runner(isolate=True).map(run, [own])) != [os.getpid()]


def test_an_exception_comes_back(runner):
    with pytest.raises(ZeroDivisionError):
        list(runner.map(run, ["1", "1 / 0"]))


def test_what_a_worker_prints_does_not_spoil_its_reply(runner):
    assert list(runner.map(run, ["__import__('os').write(1, b'noise')", "2"])) == [5, 2]


def test_a_crash_costs_one_item(runner):
    items = ["1", "__import__('os').kill(__import__('os').getpid(), 9)", "3", "4"]
    assert list(runner.map(run, items, on_crash=lambda item: "lost")) == [1, "lost", 3, 4]
    with pytest.raises(SamehandError, match="worker process died"):
        list(runner.map(run, items))


def test_a_plain_script_needs_no_main_guard(synthetic_example, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import samehand\nprint('started')\n"
        f"print(len(samehand.embed({str(synthetic_example.questioned)!r}).vectors))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["started", "3"], "")
