import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import samehand
from samehand.errors import SamehandError
from samehand.methods import network, registry
from samehand.methods.base import FitSettings

SMALL = {"epochs": "2", "steps": "6", "batch": "32"}


def fitted(samples, name="basic-allo-mean", settings=None, **options):
    method = registry.create(name, SMALL | options)
    method.fit(samples, settings or FitSettings())
    return method


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("basic-allo-mean", {}),
        ("basic-char-mean", {"twins": "whole"}),
        ("basic-allo-major", {"steps": "25"}),
        ("basic-char-major", {"trunk": "frozen"}),
    ],
)
def test_it_identifies_and_verifies_new_pages(name, options, samples, questioned):
    reports = []
    method = fitted(samples, name, FitSettings(progress=lambda *report: reports.append(report)), **options)
    assert method.rank(questioned).argmax(axis=1).tolist() == [0, 1, 2]
    scores = method.compare_all(questioned, [sample.description for sample in samples])
    assert scores.diagonal().min() > scores[~np.eye(3, dtype=bool)].max()
    assert reports == sorted(reports) and reports[-1][0] == reports[-1][1]


def test_scalar_mean_depends_on_the_order_of_the_patches_and_mean_does_not(samples, questioned):
    page = questioned[0]
    both = [page, page | {"centres": page["centres"][::-1].copy()}]
    assert np.allclose(*fitted(samples).rank(both), atol=0.01)
    assert not np.allclose(*fitted(samples, "basic-allo-scalar-mean").rank(both), atol=0.01)


def test_a_fit_follows_its_seed_and_not_the_order_of_the_pages(samples, questioned):
    scores = fitted(samples).rank(questioned)
    assert np.array_equal(fitted(samples[::-1]).rank(questioned), scores)
    assert not np.array_equal(fitted(samples, settings=FitSettings(seed=1)).rank(questioned), scores)


def test_checkpoints_change_no_answer_and_those_of_other_pages_are_not_used(samples, questioned, tmp_path):
    settings = FitSettings(checkpoints=tmp_path / "checkpoints")
    swapped = [replace(sample, writer=writer) for sample, writer in zip(samples, "cba", strict=True)]
    for pages in (samples, samples, swapped):
        assert np.array_equal(
            fitted(pages, settings=settings).rank(questioned), fitted(pages).rank(questioned)
        )


def test_a_frozen_trunk_stays_as_it_was_and_is_named(samples):
    earlier = fitted(samples).fitted_arrays()
    settings = network.NetworkSettings(earlier=earlier)
    frozen, trained = (fitted(samples[:2], settings=settings, trunk=trunk) for trunk in ("frozen", "trained"))
    key = "front.trunk.0.weight"
    assert np.array_equal(frozen.fitted_arrays()[key], earlier[key])
    assert 0 < np.abs(trained.fitted_arrays()[key] - earlier[key]).max() < 0.1
    assert "frozen trunk" in frozen.label and "frozen" not in trained.label


def test_a_trained_model_serves_identify_verify_and_compare(synthetic_example, tmp_path):
    model, note = tmp_path / "basic.model", synthetic_example.questioned / "synthetic-note-1.png"
    options = {"epochs": 1, "steps": 10, "batch": 32}
    samehand.train(synthetic_example.known, model, method="basic-allo-mean", options=options)
    assert [path.name for path in tmp_path.iterdir()] == [model.name]
    own, other = (
        samehand.compare(note, [synthetic_example.known / f"synthetic-{writer}"], model=model)
        for writer in "bd"
    )
    assert own.score > other.score and own.log10_lr is None


def test_all_24_models_and_the_printed_mean_are_listed():
    names = [name for name in registry.METHODS if registry.is_network(name)]
    assert sum("scalar" not in name for name in names) == 24 and len(names) == 36
    assert all(registry.create(name).chosen.strategy in ("major", "mean", "scalar-mean") for name in names)


def test_without_pytorch_the_names_are_listed_and_using_one_says_how_to_install_it(
    synthetic_example, tmp_path
):
    def run(*arguments):
        start = "import sys; sys.modules['torch'] = None; from samehand.cli import main; main()"
        return subprocess.run([sys.executable, "-c", start, *arguments], capture_output=True, text=True)

    assert "xception-allo-mean" in [
        json.loads(line)["name"] for line in run("methods", "--json").stdout.splitlines()
    ]
    done = run(
        "train", str(synthetic_example.known), "--method", "basic-allo-mean", "-o", str(tmp_path / "model")
    )
    assert done.returncode == 2 and "samehand[networks]" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epoch": "1"}, "no option epoch"),
        ({"epochs": "0"}, "whole number"),
        ({"rate": "nan"}, "above 0"),
        ({"trunk": "fixed"}, "trained or frozen"),
        ({"weights": "imagenet"}, "no ImageNet weights"),
        ({"trunk": "frozen", "twins": "whole"}, "forbids"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(SamehandError, match=message):
        registry.create("basic-allo-mean", options)
