import hashlib
import shutil
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import samehand
from samehand.cli import main
from samehand.evidence import wording
from samehand.report.charts import Axis
from samehand.report.verdicts import verdict

MARKUP = '<img src=x onerror="alert(1)">{{7*7}}'


class Report(HTMLParser):
    """A report's text and pictures. Reading one checks that it runs nothing and loads nothing."""

    def __init__(self, path):
        super().__init__()
        self.text, self.pictures, self.sections = "", [], []
        source = path.read_text(encoding="utf-8")
        assert "url(" not in source
        assert "@import" not in source
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag not in ("script", "iframe", "object")
        assert not any(name.startswith("on") for name in attributes)
        assert all(attributes.get(name, "data:").startswith("data:") for name in ("src", "href"))
        self.pictures += [attributes["alt"]] if tag == "img" else []
        self.sections += [attributes["id"]] if "id" in attributes else []

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def reported(tmp_path, monkeypatch, capsys):
    # Starting workers for each of these small commands would take longer than the commands do.
    monkeypatch.setattr(samehand.Runner, "_executor", lambda self, *_: self._local_executor(in_process=True))

    def run(*arguments, status=0):
        command = [*map(str, arguments), "--report", str(tmp_path / "report.html")]
        monkeypatch.setattr("sys.argv", ["samehand", *command])
        with pytest.raises(SystemExit) as stop:
            main(command)
        assert stop.value.code == status, capsys.readouterr().err
        return Report(tmp_path / "report.html") if status < 2 else capsys.readouterr().err

    return run


@pytest.fixture(scope="module")
def gallery(synthetic_example, tmp_path_factory):
    """Its scans are gone, so a report has only its stored ink to show."""
    folder = tmp_path_factory.mktemp("reported")
    with samehand.Gallery(folder / "example.gallery") as gallery:
        gallery.enroll(shutil.copytree(synthetic_example.known, folder / "known"))
        gallery.rename("synthetic-a", MARKUP)
    shutil.rmtree(folder / "known")
    return gallery.path


@pytest.fixture
def note(synthetic_example):
    return synthetic_example.questioned / "synthetic-note-1.png"


def test_a_comparison_shows_all_that_an_examiner_signs(reported, note, synthetic_example, tmp_path):
    known, note = synthetic_example.known / "synthetic-b", shutil.copy(note, tmp_path / f"{MARKUP}.png")
    facts = {"--case": "7/27", "--examiner": "Ø & <b>", "--date": "4 May", "--remarks": MARKUP}
    options = [text for pair in facts.items() for text in pair]
    report = reported("compare", note, known, "--exhibit", "Q1", "--exhibit", "K1", *options)
    result = samehand.compare(note, known)
    assert report.sections == ["conclusion", "pages", "score", "why", "habits", "limits", "repeat"]
    wanted = [
        *facts.values(),
        f"Q1 {note}, page 1",
        f"K1 {known}/synthetic-b-2.png, page 1",
        wording.SAME_WRITER,
        wording.DIFFERENT_WRITERS,
        result.support.capitalize(),
        result.population,
        "Measured error rates",
        "Loop roundness",
        "Signatures are out of scope",
        f"samehand {samehand.__version__}",
        "samehand compare",
        *(hashlib.sha256(file.read_bytes()).hexdigest() for file in (note, *known.iterdir())),
    ]
    assert [text for text in wanted if text not in report.text] == []
    assert (
        report.pictures.count("A questioned shape") == report.pictures.count("The nearest known shape") == 12
    )


def test_a_duplicate_is_given_no_reasons(reported, note):
    report = reported("compare", note, note)
    assert "same sheet" in report.text
    assert "Likelihood ratio:" not in report.text
    assert "A questioned shape" not in report.pictures


