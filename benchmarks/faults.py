"""Kill `samehand enroll` at random moments, and check the gallery after every kill.

    python benchmarks/faults.py [--kills 200] [--seed 0]

The gallery must open, pass SQLite's own check, hold whole documents only, and keep all that was reported
as enrolled. The same command must then finish the job, and read no stored document again.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from PIL import Image

from samehand import Gallery
from samehand.synthetic.pages import synthetic_page

DOCUMENTS = 16
PAGES = 2


def write_documents(folder: Path) -> None:
    for writer in range(DOCUMENTS):
        first, *others = (
            Image.fromarray(synthetic_page(writer, seed, lines=2, dpi=120)) for seed in range(PAGES)
        )
        (folder / f"synthetic-{writer}").mkdir(parents=True)
        first.save(folder / f"synthetic-{writer}" / "booklet.tif", save_all=True, append_images=others)


def enroll(
    gallery: Path, source: Path, kill_after: float | None, aim: bool = False
) -> tuple[list[dict], bool]:
    """The lines that it printed, and whether it was killed. With `aim`, the kill waits for a write."""
    command = [sys.executable, "-m", "samehand", "enroll", str(gallery), str(source), "--json"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(command, stdout=out, stderr=messages, process_group=0)
        with suppress(subprocess.TimeoutExpired):
            process.wait(kill_after)
        while aim and process.poll() is None and not journal_of(gallery).exists():
            time.sleep(0.0002)
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        messages.seek(0)
        assert process.returncode in (0, -signal.SIGKILL), messages.read().decode()
        out.seek(0)
        return [json.loads(line) for line in out if line.endswith(b"\n")], process.returncode != 0


def journal_of(gallery: Path) -> Path:
    return gallery.with_name(f"{gallery.name}-journal")


def stored_documents(path: Path) -> dict[str, int]:
    """Each document's id by its path, after checking the file."""
    if not path.exists():
        return {}
    with Gallery(path, create=False) as gallery:
        value, documents = gallery.store.database.value, gallery.documents().done
        assert value("PRAGMA integrity_check") == "ok"
        assert all(document.pages == PAGES for document in documents), "a document is not whole"
        for table in ("inks", "readings", "sketches"):
            assert value(f"SELECT count(*) FROM {table}") == PAGES * len(documents), f"{table} is not whole"
        return {document.path: document.id for document in documents}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        source, gallery = Path(folder, "synthetic"), Path(folder, "killed.gallery")
        write_documents(source)
        enroll(Path(folder, "warm.gallery"), source, None)
        began = time.monotonic()
        enroll(Path(folder, "timed.gallery"), source, None)
        whole_run = time.monotonic() - began
        before: dict[str, int] = {}
        while counts["kills"] < arguments.kills or before:
            moment = (
                chance.uniform(0, whole_run * (1 - 0.6 * len(before) / DOCUMENTS))
                if counts["kills"] < arguments.kills
                else None
            )
            lines, killed = enroll(gallery, source, moment, aim=moment is not None and chance.random() < 0.5)
            counts["kills"] += killed
            counts["kills in the middle of a write"] += killed and journal_of(gallery).exists()
            after = stored_documents(gallery)
            assert before.items() <= after.items(), "a stored document was lost or stored again"
            assert {line["path"] for line in lines} <= after.keys(), "a reported document is missing"
            # A document that was read again would list its pages as skipped.
            assert not any(line["skipped"] for line in lines), "a stored document was read again"
            before = after
            if not killed:
                assert len(after) == DOCUMENTS, "the job ended unfinished"
                counts["jobs finished"] += 1
                gallery.unlink()
                before = {}
    for name, count in counts.items():
        print(f"{count:5} {name}")
    print("After every kill the gallery opened, with whole documents only and none lost or read again.")


if __name__ == "__main__":
    main()
