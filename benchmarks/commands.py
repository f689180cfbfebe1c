"""Time each verb as a command, in Python and over HTTP, on a small and on a large input.

    python benchmarks/commands.py [--data ../shared/data] [--only small large]

A command's time includes starting Python. The API's workers and the server are warm.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx2
from speed import SAMEHAND, run, use_bytecode, wall

import samehand
from samehand.pages.document import Document
from samehand.pages.sources import find_documents

INSPECTED = 12
"""Drawing a page takes as long as describing many."""


@contextmanager
def serving(gallery: Path) -> Iterator[str]:
    """A workbench on loopback. Gives its link."""
    command = [*SAMEHAND, "serve", gallery, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)


def client_of(link: str) -> httpx2.Client:
    address, token = link.split("/#token=")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=f"{address}/api", headers=headers, timeout=600, trust_env=False)


def post(client: httpx2.Client, route: str, **fields: Sequence[Document]) -> None:
    files = [(name, (one.path, Path(one.path).read_bytes())) for name in fields for one in fields[name]]
    writers = json.dumps([document.writer for document in fields.get("files", ())])
    answer = client.post(route, files=files, data={"writers": writers}).raise_for_status()
    assert not answer.text.splitlines()[-1].startswith('{"error"'), answer.text[-300:]


def manifest(path: Path, documents: Sequence[Document]) -> Path:
    path.write_text("\n".join(["path,writer", *(f"{one.path},{one.writer}" for one in documents)]))
    return path


def measure(known: list[Document], asked: list[Document], folder: Path) -> None:
    known_list, asked_list = manifest(folder / "known.csv", known), manifest(folder / "asked.csv", asked)
    own, few = known[: max(1, len(known) // 10)], asked[:INSPECTED]
    pair, gallery, page = (
        [asked[0].path, *(one.path for one in own)],
        folder / "gallery",
        folder / "report.html",
    )
    runner = samehand.Runner(isolate=True)
    with (
        closing(runner),
        samehand.Gallery(folder / "python.gallery", runner=runner) as opened,
        serving(folder / "http.gallery") as link,
        client_of(link) as client,
    ):
        http, verb = partial(post, client), lambda name: partial(getattr(samehand, name), runner=runner)

        def row(title: str, command: list[object], *calls: Callable[[], object]) -> None:
            seconds = [run(*SAMEHAND, *command)[0], *(wall(call, 1) for call in calls)]
            print(
                f"| {title} | " + " | ".join(f"{taken:.2f}" for taken in seconds) + " |" * (4 - len(seconds))
            )

        comparing = (
            partial(verb("compare"), asked[0], own),
            partial(http, "compare", questioned=asked[:1], known=own),
        )
        reporting = (
            lambda: samehand.write_report(comparing[0](), page, runner=runner),
            partial(http, "report", questioned=asked[:1], known=own),
        )
        for warm_up in reporting:
            warm_up()
        run(*SAMEHAND, "compare", *pair[:2], "--report", page)  # Numba compiles once.
        row(f"`compare`, 1 with {len(own)}", ["compare", *pair], *comparing)
        row("The same with a report", ["compare", *pair, "--report", page], *reporting)
        for name, documents, listed in (
            ("enroll", known, known_list),
            ("identify", asked, asked_list),
            ("verify", asked, asked_list),
        ):
            calls = (
                partial(getattr(opened, name), documents),
                partial(http, f"galleries/http/{name}", files=documents),
            )
            row(f"`{name}` {len(documents)}", [name, gallery, listed], *calls)
        row("`enroll` again", ["enroll", gallery, known_list], partial(opened.enroll, known))
        row(
            "`gallery list`",
            ["gallery", "list", gallery],
            opened.writers,
            partial(client.get, "galleries/http"),
        )
        row(
            f"`cluster` {len(known)}",
            ["cluster", known_list],
            partial(verb("cluster"), known),
            partial(http, "groups", files=known),
        )
        row(
            f"`embed` {len(asked)}",
            ["embed", asked_list, "-o", folder / "v.npz"],
            partial(verb("embed"), asked),
        )
        row(
            f"`evaluate` {len(asked)} against the gallery",
            ["evaluate", "--known", gallery, "--questioned", asked_list],
            partial(verb("evaluate"), known=gallery, questioned=asked),
        )
        row(
            f"`inspect` {len(few)}, with pictures",
            ["inspect", *(one.path for one in few), "--out", folder / "drawn"],
            partial(verb("inspect"), few),
        )
        if len(known) > INSPECTED:
            row(
                f"`train` {len(asked)}",
                ["train", asked_list, "-o", folder / "model"],
                partial(verb("train"), asked),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=("small", "large"), default=("small", "large"))
    arguments = parser.parse_args()
    data = Path(os.path.realpath(arguments.data))
    forms = [
        find_documents(data / "wild" / f"cairo_forms_{writer}_{number}.png", writer=writer)[0]
        for writer, number in (("w1", 1), ("w2", 1), ("w1", 2))
    ]
    trial = data / "eval" / "trials" / "slow-to-fast"
    inputs = {
        "small": (forms[:2], forms[2:]),
        "large": (find_documents(trial / "known.csv"), find_documents(trial / "questioned.csv")),
    }
    with tempfile.TemporaryDirectory() as folder:
        use_bytecode(Path(folder))
        for size in arguments.only:
            print(f"| Seconds, {size} | Command | Python | HTTP |\n|---|--:|--:|--:|")
            Path(folder, size).mkdir()
            measure(*inputs[size], Path(folder, size))


if __name__ == "__main__":
    main()