def test_another_method_borrows_no_ratio_and_no_reasons(reported, note, synthetic_example):
    report = reported("compare", note, synthetic_example.known / "synthetic-b", "--method", "hinge")
    assert "no calibration" in report.text
    assert "Measured error rates" not in report.text
    assert "A questioned shape" not in report.pictures


def test_a_search_shows_candidates_and_failures(reported, gallery, synthetic_example, tmp_path):
    (tmp_path / "empty.png").touch()
    report = reported("identify", gallery, synthetic_example.questioned, tmp_path / "empty.png", status=1)
    assert report.pictures.count("A strip of the writing") == 3 * 4
    assert all(text in report.text for text in (MARKUP, "The file is empty", wording.LEAD_ONLY))


def test_a_lone_claim_gets_the_whole_comparison_from_stored_ink(reported, gallery, note):
    report = reported("verify", gallery, note, "--writer", "synthetic-b")
    assert {"pages", "score", "why", "habits"} <= set(report.sections)
    assert hashlib.sha256(gallery.read_bytes()).hexdigest() in report.text


def test_a_claim_against_too_little_known_writing_is_still_reported(reported, note, synthetic_page, tmp_path):
    with samehand.Gallery(tmp_path / "thin.gallery") as thin:
        thin.enroll(synthetic_page(1, 1, lines=1, text="three small words"), writer="Ana")
    assert "too little" in reported("verify", thin.path, note, "--writer", "Ana").text


def test_a_class_shows_its_doubtful_scripts_side_by_side(reported, gallery, synthetic_example):
    report = reported("verify", gallery, synthetic_example.questioned, "--writer", "synthetic-b")
    assert report.pictures == ["The script", "Known writing"] * 2


def test_a_grouping_shows_a_strip_for_each_member(reported, gallery, synthetic_example):
    report = reported("cluster", gallery, synthetic_example.questioned)
    assert report.pictures == ["A strip of the writing"] * 13
    assert "Like no other" in report.text


def test_an_evaluation_shows_its_plots(reported, gallery):
    report = reported("evaluate", gallery)
    assert report.pictures == ["Detection error trade-off", "Tippett plot"]
    assert "Top-1" in report.text


def test_labels_that_do_not_fit_the_sources_are_refused(reported, note):
    assert "Give one for each" in reported("compare", note, note, "--exhibit", "Q1", status=2)


def test_pages_from_memory_are_reported_from_their_sources(synthetic_page, tmp_path):
    asked, known = synthetic_page(1, 3, lines=3), Image.fromarray(synthetic_page(1, 1, lines=3))
    result = samehand.compare(asked, known)
    with pytest.raises(samehand.SamehandError, match="sources"):
        samehand.write_report(result, tmp_path / "report.html")
    samehand.write_report(result, tmp_path / "report.html", sources=[asked, known])
    assert "why" in Report(tmp_path / "report.html").sections


def test_a_file_that_changed_is_not_shown_in_the_pages_place(note, synthetic_example, tmp_path):
    own = shutil.copy(note, tmp_path)
    result = samehand.compare(own, synthetic_example.known / "synthetic-b")
    shutil.copy(synthetic_example.questioned / "synthetic-note-3.png", own)
    with pytest.raises(samehand.SamehandError, match="changed"):
        samehand.write_report(result, tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()


@given(st.floats(-4, 4))
def test_plain_words_never_say_more_than_the_conclusion(log10_lr):
    conclusion = wording.conclusion(log10_lr)
    said = verdict(conclusion, log10_lr)
    assert said.headline.startswith("Inconclusive") == (conclusion == "inconclusive") == (said.tone == "open")
    assert ("likely if one person" in said.explanation) == wording.support(log10_lr).endswith("same writer")


@given(st.lists(st.integers(-10_000, 10_000).map(lambda number: number / 100), min_size=1))
def test_an_axis_holds_its_values_and_has_ticks(values):
    axis = Axis.over(values)
    assert all(0 < axis.at(value) < 100 for value in values)
    assert 2 <= len(axis.ticks) <= 8
