"""A vector for each document, for people with their own tools."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from samehand.api.collections import describe_sources
from samehand.api.describing import SourceOptions, Sources
from samehand.api.findings import DocumentResult, document_fields
from samehand.api.identify import questioned_hand
from samehand.api.model import ModelSource, choose_model
from samehand.api.results import UNLISTED, Failure, Results, collect
from samehand.api.runner import Runner
from samehand.api.saving import replacing
from samehand.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Embedding(DocumentResult):
    writer: str | None
    method: str
    vector: Array = field(repr=False, compare=False, metadata=UNLISTED)

    def row(self) -> dict[str, Any]:
        return self._row(writer=self.writer)

    def screen_rows(self) -> list[dict[str, Any]]:
        return [{"document": self.label, "writer": self.writer, "numbers": len(self.vector)}]


class Embeddings(Results[Embedding]):
    @property
    def vectors(self) -> Array:
        """A row for each of `done`."""
        return np.stack([embedding.vector for embedding in self.done])

    def save(self, path: str | os.PathLike[str]) -> None:
        """An .npz file with `vectors`, `paths`, `pages`, `writers` and `method`. It needs no pickle."""
        with replacing(path) as file:
            np.savez(
                file,
                vectors=self.vectors,
                paths=np.array([embedding.path for embedding in self.done]),
                pages=np.array([embedding.row()["pages"] for embedding in self.done]),
                writers=np.array([embedding.writer or "" for embedding in self.done]),
                method=np.array(self.done[0].method),
            )


def embed(
    sources: Sources,
    *,
    method: str | None = None,
    model: ModelSource | None = None,
    options: Mapping[str, Any] | None = None,
    runner: Runner | None = None,
    **how: Unpack[SourceOptions],
) -> Embeddings:
    """Each document's pages, pooled into one vector."""
    chosen = choose_model(method, model, options)
    chosen.require_fit()
    hands = (
        questioned_hand(chosen, outcome)
        for outcome in describe_sources(sources, chosen, runner or Runner(), vector_only=True, **how)
    )
    embeddings = (
        hand
        if isinstance(hand, Failure)
        else Embedding(
            **document_fields(hand.documents[0]),
            writer=hand.writer,
            method=chosen.label,
            vector=np.asarray(chosen.method.vector(hand.description), np.float32),
        )
        for hand in hands
    )
    return Embeddings(collect(embeddings))
