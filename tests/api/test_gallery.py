import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest

import samehand
from samehand import Failure, Gallery, SamehandError
from samehand.api import searching

pytestmark = pytest.mark.usefixtures("synthetic_calibration")


def pages_by_writer(gallery):
    return {entry.writer: entry.pages for entry in gallery.writers()}


def test_a_new_gallery_is_one_file_for_its_owner_alone(example_gallery):
    assert stat.S_IMODE(example_gallery.stat().st_mode) == 0o600
    assert list(example_gallery.parent.iterdir()) == [example_gallery]


def test_enrolling_again_reads_no_page(gallery, synthetic_example, monkeypatch):
    before = gallery.path.read_bytes()
    monkeypatch.setattr(gallery.runner, "_take_worker", None)
    assert {result.status for result in gallery.enroll(synthetic_example.known)} == {"already-enrolled"}
    assert gallery.path.read_bytes() == before


def test_another_capture_of_a_sheet_is_stored_once(gallery, synthetic_page):
    [result] = gallery.enroll(synthetic_page(0, 1, lines=10, dpi=150), writer="synthetic-a")
    assert result.status == "duplicate"
    assert pages_by_writer(gallery)["synthetic-a"] == 2


def test_a_page_under_two_writers_is_reported_and_its_document_stays_out(
    gallery, synthetic_page, as_pdf, tmp_path
):
    booklet = as_pdf(tmp_path / "booklet.pdf", [synthetic_page(7, 1), synthetic_page(0, 1, lines=10)])
    refused, enrolled = gallery.enroll([booklet, synthetic_page(7, 2)], writer="new")
    assert "under the writer synthetic-a" in refused.error
    assert (enrolled.status, pages_by_writer(gallery)["new"]) == ("enrolled", 1)


def test_an_unlabelled_document_is_found_and_can_be_named_later(gallery, synthetic_page):
    gallery.enroll(synthetic_page(7, 1))
    [result] = gallery.identify(synthetic_page(7, 2))
    assert (result.candidates[0].writer, result.candidates[0].path, result.match) == (None, "<array 1>", None)
    gallery.enroll(synthetic_page(7, 1), writer="named")
    assert None not in pages_by_writer(gallery)
    assert gallery.identify(synthetic_page(7, 2))[0].candidates[0].writer == "named"


def test_enrolling_points_out_a_page_that_is_unlike_the_writers_others(gallery, synthetic_page):
    [result] = gallery.enroll(synthetic_page(2, 5), writer="synthetic-b")
    assert any("disagrees" in note for note in result.notes)


def test_identify_matches_a_known_writer_and_not_a_stranger(gallery, synthetic_example):
    known, _, stranger = gallery.identify(synthetic_example.questioned, top=2)
    assert (known.decision, known.match, len(known.candidates)) == ("match", "synthetic-b", 2)
    assert (stranger.decision != "match", stranger.match) == (True, None)


def test_candidates_are_scored_as_compare_scores_them(gallery, synthetic_example, synthetic_page):
    [result] = gallery.identify(synthetic_page(1, 3), top=0)
    assert len(result.candidates) == 5
    for candidate in (result.candidates[0], result.candidates[-1]):
        alone = samehand.compare(synthetic_page(1, 3), synthetic_example.known / candidate.writer)
        assert (candidate.score, candidate.log10_lr) == pytest.approx((alone.score, alone.log10_lr), abs=1e-4)


def test_a_large_gallerys_shortlist_gives_the_same_first_answers(gallery, synthetic_page, monkeypatch):
    [whole] = gallery.identify(synthetic_page(1, 3), top=1)
    monkeypatch.setattr(searching, "WHOLE_UP_TO", 0)
    monkeypatch.setattr(searching, "SHORTLIST", 2)
    with Gallery(gallery.path) as large:
        [short] = large.identify(synthetic_page(1, 3), top=1)
        [claim] = large.verify(
            synthetic_page(1, 3), writer=gallery.identify(synthetic_page(1, 3))[0].candidates[-1].writer
        )
    assert short.candidates[0].score == pytest.approx(whole.candidates[0].score, abs=1e-5)
    assert (short.match, short.searched, claim.more_like.writer) == (whole.match, 5, "synthetic-b")


def test_an_enrolled_sheet_is_not_evidence_for_its_own_writer(empty_gallery, synthetic_page):
    empty_gallery.enroll(synthetic_page(1, 1), writer="only")
    [result] = empty_gallery.identify(synthetic_page(1, 1, dpi=150))
    assert (result.decision, result.candidates[0].log10_lr, len(result.duplicates)) == ("undecided", None, 1)
    assert empty_gallery.verify(synthetic_page(1, 1), writer="only")[0].conclusion == "duplicate"


def test_a_writer_known_only_in_capitals_is_not_excluded(empty_gallery, synthetic_page):
    for writer in (0, 2, 3):
        empty_gallery.enroll(synthetic_page(writer, 1, capitals=writer == 0), writer=str(writer))
    assert empty_gallery.identify(synthetic_page(0, 3))[0].decision == "undecided"


