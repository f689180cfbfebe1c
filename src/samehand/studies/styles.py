"""Sort untimed pages into three styles, by clustering and by a classifier (paper A, section 3.2)."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from samehand.arrays import Array, Arrays
from samehand.errors import SamehandError
from samehand.methods import network, registry
from samehand.methods.base import Description, Sample
from samehand.methods.choices import Choices
from samehand.methods.network import NetworkMethod, NetworkSettings
from samehand.pages.document import Document
from samehand.studies import styled
from samehand.studies.clusterers import CLUSTERERS, aligned, cluster_pages
from samehand.studies.study import Findings, Request, Table
from samehand.studies.styled import PAGES_PER_STYLE, STYLES
from samehand.studies.workspace import Workspace, writings

METHOD = "googlenet-char-major"
CLUSTERINGS = 1000
_PATCHES = "400"
_ROLES = ("validation", "test", "training", "training")
"""Dealt to the reference's writers in turn, for 2:1:1."""

Pages = Mapping[Document, Description]


def check(request: Request) -> None:
    if not request.reference:
        raise SamehandError(
            "The styles study learns from pages whose styles are known. Give --reference a manifest with the "
            "columns writer and style."
        )
    styled.require_column(request.documents, "writer", "The collection")
    styled.require_six_each(request.documents)
    styled.require_column(request.reference, "writer", "The reference")
    styled.require_styles(request.reference, "The reference")
    _split(request.reference, request.seed)
    _clusterings(request)
    _method(request).check_weights()


def run(request: Request, workspace: Workspace) -> Findings:
    method = _method(request)
    reference = _described(request.reference, method, workspace, "Reading the reference")
    collection = _described(request.documents, method, workspace, "Reading the collection")
    if min(len(reference), len(collection)) < len(STYLES):
        raise SamehandError(f"Too few pages can be read. {workspace.failures[0][1]}")
    split = _split(list(reference), request.seed)
    settings = NetworkSettings(request.seed, workspace.folder / "networks")

    def cluster(pages: Pages, clusterers: Sequence[str], what: str) -> dict[str, Array]:
        progress = partial(workspace.progress, f"Features of {what}")

        @cache
        def features() -> Array:
            return method.patch_features(list(pages.values()), replace(settings, progress=progress))

        def work(clusterer: str) -> Arrays:
            return {"clusters": cluster_pages(features(), clusterer, _clusterings(request), request.seed)}

        # The features are too large to send to workers.
        cells = workspace.cells(work, {name: name for name in clusterers}, f"Clustering {what}", here=True)
        return {name: cell["clusters"] for name, cell in cells.items()}

    def classify(taught: Sequence[Document], asked: Sequence[Description], label: str) -> Array:
        """The classifier's share of votes for each style."""
        samples = {
            own: Sample(reference[own], own.style or "", str(number)) for number, own in enumerate(reference)
        }
        validation = [samples[document] for document in split["validation"]]
        progress = partial(workspace.progress, label)

        def work(documents: Sequence[Document]) -> Arrays:
            training = [samples[document] for document in documents]
            method.fit(training, replace(settings, progress=progress, validation=validation))
            return {"votes": method.rank(asked)[:, [method.writers.index(style) for style in STYLES]]}

        return workspace.cells(work, {label: taught}, label, here=True)[label]["votes"]

    truth = [document.style for document in reference]
    found = cluster(reference, list(CLUSTERERS), "the reference")
    nmi = {name: float(normalized_mutual_info_score(truth, clusters)) for name, clusters in found.items()}
    best = max(nmi, key=nmi.__getitem__)
    tested = classify(
        split["training"], [reference[document] for document in split["test"]], "Testing the classifier"
    )
    right = [
        STYLES[style] == document.style
        for style, document in zip(tested.argmax(1), split["test"], strict=True)
    ]

    votes = classify(split["training"] + split["test"], list(collection.values()), "Training the classifier")
    clusters = aligned(
        cluster(collection, [best], "the collection")[best], np.eye(len(STYLES))[votes.argmax(1)]
    )
    shutil.rmtree(workspace.folder / "networks", ignore_errors=True)
    chosen = agreed_pages(list(collection), clusters, votes)

    kept, writers = len({document.writer for document, _ in chosen}), len(styled.by_writer(request.documents))
    summary: dict[str, Any] = {
        "method": method.label,
        "best clusterer": best,
        "NMI": nmi[best],
        "three-class accuracy": 100 * float(np.mean(right)),
        "test pages": len(right),
        "writers": writers,
        "kept": kept,
    }
    pages = [
        {
            "path": document.path,
            "writer": document.writer,
            "clustered": STYLES[own],
            "classified": STYLES[other],
        }
        for document, own, other in zip(collection, clusters, votes.argmax(1), strict=True)
    ]
    tables = [
        Table("styles", "The classifier, and the writers kept", [summary]),
        Table("clusterers", "NMI on the reference", [{"clusterer": name, "NMI": nmi[name]} for name in nmi]),
        Table("pages", "Each page's style", pages, in_summary=False),
        styled.manifest(chosen, workspace.folder.parent),
    ]
    notes = [
        styled.kept_note(kept, writers),
        "The accuracy is on writers of the reference whom the classifier had not seen; chance is 33.3. "
        "If it is near that, or the NMI is near 0, the styles in manifest.csv say little.",
    ]
    splits = {role: [document.path for document in documents] for role, documents in split.items()}
    return Findings("Three styles in untimed pages", tables, [summary], splits, notes=notes)


