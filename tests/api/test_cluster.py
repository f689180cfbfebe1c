import csv
import json

import pytest
from PIL import Image

import samehand
from samehand.api import grouper
from samehand.cli import main

PAGES = {"a1": (0, 1), "a2": (0, 2), "a3": (0, 3), "=b1": (1, 1), "b2": (1, 2), "lone": (5, 3)}


@pytest.fixture(scope="module")
def pile(synthetic_page, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pile")
    for name, page in PAGES.items():
        Image.fromarray(synthetic_page(*page)).save(folder / f"{name}.png")
    Image.fromarray(synthetic_page(1, 2, dpi=150, pen=0.5)).save(folder / "rescan-of-b2.jpg")
    (folder / "broken.png").write_bytes(b"")
    return folder


@pytest.fixture(scope="module")
def grouping(pile, runner):
    return samehand.cluster(pile, runner=runner)


def names(grouping):
    return [
        {member.path.rsplit("/")[-1].split(".")[0] for member in group} for group in grouping.groups.values()
    ]


def test_hands_are_found_and_a_lone_page_stays_alone(grouping):
    assert names(grouping) == [{"a1", "a2", "a3"}, {"=b1", "b2", "rescan-of-b2"}, {"lone"}]
    assert all(member.strength > 0 for member in grouping.done)
    assert [failure.path.endswith("broken.png") for failure in grouping.failures] == [True]


def test_a_duplicate_is_not_counted(grouping):
    [copy] = [member for member in grouping.done if member.duplicate_of]
    assert (copy.duplicate_of.endswith("b2.png"), copy.group_size) == (True, 2)


def test_two_captures_of_one_sheet_make_no_group(pile, runner):
    twice = samehand.cluster([pile / "b2.png", pile / "rescan-of-b2.jpg", pile / "a1.png"], runner=runner)
    assert [member.group_size for member in twice] == [1, 1, 1]


def test_the_manifest_enrols_each_group_as_a_writer(grouping, pile, empty_gallery):
    manifest = pile / "groups.csv"
    grouping.save_manifest(manifest)
    assert "./=b1.png" in [row["path"] for row in csv.DictReader(manifest.read_text().splitlines())]
    assert not empty_gallery.enroll(manifest).failures
    found = [(writer.writer and writer.writer[:6], writer.documents) for writer in empty_gallery.writers()]
    assert found == [("hand-1", 3), ("hand-2", 2), (None, 1)]


def test_a_gallery_is_a_source_beside_files(example_gallery, synthetic_example, pile, runner):
    again = synthetic_example.known / "synthetic-c" / "synthetic-c-1.png"
    found = samehand.cluster([example_gallery, pile / "a3.png", again], runner=runner)
    assert names(found)[0] == {"synthetic-a-1", "synthetic-a-2", "a3"}
    assert (len(found.groups), sum(bool(member.duplicate_of) for member in found)) == (5, 1)


@pytest.mark.parametrize("neighbourhood", [4, 6])
def test_neighbourhoods_give_what_every_pair_gives(example_gallery, runner, monkeypatch, neighbourhood):
    whole = samehand.cluster(example_gallery, runner=runner)
    monkeypatch.setattr(grouper, "WHOLE_UP_TO", 3)
    monkeypatch.setattr(grouper, "NEIGHBOURHOOD", neighbourhood)
    assert names(samehand.cluster(example_gallery, runner=runner)) == names(whole)


def test_a_hand_cut_by_neighbourhoods_is_joined_in_a_later_round(synthetic_page, runner, monkeypatch):
    for name, value in {"WHOLE_UP_TO": 3, "NEIGHBOURHOOD": 4, "SPEAKERS": 2}.items():
        monkeypatch.setattr(grouper, name, value)
    found = samehand.cluster([synthetic_page(0, seed) for seed in range(1, 8)], runner=runner)
    assert {member.group_size for member in found} == {7}


def test_one_document_is_alone(pile):
    [member] = samehand.cluster(pile / "a1.png")
    assert (member.group, member.group_size, member.next_group) == (1, 1, None)


def test_a_method_with_no_calibration_is_refused(pile):
    with pytest.raises(samehand.SamehandError, match="needs likelihood ratios"):
        samehand.cluster(pile, method="hinge")


def test_the_command_prints_the_promised_keys(example_gallery, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["cluster", str(example_gallery), "--json"])
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert (stop.value.code, len(lines)) == (0, 10)
    assert all({"path", "pages", "group", "strength"} <= line.keys() for line in lines)


def test_the_manifest_does_not_replace_its_source(tmp_path, capsys):
    (source := tmp_path / "pages.csv").write_text("path\na.png\n")
    with pytest.raises(SystemExit):
        main(["cluster", str(source), "--manifest", str(source)])
    assert ("would replace" in capsys.readouterr().err, source.read_text()) == (True, "path\na.png\n")
