"""The manual's examples are run, on synthetic pages under the names that they use."""

import ast
import os
import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image

import samehand
from samehand.api import describing
from samehand.cli import main

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
BLOCK = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def desk(synthetic_page, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")

    def save(name, *pages, **options):
        first, *others = (Image.fromarray(synthetic_page(*page, **options)) for page in pages)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        first.save(folder / name, **({"save_all": True, "append_images": others} if others else {}))

    save("note.jpg", (1, 3))
    save("letter.pdf", (1, 1))
    save("form.png", (1, 2))
    save("class.pdf", (1, 3), (1, 4), (2, 3), (2, 4))
    for writer, student in ((1, "12345"), (2, "12346")):
        save(f"scripts/{student}.pdf", (writer, 3))
        for seed in (1, 2):
            save(f"essays/{student}/{seed}.png", (writer, seed))
    for writer in range(10, 22):
        for seed in (1, 2):
            save(f"labelled/{writer}/{seed}.png", (writer, seed), lines=3, dpi=150)
    shutil.copytree(folder / "essays", folder / "suspects")
    (folder / "roster.csv").write_text("12345\n12346\n")
    (folder / "letters.csv").write_text("path,shelfmark\nletter.pdf,MS 1\nform.png,MS 2\n")
    return folder


def describing_once(describe, described={}):  # noqa: B006 (every copy of the desk has the same files)
    def remembered(recipe, document):
        key = recipe, document.writer, *((part.path, part.number, part.region) for part in document.parts)
        if key not in described:
            described[key] = describe(recipe, document)
        return described[key]

    return remembered


NOT_RUN_HERE = ("model-card", "networks", "studies")
"""Their commands train on the research collections."""
PAGES = [page for page in (ROOT / "README.md", *sorted(DOCS.glob("*.md"))) if BLOCK.search(page.read_text())]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in NOT_RUN_HERE], ids=lambda page: page.stem
)
def test_examples_run(page, desk, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    # Starting workers for each of these small commands would take longer than the commands do.
    monkeypatch.setattr(samehand.Runner, "_executor", lambda self, *_: self._local_executor(in_process=True))
    monkeypatch.setattr(describing, "describe_document", describing_once(describing.describe_document))
    monkeypatch.setattr("samehand.web.server.Server.run", lambda server: server.close())
    monkeypatch.setattr("samehand.cli.serve.Thread", Mock())
    monkeypatch.setattr("signal.signal", Mock())
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program.startswith("scripts/"):  # CI runs them itself.
                assert os.access(ROOT / program, os.X_OK)
                continue
            with pytest.raises(SystemExit) as stop:
                main(arguments)
            assert (program, stop.value.code) == ("samehand", 0), line


def test_listed_messages_are_the_products_own():
    texts = [
        node.value
        for path in Path(samehand.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    listed = re.findall(r"^\| (?!Message )(.+?) \|", (DOCS / "messages.md").read_text(), re.MULTILINE)
    assert len(listed) > 20
    assert [message for message in listed if not any(message in text for text in texts)] == []
