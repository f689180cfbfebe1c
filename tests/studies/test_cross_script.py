import csv
import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import samehand
from samehand.cli import main
from samehand.studies import cross_script
from samehand.studies.cross_script import PageLines, training_subsets

QUICK = {"hidden": "8", "epochs": "15"}
# Synthetic writing has one alphabet, so the "scripts" are only labels; one of them must stay text everywhere.
OTHER = r"=$\x<b>|$"
ROWS = [
    (f"{writer}-{page}.png", f"w{writer}", "latin" if page < 2 else OTHER)
    for writer in range(3)
    for page in range(4)
]


class InProcess(samehand.Runner):
    def map(self, function, items, label="", **_):
        return map(function, items)


def manifest(folder, rows, name="pages.csv"):
    with (folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([("path", "writer", "script"), *rows])
    return folder / name


def study(folder, out, **keywords):
    return samehand.study(
        "cross-script", folder / "pages.csv", out=out, options=QUICK, runner=InProcess(), **keywords
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory, synthetic_page):
    folder = tmp_path_factory.mktemp("two-scripts")
    for index, (name, _, _) in enumerate(ROWS):
        cv2.imwrite(str(folder / name), synthetic_page(index // 4, index, lines=3))
    (folder / "broken.png").write_bytes(b"not a picture")
    shutil.copy(folder / "0-0.png", folder / "copy.png")
    cv2.imwrite(str(folder / "lone.png"), synthetic_page(9, 0, lines=3))
    manifest(folder, [*ROWS, ("broken.png", "w9", "latin"), ("lone.png", "w9", OTHER)])
    return folder


@pytest.fixture(scope="module")
def done(folder):
    return study(folder, folder / "out")


def test_it_writes_the_four_tables_and_two_figures_for_both_directions(folder, done):
    out = folder / "out"
    assert {path.name for path in out.iterdir()} == {*done.files, "cells"}
    tables = json.loads((out / "results.json").read_text())["tables"]
    for name in ("top-1", "top-2", "top-5", "verification"):
        rows = list(csv.DictReader((out / f"{name}.csv").open()))
        assert len(rows) == 2 * 2 * 5
        assert [float(row["C1+C2+C3"]) for row in rows] == [row["C1+C2+C3"] for row in tables[name]]
    assert {row["rule"] for row in tables["fusion-rules"]} == {
        "sum",
        "max",
        "min",
        "median",
        "vote",
        "product",
    }
    assert [row["features"] for row in tables["features"]] == [*range(1, 24)] * 2
    assert all(cv2.imread(str(out / name)).std() > 10 for name in ("top-n.png", "features.png"))
    assert all(
        row["top-1"] >= 80 and row["verification"] >= 80 for row in done.headline if row["per"] == "page"
    )


def test_the_last_point_of_the_curve_is_the_table_s_c3(folder, done):
    curve = json.loads((folder / "out/results.json").read_text())["tables"]["features"][22]
    assert {row["classifier"]: row["C3"] for row in done.tables["top-1"][:5]}.items() <= curve.items()


def test_the_splits_keep_the_scripts_apart_and_balance_the_pairs(folder, done):
    for split in json.loads((folder / "out/splits.json").read_text()).values():
        assert len(split["test"]) == len(split["C3"]) == 6
        assert not split["C3"].keys() & split["test"].keys()
        assert np.mean([split["test"][page] == writer for page, writer in split["pairs"]]) == 0.5


def test_a_broken_page_is_listed_and_its_writer_left_out(done):
    assert [failure.path.endswith("broken.png") for failure in done.failures] == [True]
    assert any("w9" in note for note in done.notes)


def test_a_script_s_name_stays_text(folder, done):
    assert "<b>" not in (folder / "out/summary.md").read_text()
    assert not any(row[0].startswith("=") for row in csv.reader((folder / "out/top-1.csv").open()))


def test_a_stopped_study_does_only_what_is_left_and_gives_the_same_answers(
    folder, done, tmp_path, monkeypatch
):
    out = shutil.copytree(folder / "out", tmp_path / "out")
    missing, cut_short, *_ = [
        path for path in sorted((out / "cells").iterdir()) if b"f_measures" in path.read_bytes()
    ]
    missing.unlink()
    cut_short.write_bytes(cut_short.read_bytes()[:-3])
    fits, identifier = [], cross_script._identifier
    monkeypatch.setattr(cross_script, "_identifier", lambda trial: fits.append(trial) or identifier(trial))
    study(folder, out)
    assert len(fits) == 2
    assert (out / "results.json").read_bytes() == (folder / "out/results.json").read_bytes()


def test_a_folder_of_another_study_or_of_other_files_is_refused(folder, done):
    with pytest.raises(samehand.SamehandError, match="differs in its seed"):
        study(folder, folder / "out", seed=1)
    with pytest.raises(samehand.SamehandError, match="holds other files"):
        study(folder, folder)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row for row in ROWS if row[2] == "latin"], "two scripts, and the manifest has 1: latin"),
        (ROWS[2:], "No latin page: w0"),
        ([*ROWS, ("lone.png", "w1", "")], "a `script` in every row"),
        (ROWS[:4], "two writers"),
        ([*ROWS, ("copy.png", "w0", OTHER)], "copy.png"),
    ],
)
def test_a_manifest_that_cannot_support_the_study_is_refused_before_any_work(
    folder, tmp_path, capsys, rows, message
):
    with pytest.raises(SystemExit) as stop:
        main(
            ["study", "cross-script", str(manifest(folder, rows, "bad.csv")), "--out", str(tmp_path / "out")]
        )
    assert stop.value.code == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@given(st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=4), min_size=1, max_size=4))
def test_training_subsets_are_nested_and_hold_every_writer(lines):
    pages = [PageLines("", str(writer), np.zeros(count)) for writer, own in enumerate(lines) for count in own]
    subsets, by_pages = training_subsets(pages, np.random.default_rng(0))
    first, second, third = (
        {(page, line) for page, own in subset.items() for line in own} for subset in subsets
    )
    assert first <= second <= third
    assert len({pages[page].writer for page in subsets[0]}) == len(lines)
    assert by_pages == (min(map(len, lines)) >= 3)
    if by_pages:
        assert [len(subset) for subset in subsets] == [len(lines), 2 * len(lines), 3 * len(lines)]
    else:
        assert len(third) == sum(map(sum, lines))