def agreed_pages(documents: Sequence[Document], clusters: Array, votes: Array) -> list[tuple[Document, str]]:
    """Of each writer for whom both ways agree on two pages of every style, the surest two of each."""
    surest_first = np.argsort(-votes.max(axis=1), kind="stable")
    agreed = {
        documents[page]: STYLES[clusters[page]]
        for page in surest_first
        if clusters[page] == votes[page].argmax()
    }
    chosen = []
    for own in styled.by_writer(agreed).values():
        pairs = [[page for page in own if agreed[page] == style][:PAGES_PER_STYLE] for style in STYLES]
        if all(len(pair) == PAGES_PER_STYLE for pair in pairs):
            chosen += [(page, agreed[page]) for pair in pairs for page in pair]
    return chosen


def _split(reference: Sequence[Document], seed: int) -> dict[str, list[Document]]:
    """By writer, because the classifier is meant for other people's pages."""
    writers = list(styled.by_writer(reference).values())
    split: dict[str, list[Document]] = {role: [] for role in _ROLES}
    for turn, writer in enumerate(np.random.default_rng(seed).permutation(len(writers))):
        split[_ROLES[turn % len(_ROLES)]] += writers[writer]
    for role, documents in split.items():
        if missing := [style for style in STYLES if all(document.style != style for document in documents)]:
            raise SamehandError(
                f"The reference's writers are split 2:1:1, and those for {role} have no {missing[0]} page. "
                "Give it three or more writers who each have every style."
            )
    return split


def _method(request: Request) -> NetworkMethod:
    name, *others = request.methods or (METHOD,)
    if others or not registry.is_network(name):
        raise SamehandError(f"The styles study takes one network as its --method, such as {METHOD}.")
    options = {key: value for key, value in request.options.items() if key != "clusterings"}
    return network.create(name, {"patches": _PATCHES} | options)


def _clusterings(request: Request) -> int:
    return Choices("The styles study", request.options).number("clusterings", 1, 100_000, CLUSTERINGS)


def _described(
    documents: Sequence[Document], method: NetworkMethod, workspace: Workspace, label: str
) -> Pages:
    numbered = {str(number): document for number, document in enumerate(documents)}
    cells = workspace.cells(partial(_describe, method.name), numbered, label)
    return {numbered[number]: description for number, description in cells.items()}


def _describe(name: str, document: Document) -> Description:
    method = registry.create(name)
    return method.pool([method.describe(writing) for writing in writings(document)])
