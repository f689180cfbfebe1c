import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import samehand
from samehand import Gallery, Model, Runner, SamehandError
from samehand.api import describing
from samehand.api import model as models
from samehand.gallery import database
from samehand.gallery.store import Store

# Workers load this as they start. It makes the decoder die on a page 101 pixels high, and hang on one of 102.
BROKEN_DECODER = """
import ctypes, os, signal
from samehand.pages import reading

def decoded(pixels, *others, page=reading.Page):
    if len(pixels) == 101:
        os.kill(os.getpid(), signal.SIGSEGV)
    if len(pixels) == 102:
        ctypes.PyDLL(None).sleep(600)
    return page(pixels, *others)

reading.Page = decoded
"""
# This one dies as soon as it opens a file whose name says so.
BROKEN_OPENER = """
import os, signal
from samehand.pages import reading

def opened(content, opened=reading.opened):
    if "crash" in getattr(content, "name", ""):
        os.kill(os.getpid(), signal.SIGSEGV)
    return opened(content)

reading.opened = opened
"""


def start_enrolling(gallery, *sources, **options):
    command = [sys.executable, "-m", "samehand", "enroll", "--json", "--workers", "1", gallery, *sources]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def page_count(path):
    with Gallery(path, create=False) as gallery:
        assert gallery.store.database.value("PRAGMA integrity_check") == "ok"
        return sum(document.pages for document in gallery.documents())


