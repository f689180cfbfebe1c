import csv
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from samehand.api.runner import Runner
from samehand.api.study import study
from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError
from samehand.features.parts import parts_of
from samehand.studies import clusterers, halves, speed, styles, variability_samples, variability_trial
from samehand.studies.styled import STYLES
from samehand.studies.variability_tables import NINE, borda_ranks, nine_tuple

TINY = {"epochs": "1", "steps": "3", "batch": "16", "patches": "24"}


class Here(Runner):
    """Keeps the work in this process, where it is warm and can be watched."""

    def map(self, function, items, label=""):
        return map(function, items)


@pytest.fixture(scope="module")
def rows(tmp_path_factory, synthetic_page):
    folder, rows = tmp_path_factory.mktemp("pages"), []
    for writer in range(5):
        for page in range(6):
            path = folder / f"{writer}-{page}.png"
            Image.fromarray(synthetic_page(writer, page, lines=2, dpi=130, haste=page // 2 * 0.1)).save(path)
            seconds = (200, 190, 60, 61, 10, 11)[page]
            rows.append(
                {"path": path, "writer": f"w{writer}", "style": STYLES[page // 2], "seconds": seconds}
            )
    return rows


@pytest.fixture
def run(tmp_path):
    def manifest(name, rows):
        with (tmp_path / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    def run(name, rows, reference=None, methods=(), **options):
        source = manifest("source.csv", rows) if isinstance(rows, list) else rows
        reference = reference and manifest("reference.csv", reference)
        out = tmp_path / name
        return study(
            name, source, out=out, reference=reference, methods=methods, options=options, runner=Here()
        )

    return run


def without(rows, column):
    return [{key: value for key, value in row.items() if key != column} for row in rows]


def test_half_pages_share_no_ink_and_lose_none(synthetic_page):
    writing = Writing.of(255 * (synthetic_page(0, lines=5) < 128).astype(np.uint8))
    top, bottom = (np.count_nonzero(half.mask) for half in halves.half_pages(writing))
    assert top + bottom == np.count_nonzero(writing.mask)
    assert 0.5 < top / bottom < 2


def test_a_variants_lines_words_and_characters_hold_just_its_own_ink(synthetic_page):
    half = Writing.of(255 * (synthetic_page(0, lines=2) < 128).astype(np.uint8))
    _, *variants = halves.with_variants(half, 2, 1, np.random.default_rng(0))
    for variant in variants:
        layout, wanted = parts_of(variant).layout, parts_of(half).layout.mask & variant.mask
        assert wanted.sum() < parts_of(half).layout.mask.sum()
        for pieces in (layout.lines, layout.words, layout.characters):
            drawn = np.zeros_like(wanted)
            for piece in pieces:
                drawn[piece.rows, piece.columns] = 255
            assert np.array_equal(drawn, wanted)


def test_no_variant_of_a_half_page_crosses_a_split(run, rows, monkeypatch):
    """Each sample is traced to the pixels that it was made from, apart from the study's own bookkeeping."""
    origins, trials = {}, []
    describe = variability_samples.registry.create("hinge").describe

    def traced(half, *arguments):
        for variant in halves.with_variants(half, *arguments):
            origins[describe(variant)["sums"].tobytes()] = half.mask.tobytes()
            yield variant

    def watched(trial):
        trials.append(trial)
        return variability_trial.measured(trial)

    monkeypatch.setattr(variability_samples, "with_variants", traced)
    monkeypatch.setattr("samehand.studies.variability.measured", watched)
    done = run("variability", rows[:12], methods=["hinge"], variants=2)

    assert len(origins) == 12 * 2 * 3 and len(trials) == 7
    for trial in trials:
        sides = [trial.training, trial.validation, *trial.tests.values()]
        made_from = [{origins[sample.description["sums"].tobytes()] for sample in side} for side in sides]
        assert all(not first & second for first, second in combinations(made_from, 2))
        assert len(trial.training) == 2 * len(trial.validation) and len(trial.tests["f"]) == 2 * 3
        # Cross-validation inside a fit follows the groups, so a half page must be exactly one group.
        grouped = {(origins[sample.description["sums"].tobytes()], sample.group) for sample in trial.training}
        assert len(grouped) == len(made_from[0]) == len({group for _, group in grouped})
    assert all(done.tables["identification"][0][name] > 80 for name in NINE)


def test_the_study_writes_21_set_ups_a_method_and_resumes(run, rows, tmp_path, monkeypatch):
    call = {"methods": ["default", "hinge"], "variants": 0, "distance": "bhattacharyya"}
    done = run("variability", rows[:18], **call)
    assert len((tmp_path / "variability" / "set-ups.csv").read_text().splitlines()) == 1 + 2 * 21
    assert {"identification.png", "verification.png", "splits.json", "summary.md"} <= set(done.files)
    assert [row["options"] for row in done.tables["sizes"]] == ["", "distance=bhattacharyya"]
    monkeypatch.setattr(variability_trial.Trial, "fitted", None)
    monkeypatch.setattr(variability_samples, "writings", None)
    assert run("variability", rows[:18], **call).tables == done.tables


def test_a_reference_adds_pretraining_and_merging(run, rows, monkeypatch):
    pytest.importorskip("torch").set_num_threads(1)
    fitted, fits = variability_trial.Trial.fitted, []

    def watched(trial):
        fits.append(({sample.writer for sample in trial.training}, bool(trial.tests), bool(trial.earlier)))
        return fitted(trial)

    monkeypatch.setattr(variability_trial.Trial, "fitted", watched)
    options = TINY | {"variants": 0, "training": "s,f", "testing": "s,f"}
    done = run("variability", rows[:12], rows[12:24], ["basic-allo-mean"], **options)
    table = done.tables["verification-with-reference"]
    assert [row["writers"] for row in table] == [2, 2, 2, 2, 4]
    assert all(row["sfv"] >= 0 and row["smv"] is None for row in table)
    assert fits[:2] == [({"w2", "w3"}, False, False), ({"w0", "w1"}, False, False)]
    assert sum(earlier for _, _, earlier in fits) == 4


def test_a_writer_with_a_blank_page_is_left_out_and_named(run, rows, tmp_path):
    Image.new("L", (600, 400), 255).save(tmp_path / "blank.png")
    spoiled = [rows[0] | {"path": tmp_path / "blank.png"}, *rows[1:18]]
    done = run("variability", spoiled, methods=["hinge"], variants=0, training="s", testing="s")
    assert done.tables["sizes"][0]["writers"] == 2
    assert len(done.failures) == 1 and "w0" in done.notes[1]


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("variability", lambda rows: without(rows, "style"), "column called style"),
        ("variability", lambda rows: without(rows, "writer"), "column called writer"),
        ("variability", lambda rows: rows[:-1], "w4 has 1 fast"),
        ("variability", lambda rows: [row for row in rows if row["style"] != "slow"], "style slow"),
        ("variability", lambda rows: [rows[0] | {"style": "rushed"}, *rows[1:]], "rushed"),
        ("variability", lambda rows: [rows[1], *rows[1:]], "same page"),
        ("variability", lambda rows: [rows[0] | {"path": "gone.png"}, *rows[1:]], "gone.png"),
        ("variability", lambda rows: rows[:6], "one writer"),
        ("speed", lambda rows: without(rows, "seconds"), "column called seconds"),
        ("speed", lambda rows: [rows[0] | {"seconds": ""}, *rows[1:]], "no seconds for .*0-0.png"),
        ("speed", lambda rows: rows[:-1], "fewer by w4"),
        ("speed", lambda rows: [*rows[:2], rows[2] | {"style": "slow"}, *rows[3:]], "medium.*w0"),
        ("styles", lambda rows: rows, "--reference"),
    ],
)
def test_what_a_manifest_lacks_is_named_before_any_work(name, spoil, message, run, rows, tmp_path):
    with pytest.raises(SamehandError, match=message):
        run(name, spoil(rows))
    assert not (tmp_path / name).exists()


def test_a_writer_in_both_collections_or_a_stray_option_is_refused(run, rows):
    with pytest.raises(SamehandError, match="both have the writer w1"):
        run("variability", rows[:12], rows[6:18])
    with pytest.raises(SamehandError, match="variant=3"):
        run("variability", rows, variant=3)


def test_the_nine_tuple_of_the_papers_table_2():
    table = {"s": (61.23, 37.17, 29.49), "m": (38.45, 60.48, 36.67), "f": (31.45, 34.59, 59.32)}
    table["smf"] = (62.78, 62.23, 61.31)
    nine = nine_tuple(
        {(own, "smf"[column]): row[column] for own, row in table.items() for column in range(3)}
    )
    assert list(nine.values()) == pytest.approx(
        [61.23, 60.48, 59.32, 37.81, 30.47, 35.63, 62.78, 62.23, 61.31]
    )


def test_borda_counts_places_not_margins_and_changes_of_style_settle_a_draw():
    steady, streaky = {"ss": 51, "mm": 51, "sfv": 51}, {"ss": 50, "mm": 50, "sfv": 99}
    assert borda_ranks([streaky, steady]) == [2, 1]
    assert borda_ranks([steady | {"mm": None}, streaky, streaky]) == [3, 1, 1]


def test_the_best_threshold_lies_between_the_scores():
    same, different = np.array([3.0, 5, 6, 7]), np.array([0.0, 1, 2, 4])
    assert variability_trial.best_threshold(same[1:], different) == 4.5
    assert variability_trial.balanced_accuracy(same, different, 4.5) == 87.5


def test_speeds_are_cut_at_two_deviations_and_the_extremes_and_middle_are_picked():
    speeds = np.array([9.0, 10, 11, 10.5, 9.5, 2, 1, 7.9, 13, 20, 12.1, 8.1])
    paces = speed.sort_by_speed(speeds, np.arange(12) < 3, 2)
    assert (paces.lower, paces.upper) == (8, 12)
    assert paces.chosen == {"slow": [6, 5], "medium": [4, 1], "fast": [9, 8]}
    assert speed.sort_by_speed(np.array([1.0, 2, 9, 11, 20, 30]), None, 0).lower == 10


@pytest.mark.parametrize("marked", [True, False])
def test_speed_writes_a_manifest_that_variability_accepts(marked, run, rows, tmp_path):
    timed = rows[:12] + [row | {"seconds": 60} for row in rows[12:18]]
    done = run("speed", timed if marked else without(timed, "style"), deviations=6)
    assert done.headline[0]["kept"] == 2 and [row["writer"] for row in done.tables["left-out"]] == ["w2"]
    manifest = tmp_path / "speed" / "manifest.csv"
    found = {(row["path"][-7:], row["style"]) for row in csv.DictReader(manifest.read_text().splitlines())}
    assert found == {(row["path"].name, row["style"]) for row in rows[:12]}
    assert (
        run("variability", manifest, methods=["hinge"], variants=0, training="s").tables["sizes"][0][
            "writers"
        ]
        == 2
    )


@pytest.mark.parametrize("clusterer", clusterers.CLUSTERERS)
def test_the_vote_finds_groups_that_single_patches_blur(clusterer):
    random, truth = np.random.default_rng(0), np.arange(30) % 3
    # A quarter of the patches look like some other style.
    looks = np.where(random.random((30, 20)) < 0.25, random.integers(3, size=(30, 20)), truth[:, None])
    features = 4 * np.eye(3)[looks] + random.normal(0, 0.3, (30, 20, 3))
    found = clusterers.cluster_pages(features, clusterer, 25, 0)
    assert np.array_equal(clusterers.aligned(found, np.eye(3)[truth]), truth)


def test_styles_finds_plain_styles_and_writes_a_manifest_that_variability_accepts(
    run, synthetic_page, tmp_path, monkeypatch
):
    pytest.importorskip("torch").set_num_threads(1)
    patch_features = styles.NetworkMethod.patch_features

    def knowing_pens(method, descriptions, settings):
        """An untrained trunk's features say little, so add what a pretrained one would see at once."""
        pens = np.array([np.median(np.diff(page["runs"])) for page in descriptions])
        features = patch_features(method, descriptions, settings)
        features[..., :3] += 30 * np.eye(3)[pens.argsort().argsort() * 3 // len(pens), None]
        return features

    monkeypatch.setattr(styles.NetworkMethod, "patch_features", knowing_pens)
    rows = []
    for writer in range(5):
        for page in range(6):
            path = tmp_path / f"{writer}-{page}.png"
            pixels = synthetic_page(1, 6 * writer + page, lines=2, dpi=150, pen=(0.15, 0.45, 0.9)[page // 2])
            Image.fromarray(pixels).save(path)
            rows.append({"path": path, "writer": f"w{writer}", "style": STYLES[page // 2]})
    options = TINY | {"clusterings": 10, "steps": 10}
    done = run("styles", without(rows[:12], "style"), rows[12:], ["basic-char-mean"], **options)
    monkeypatch.setattr(styles.NetworkMethod, "fit", None)
    monkeypatch.setattr(styles.NetworkMethod, "patch_features", None)
    assert run("styles", without(rows[:12], "style"), rows[12:], ["basic-char-mean"], **options) == done
    assert len(done.tables["clusterers"]) == 5 and done.headline[0]["NMI"] > 0.9
    assert (done.headline[0]["three-class accuracy"], done.headline[0]["kept"]) == (100, 2)
    manifest = tmp_path / "styles" / "manifest.csv"
    assert (
        run("variability", manifest, methods=["hinge"], variants=0, training="s").tables["sizes"][0][
            "writers"
        ]
        == 2
    )


def test_a_writer_is_kept_only_if_both_ways_agree_on_two_pages_of_each_style():
    documents = [styles.Document(f"{writer}{page}", (), writer) for writer in "ab" for page in range(6)]
    clusters = np.tile(np.arange(6) // 2, 2)
    votes = np.eye(3)[[*clusters[:-1], 0]]
    chosen = styles.agreed_pages(documents, clusters, votes)
    assert [(document.path, style) for document, style in chosen] == [
        (f"a{n}", STYLES[n // 2]) for n in range(6)
    ]