def test_single_lines_are_pooled(empty_gallery, synthetic_page):
    scores = []
    for seeds in ([10], range(11, 17)):
        empty_gallery.enroll([synthetic_page(1, seed, lines=1) for seed in seeds], writer="lines")
        scores.append(empty_gallery.verify(synthetic_page(1, 3), writer="lines")[0].score)
    assert pages_by_writer(empty_gallery) == {"lines": 7}
    assert scores[1] > scores[0]


def test_a_booklet_lists_its_blank_page_and_shows_the_page_by_someone_else(
    gallery, synthetic_page, as_pdf, tmp_path
):
    blank = np.full((800, 600), 255, np.uint8)
    pages = [synthetic_page(1, 3), blank, synthetic_page(2, 3), synthetic_page(1, 4)]
    [result] = gallery.verify(as_pdf(tmp_path / "synthetic-b.pdf", pages), writer_from_name=True)
    assert (result.pages, [page.page for page in result.skipped]) == ((1, 3, 4), [2])
    assert ([origin.number for origin in result.odd_pages], result.doubtful) == ([3], True)


def test_a_class_in_one_file_puts_the_doubtful_first_and_lists_who_is_missing(
    gallery, synthetic_page, as_pdf, tmp_path
):
    scripts = as_pdf(tmp_path / "class.pdf", [synthetic_page(writer, 3) for writer in (0, 2, 7)])
    results = gallery.verify(scripts, split_every=1, roster=["synthetic-a", "synthetic-b", "newcomer"])
    swapped, honest, unknown = results
    assert (swapped.writer, swapped.pages, swapped.more_like.writer) == ("synthetic-b", (2,), "synthetic-c")
    assert (honest.writer, honest.more_like, type(unknown)) == ("synthetic-a", None, Failure)
    assert (unknown.pages, unknown.writer) == ((3,), "newcomer")
    assert results.without_known_writing == ("newcomer",)
    assert results.without_script == ("synthetic-c", "synthetic-d", "synthetic-e")


def test_removing_a_writer_leaves_nothing_of_them_in_the_file(gallery):
    with closing(sqlite3.connect(gallery.path)) as raw:
        blobs = raw.execute(
            "SELECT ink, arrays FROM inks NATURAL JOIN readings JOIN pages ON page = pages.id "
            "JOIN documents ON document = documents.id WHERE writer = 'synthetic-c'"
        ).fetchall()
    traces = [blob[len(blob) // 2 :][:48] for pair in blobs for blob in pair] + [b"synthetic-c"]
    traces = [trace for trace in traces if trace in gallery.path.read_bytes() and len(set(trace)) > 8]
    assert len(traces) >= 3
    assert len(gallery.remove("synthetic-c")) == 2
    assert not any(trace in gallery.path.read_bytes() for trace in traces)


def test_a_removal_with_one_wrong_name_removes_nobody(gallery):
    with pytest.raises(SamehandError, match="Did you mean synthetic-"):
        gallery.remove("synthetic-a", "synthetic-x")
    assert len(gallery.writers()) == 5


def test_renaming_joins_writers_only_when_asked(gallery, synthetic_page):
    gallery.identify(synthetic_page(1, 3))
    with pytest.raises(SamehandError, match="--merge"):
        gallery.rename("synthetic-a", "synthetic-c")
    assert gallery.rename("synthetic-a", "synthetic-c", merge=True).pages == 4
    gallery.rename("synthetic-b", "007")
    assert gallery.identify(synthetic_page(1, 3))[0].candidates[0].writer == "007"


def test_documents_are_labelled_and_removed_by_path_or_id(gallery):
    first, second, third = gallery.documents()[:3]
    assert gallery.label([first.path, third.id], "pair").documents == 2
    assert gallery.remove(documents=[str(second.id)]) == (second,)
    assert "synthetic-a" not in pages_by_writer(gallery)
    with pytest.raises(SamehandError, match="no document 999"):
        gallery.remove(documents=[first.id, 999])


def test_a_fit_is_kept_until_the_gallery_changes(gallery, synthetic_page):
    def fits():
        return gallery.store.database.value("SELECT count(*) FROM fits")

    def identified():
        return gallery.identify(synthetic_page(1, 3), method="hinge")[0]

    first = identified()
    assert (first.decision, first.candidates[0].log10_lr, fits()) == ("undecided", None, 1)
    assert identified().candidates == first.candidates
    for change in (
        lambda: gallery.rename("synthetic-a", "renamed"),
        lambda: gallery.enroll(synthetic_page(2, 5), writer="synthetic-c"),
        lambda: gallery.remove("renamed"),
    ):
        change()
        assert fits() == 0
        assert {candidate.writer for candidate in identified().candidates} == set(pages_by_writer(gallery))
