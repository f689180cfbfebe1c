import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest

import samehand
from samehand import Model, SamehandError
from samehand.api import train as training
from samehand.api.model import default_model
from samehand.pages.sources import find_documents


def labelled(synthetic_page, writers, seeds, **options):
    return [
        document
        for writer in writers
        for document in find_documents(
            [synthetic_page(writer, seed, **options) for seed in seeds], writer=f"w{writer}"
        )
    ]


def test_leave_one_out_scores_every_pair_and_draws_its_plots(example_gallery, tmp_path):
    result = samehand.evaluate(example_gallery)
    assert (result.writers, result.questioned, result.top1) == (5, 10, 1)
    assert result.intervals["top1"][0] < 0.6
    result.save_scores(tmp_path / "scores.csv")
    result.save_plots(tmp_path)
    with (tmp_path / "scores.csv").open() as file:
        pairs = list(csv.DictReader(file))
    assert (len(pairs), sum(pair["same_writer"] == "1" for pair in pairs)) == (50, 10)
    assert {path.name for path in tmp_path.glob("*.png")} == {"det.png", "tippett.png"}


def test_a_page_is_never_scored_against_itself(example_gallery):
    apart = samehand.evaluate(known=example_gallery, questioned=example_gallery)
    np.testing.assert_allclose(apart.trial.scores, samehand.evaluate(example_gallery).trial.scores, atol=1e-5)


def test_duplicates_alone_leave_nothing_to_measure(synthetic_page, runner):
    pages, copies = (labelled(synthetic_page, (0, 1), [1], **options) for options in ({}, {"dpi": 150}))
    with pytest.raises(SamehandError, match="No questioned document"):
        samehand.evaluate(pages + copies, runner=runner)
    with pytest.raises(SamehandError, match="No questioned document"):
        samehand.evaluate(known=pages, questioned=copies, runner=runner)


def test_a_fitted_method_is_measured_on_pages_that_it_did_not_see(gallery, monkeypatch):
    from samehand.api import trials

    def watched(trial, model, rows, *others):
        seen.extend(model.was_taught(trial.questioned[row]) for row in rows)
        score(trial, model, rows, *others)

    seen, score = [], trials._score
    monkeypatch.setattr(trials, "_score", watched)
    result = samehand.evaluate(gallery.path, method="hinge", runner=gallery.runner)
    assert (seen, result.cllr) == ([False] * 10, None)


def test_a_saved_model_gives_the_answers_of_the_gallerys_own_fit(gallery, synthetic_page, tmp_path):
    trained = samehand.train(gallery.path, tmp_path / "hinge.model", method="hinge", runner=gallery.runner)
    assert not trained.calibrated
    [own], [saved] = (
        gallery.identify(synthetic_page(1, 3), **choice)
        for choice in ({"method": "hinge"}, {"model": tmp_path / "hinge.model"})
    )
    assert own.candidates == saved.candidates
    with pytest.raises(SamehandError, match="Leave out --method"):
        gallery.identify(synthetic_page(1, 3), method="latent", model=tmp_path / "hinge.model")


@pytest.fixture(scope="module")
def collection(synthetic_page, runner, tmp_path_factory):
    path = tmp_path_factory.mktemp("collection") / "collection.gallery"
    with samehand.Gallery(path, runner=runner) as gallery:
        gallery.enroll(labelled(synthetic_page, range(10, 34), (1, 2), lines=3, dpi=150))
    return path


def test_training_calibrates_on_writers_held_out_of_the_fit(
    collection, synthetic_page, runner, tmp_path, monkeypatch
):
    def watched(self, models, folds):
        seen.extend(
            document.writer in model.taught
            for model, fold in zip(models, folds, strict=True)
            for document in fold
        )
        return scored(self, models, folds)

    seen, scored = [], training._Trainer._scored
    monkeypatch.setattr(training._Trainer, "_scored", watched)
    source = shutil.copy(collection, tmp_path)
    samehand.train(source, tmp_path / "model", method="hinge", population="Synthetic writers.", runner=runner)
    assert seen == [False] * 48
    result = samehand.compare(synthetic_page(1, 3), synthetic_page(1, 1), model=tmp_path / "model")
    assert (result.population, result.log10_lr > 0) == ("Synthetic writers.", True)


def test_no_document_is_calibrated_against_a_pool_that_holds_it(gallery):
    documents = [replace(document, writer="one") for document in gallery.store.documents([1, 2, 3]).values()]
    scored = training._Trainer(default_model(), documents, gallery.runner, 0, None)._scored(
        [default_model()], [documents]
    )
    assert np.isnan(scored.all_scores).astype(int).tolist() == [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]]


def test_adapting_reports_its_gain_or_keeps_the_shipped_scores(collection, synthetic_page, tmp_path):
    trained = samehand.train(collection, tmp_path / "model")
    pair = synthetic_page(1, 3), synthetic_page(1, 1)
    shipped, adapted = samehand.compare(*pair), samehand.compare(*pair, model=Model.load(tmp_path / "model"))
    assert adapted.score == pytest.approx(samehand.compare(*pair, model=trained.model).score)
    assert (adapted.score != shipped.score) == trained.adapted
    assert any("no gain" in note for note in trained.notes) != trained.adapted
    assert adapted.population != shipped.population


def test_adapting_to_a_few_writers_is_refused(example_gallery):
    with pytest.raises(SamehandError, match="writers with two documents"):
        samehand.train(example_gallery)


def test_a_repeated_page_does_not_move_a_documents_vector(synthetic_page, as_pdf, tmp_path):
    pages = [synthetic_page(1, seed, lines=4) for seed in (1, 2, 1)]
    [once], [twice] = (samehand.embed(as_pdf(tmp_path / f"{count}.pdf", pages[:count])) for count in (2, 3))
    assert [page.page for page in twice.skipped] == [3]
    np.testing.assert_array_equal(once.vector, twice.vector)


def test_embeddings_load_without_pickle(example_gallery, tmp_path):
    samehand.embed(example_gallery).save(tmp_path / "vectors.npz")
    with np.load(tmp_path / "vectors.npz") as saved:
        vectors, writers = saved["vectors"], saved["writers"]
    likeness = vectors @ vectors.T - 9 * np.eye(10)
    assert vectors.dtype == np.float32
    assert (writers[likeness.argmax(axis=1)] == writers).all()
