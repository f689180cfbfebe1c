import csv
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from samehand import Gallery
from samehand.cli import VERBS, main


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        lines = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        assert "fault of its own" not in err
        return SimpleNamespace(status=stop.value.code, out=out, err=err, lines=lines)

    return run


@pytest.fixture(scope="module")
def gallery(synthetic_example, tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("cli") / "example.gallery") as gallery:
        gallery.enroll(synthetic_example.known)
    return gallery.path


@pytest.fixture
def note(synthetic_example):
    return synthetic_example.questioned / "synthetic-note-1.png"


def test_json_lines_have_the_promised_keys(run, gallery, note, synthetic_example):
    [compared] = run("compare", note, synthetic_example.known / "synthetic-b", "--json").lines
    [identified] = run("identify", gallery, note, "--json").lines
    [verified] = run("verify", gallery, note, "--writer", "synthetic-b", "--json").lines
    assert {"score", "log10_lr", "conclusion", "notes"} <= compared.keys()
    assert {"path", "pages", "candidates", "decision", "match"} <= identified.keys()
    assert {"writer", "score", "log10_lr", "path"} <= identified["candidates"][0].keys()
    assert {"path", "pages", "writer", "score", "log10_lr", "conclusion"} <= verified.keys()
    assert verified["log10_lr"] == pytest.approx(compared["log10_lr"], abs=1e-4)
    assert all(line.keys() == {"name", "summary"} for line in run("methods", "--json").lines)


def test_one_bad_file_is_status_1_and_only_bad_files_is_2(run, gallery, note, tmp_path):
    (empty := tmp_path / "empty.png").touch()
    mixed = run("identify", gallery, empty, note, "--json")
    assert (mixed.status, mixed.lines[0].keys(), mixed.lines[1]["path"]) == (
        1,
        {"path", "error", "pages", "writer"},
        str(note),
    )
    for call in (
        ("identify", gallery, empty),
        ("compare", empty, note),
        ("embed", empty, "-o", tmp_path / "v.npz"),
    ):
        alone = run(*call, "--json")
        assert (alone.status, alone.lines[0]["path"]) == (2, str(empty))
        assert "empty" in alone.err


def test_wrong_calls_are_status_2_and_say_what_to_do(run, gallery, note, tmp_path):
    for call, message in {
        ("identify", tmp_path / "none.gallery", note): "no gallery at",
        ("enroll", note, gallery): "Name the gallery first",
        ("identify", gallery, note, "--method", "hing"): "Did you mean hinge?",
        ("identify", gallery, note, "--option", "distance"): "KEY=VALUE",
        ("identify", gallery, note, "--region", "1 2 3"): "region",
        ("identify", gallery, note, "--csv", tmp_path / "none" / "out.csv"): "does not exist",
        ("identify", gallery, gallery, "--csv", note): "is not replaced",
        ("verify", gallery, note): "has no writer",
        ("evaluate", "--known", gallery): "--questioned",
    }.items():
        refused = run(*call)
        assert (refused.status, refused.out) == (2, ""), call
        assert message in refused.err
    assert not list(tmp_path.iterdir())


def test_enroll_shows_the_writers_that_it_inferred(run, synthetic_example, tmp_path):
    shutil.copytree(synthetic_example.known / "synthetic-a", tmp_path / "essays" / "Ada")
    done = run("enroll", tmp_path / "new.gallery", tmp_path / "essays")
    assert (done.status, done.out.splitlines()[1].split()) == (0, ["Ada", "2", "2", "0"])
    assert run("gallery", "rename", tmp_path / "new.gallery", "Ada", "Ada L").status == 0
    listed = run("gallery", "list", tmp_path / "new.gallery", "--json").lines
    assert listed == [{"writer": "Ada L", "documents": 2, "pages": 2}]
    assert len(run("gallery", "remove", tmp_path / "new.gallery", "Ada L", "--json").lines) == 2


@pytest.mark.parametrize("name", ["=1+1", "[bold]x[/red]", "a\x1b[2Jb", "李"])
def test_names_stay_text(run, gallery, note, name, tmp_path, monkeypatch):
    copy = shutil.copy(gallery, tmp_path)
    run("gallery", "rename", copy, "synthetic-b", name)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "400")
    shown = run("identify", copy, note, "--csv", tmp_path / "out.csv")
    assert name.replace("\x1b", "\\x1b") in shown.out
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert row["writer_1"] == ("'=1+1" if name == "=1+1" else name)


def test_a_manifests_other_columns_are_shown(run, gallery, note, tmp_path):
    (manifest := tmp_path / "list.csv").write_text(f"path,shelfmark\n{note},MS 12\n")
    assert "would replace" in run("identify", gallery, manifest, f"--csv={manifest}").err
    assert "shelfmark: MS 12" in run("identify", gallery, manifest).out
    assert run("identify", gallery, manifest, "--json").lines[0]["columns"] == {"shelfmark": "MS 12"}


def test_every_verb_has_help(run):
    listed = run("--help").out
    for verb in VERBS:
        assert f"\n  {verb} " in listed
        assert run(verb, "--help").status == 0


def modules_loaded(*arguments):
    script = (
        "import sys, samehand.cli\ntry: samehand.cli.main()\nfinally: print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_help_and_compare_load_only_what_they_need(note, synthetic_example):
    assert not modules_loaded("--help") & {"numpy", "rich"}
    loaded = modules_loaded("compare", note, synthetic_example.known / "synthetic-b")
    assert not loaded & {"scipy", "sklearn", "skimage", "numba", "matplotlib", "torch", "rich", "pypdfium2"}
    assert sys.platform != "linux" or "pydantic" not in loaded


@pytest.mark.parametrize(
    ("options", "message"), [([], "Missing argument"), (["b", "--workers=0"], "--workers")]
)
def test_a_wrong_call_in_a_process_of_its_own_is_explained_once(options, message):
    done = subprocess.run(
        [sys.executable, "-m", "samehand", "compare", "a", *options], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count(message)) == (2, "", 1)


def test_no_gallery_is_made_until_there_is_something_to_keep(run, note, tmp_path):
    (bad := tmp_path / "bad.png").write_text("not a picture")
    new = tmp_path / "new.gallery"
    assert run("enroll", new, bad).status == 2
    assert not new.exists()
    failed, enrolled = run("enroll", new, bad, note, "--json").lines
    assert ("error" in failed, enrolled["status"], new.exists()) == (True, "enrolled", True)


def test_a_gallery_given_as_a_page_is_named_for_what_it_is(run, gallery):
    assert "This is a gallery" in run("identify", gallery, gallery).err