def test_a_decoder_that_crashes_or_hangs_costs_only_its_document(synthetic_page, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BROKEN_DECODER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(describing, "DECODING_SECONDS", 2.0)
    pages = [
        np.zeros((102, 50), np.uint8),
        np.zeros((101, 50), np.uint8),
        synthetic_page(1, 1),
        synthetic_page(2, 1),
    ]
    with Gallery(tmp_path / "gallery", runner=Runner(2)) as gallery:
        results = gallery.enroll(pages)
    assert [failure.error for failure in results.failures] == [describing.CRASHED] * 2
    assert [result.path for result in results.done] == ["<array 3>", "<array 4>"]


def test_a_crash_in_a_forked_worker_of_the_command_costs_only_its_document(synthetic_example, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(BROKEN_DECODER)
    Image.new("L", (50, 101)).save(bad := tmp_path / "bad.png")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    with start_enrolling(
        tmp_path / "gallery", bad, min(synthetic_example.questioned.iterdir()), env=environment
    ) as process:
        failed, enrolled = map(json.loads, process.communicate()[0].splitlines())
    assert (process.returncode, failed["error"], enrolled["status"]) == (1, describing.CRASHED, "enrolled")


def test_counting_and_packing_pages_is_left_to_workers(synthetic_example, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BROKEN_OPENER)
    monkeypatch.syspath_prepend(tmp_path)
    good = min(synthetic_example.questioned.iterdir())
    files = [shutil.copy(good, tmp_path / "crash.png"), good]
    with closing(Runner(1, scheduler="never asked")) as runner:
        split = describing.documents_in(files, runner, split_every=1)
        packed = list(describing.within_reach(describing.documents_in(files, runner), runner))
    for documents in (split, packed):
        assert [document.problem for document in documents] == [describing.CRASHED, None]
    assert packed[1].parts[0].content == good.read_bytes()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_enrolling_resumes_after_a_kill_or_ctrl_c(stop, synthetic_example, runner, tmp_path):
    # Tests run as a background job inherit an ignored SIGINT, which a command in a terminal does not.
    as_in_a_terminal = {
        "process_group": 0,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with start_enrolling(tmp_path / "gallery", synthetic_example.known, **as_in_a_terminal) as process:
        process.stdout.readline()
        os.killpg(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    stored = page_count(tmp_path / "gallery")
    with Gallery(tmp_path / "gallery", runner=runner) as gallery:
        statuses = [result.status for result in gallery.enroll(synthetic_example.known)]
    assert stored >= 1
    assert statuses == ["already-enrolled"] * stored + ["enrolled"] * (10 - stored)


def test_workers_do_not_outlive_a_killed_command(synthetic_example, tmp_path):
    with start_enrolling(tmp_path / "gallery", synthetic_example.known, "--workers", "2") as process:
        process.stdout.readline()
        process.kill()
        # The workers share its stderr, so that stays open for as long as any of them lives.
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_a_kill_inside_a_transaction_leaves_no_part_of_it(gallery):
    script = (
        "import os, sys, pathlib; from samehand.gallery.database import Database\n"
        "file = Database(pathlib.Path(sys.argv[1]), create=False); file.rows('PRAGMA cache_size = 1')\n"
        "with file.transaction(): file.rows('DELETE FROM documents'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, gallery.path], check=True)
    assert gallery.path.with_name(f"{gallery.path.name}-journal").exists()
    assert page_count(gallery.path) == 10


def test_the_empty_file_that_an_early_kill_leaves_is_an_empty_gallery(synthetic_page, tmp_path):
    (path := tmp_path / "gallery").touch()
    assert (page_count(path), path.stat().st_size) == (0, 0)
    with Gallery(path) as gallery:
        gallery.enroll(synthetic_page(1, 1))
    assert page_count(path) == 1


def test_a_full_disk_keeps_what_was_stored(gallery, synthetic_example):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (gallery.path.stat().st_size + 1000,) * 2)

    with start_enrolling(gallery.path, synthetic_example.questioned, preexec_fn=fill_the_disk) as process:
        out, err = process.communicate()
    assert (process.returncode, out, page_count(gallery.path)) == (2, "", 10)
    assert "disk is full" in err
    assert len(gallery.enroll(synthetic_example.questioned).done) == 3


def test_two_writers_at_once_and_a_reader_between_them(synthetic_example, tmp_path):
    path = tmp_path / "gallery"
    writers = [start_enrolling(path, synthetic_example.known) for _ in range(2)]
    writers[0].stdout.readline()
    counts = [page_count(path) for _ in range(20)]
    for process in writers:
        process.communicate()
    assert [process.returncode for process in writers] == [0, 0]
    assert 1 <= counts[0] <= counts[-1] <= page_count(path) == 10


def test_a_reader_sees_nothing_of_a_write_until_it_is_whole(gallery, synthetic_page):
    with closing(Store(gallery.path)) as writer, writer.writing():
        writer.label(writer.document_ids(["synthetic-b"]), "renamed")
        assert gallery.identify(synthetic_page(1, 3))[0].candidates[0].writer == "synthetic-b"
    assert gallery.identify(synthetic_page(1, 3))[0].candidates[0].writer == "renamed"


def test_a_gallery_that_stays_locked_says_so(gallery, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with (
        gallery.store.writing(),
        Gallery(gallery.path) as second,
        pytest.raises(SamehandError, match="in use"),
    ):
        second.rename("synthetic-a", "other")


def test_a_read_only_gallery_is_searched_and_left_as_it_is(gallery, runner, synthetic_page, monkeypatch):
    gallery.store.database.rows("UPDATE revision SET name = 'of another release'")
    gallery.path.chmod(0o400)
    if os.access(gallery.path, os.W_OK):  # For root, do what SQLite does for everyone else.
        connect = database._connect
        monkeypatch.setattr(
            database, "_connect", lambda address: connect(address.replace("mode=rw", "mode=ro"))
        )
    before = gallery.path.read_bytes()
    with Gallery(gallery.path, runner=runner) as read_only:
        assert read_only.identify(synthetic_page(1, 3))[0].candidates[0].writer == "synthetic-b"
        with pytest.raises(SamehandError, match="read-only"):
            read_only.enroll(synthetic_page(1, 3))
        with pytest.raises(SamehandError, match="read-only"):
            read_only.remove("synthetic-a")
    assert gallery.path.read_bytes() == before


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def overwritten_in_the_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 4)
        file.write(np.random.default_rng(0).bytes(path.stat().st_size // 2))


def running(statement):
    def change(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as raw:
            raw.execute(statement)

    return change


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (cut_short, "is damaged"),
        (overwritten_in_the_middle, "is damaged"),
        (running("PRAGMA user_version = 99"), "later release"),
        (running("PRAGMA application_id = 0"), "not a samehand gallery"),
        (lambda path: path.write_text("x"), "not a samehand gallery"),
        (lambda path: path.write_text("Dear all,\n" * 500), "not a samehand gallery"),
    ],
)
@pytest.mark.parametrize("verb", ["enroll", "identify"])
def test_a_bad_gallery_gets_a_message_and_is_not_touched(
    harm, message, verb, example_gallery, synthetic_page, tmp_path
):
    harm(path := shutil.copyfile(example_gallery, tmp_path / "gallery"))
    before = path.read_bytes()
    with pytest.raises(SamehandError, match=message), Gallery(path) as gallery:
        getattr(gallery, verb)(synthetic_page(1, 3))
    assert path.read_bytes() == before


def test_one_changed_byte_in_a_description_is_noticed(gallery, synthetic_page):
    run = gallery.store.database.rows
    [(stored,)] = run("SELECT arrays FROM readings WHERE page = 1")
    run("UPDATE readings SET arrays = ? WHERE page = 1", stored[:-1] + bytes([stored[-1] ^ 1]))
    with pytest.raises(SamehandError, match="is damaged"):
        gallery.identify(synthetic_page(1, 3))


def test_a_bad_model_gets_a_message(gallery, monkeypatch):
    model = samehand.train(gallery.path, method="hinge", runner=gallery.runner).model
    whole = model.to_bytes()
    middle = len(whole) // 2
    with monkeypatch.context() as later:
        later.setattr(models, "FORMAT", 99)
        from_later_release = model.to_bytes()
    for stored, message in (
        (whole[:middle], "is damaged"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "is damaged"),
        (from_later_release, "later release"),
        (safetensors.numpy.save({"weight": np.ones(3)}), "not a samehand model"),
        (b"", "not a samehand model"),
    ):
        with pytest.raises(SamehandError, match=message):
            Model.from_bytes(stored)
