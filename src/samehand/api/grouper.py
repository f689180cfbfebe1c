"""Group hands without weighing every pair: only neighbours meet, and a few speak for a large group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from samehand.api.describing import batches
from samehand.api.model import Model
from samehand.api.runner import Progress
from samehand.api.weighing import Hand, Weighing, prepare
from samehand.arrays import Array
from samehand.evidence.grouping import link, needed_to_join, neighbourhoods
from samehand.gallery.records import DescribedDocument

WHOLE_UP_TO = 1000
"""Up to this many documents, every pair is weighed."""
NEIGHBOURHOOD = 200
SPEAKERS = 12
MOST_ROUNDS = 4


@dataclass(frozen=True)
class Standing:
    """One document's mean log10 LRs."""

    own: float | None
    """With the rest of its group. None for a lone document."""
    rival: float | None = None
    """With the best other group."""
    rival_member: int | None = None


class Grouper:
    """Documents are known by their places in `documents`."""

    def __init__(self, model: Model, documents: Sequence[DescribedDocument], progress: Progress) -> None:
        self.model, self.documents, self.progress = model, documents, progress
        self.groups = [[place] for place in range(len(documents))]
        self.standings: dict[int, Standing] = {}
        self._is_large = len(documents) > WHOLE_UP_TO
        self._vectors = self._all_vectors() if self._is_large else np.ones((len(documents), 1), np.float32)

    def run(self) -> None:
        """Neighbourhoods may cut through a hand, so groups meet their own neighbours in further rounds."""
        for _ in range(MOST_ROUNDS if self._is_large else 1):
            before = len(self.groups)
            self._round()
            if before - len(self.groups) <= before // 200:
                break

    def strength(self, place: int) -> float:
        """Powers of ten by which the evidence favours where a document is over the next best."""
        standing, alone = self.standings[place], needed_to_join(len(self.groups))
        if standing.own is None:
            return alone - (standing.rival or 0)
        return standing.own - (alone if standing.rival is None else max(alone, standing.rival))

    def _hands(self, places: Sequence[int]) -> list[Hand]:
        hands = [Hand(self.model, [self.documents[place]]) for place in places]
        prepare(self.model, hands)
        return hands

    def _all_vectors(self) -> Array:
        vectors: list[Array] = []
        for places in batches(range(len(self.documents)), NEIGHBOURHOOD):
            vectors += [
                self.model.method.vector(hand.prepared or hand.description) for hand in self._hands(places)
            ]
            self.progress("Finding neighbours", len(vectors), len(self.documents))
        return np.stack(vectors)

    def _round(self) -> None:
        groups = self.groups
        joined: list[list[int]] = []
        centres = np.stack([self._vectors[group].sum(axis=0) for group in groups])
        sizes = [min(len(group), SPEAKERS) for group in groups]
        waiting = len(groups)
        for rows in neighbourhoods(centres, sizes, NEIGHBOURHOOD if self._is_large else WHOLE_UP_TO):
            waiting -= len(rows)
            joined += self._join([groups[row] for row in rows], waiting + len(joined))
            self.progress("Grouping", len(groups) - waiting, len(groups))
        self.groups = joined

    def _join(self, groups: Sequence[list[int]], elsewhere: int) -> Iterator[list[int]]:
        """The groups of one neighbourhood after joining. Also notes where each of their members stands."""
        speakers = [group[:: -(-len(group) // SPEAKERS)] for group in groups]
        members, columns = (np.concatenate(side) for side in (groups, speakers))
        member_group, column_group = (
            np.repeat(np.arange(len(groups)), list(map(len, side))) for side in (groups, speakers)
        )
        evidence = self._evidence(members.tolist(), columns.tolist())
        between = _means(_means(evidence, column_group).T, member_group)
        joined = link((between + between.T) / 2, np.bincount(member_group), elsewhere)

        new_group = np.empty(len(groups), int)
        for number, rows in enumerate(joined):
            new_group[rows] = number
        counted = members[:, None] != columns
        with np.errstate(invalid="ignore"):  # A lone document has nobody to be weighed against.
            means = _means(evidence * counted, new_group[column_group]) / _means(
                counted, new_group[column_group]
            )
        for place, own, row in zip(members.tolist(), new_group[member_group], means, strict=True):
            with_own, row[own] = float(row[own]), -np.inf
            rival = int(row.argmax())
            standing = Standing(None if np.isnan(with_own) else with_own)
            if len(joined) > 1:
                standing = Standing(standing.own, float(row[rival]), groups[joined[rival][0]][0])
            self.standings[place] = standing
        return (sorted(place for row in rows for place in groups[row]) for rows in joined)

    def _evidence(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        """Log10 LRs. A pair that cannot be compared counts as no evidence either way."""
        known = dict(zip(columns, self._hands(columns), strict=True))
        blocks = []
        for places in batches(rows, WHOLE_UP_TO):
            others = iter(self._hands([place for place in places if place not in known]))
            hands = [known.get(place) or next(others) for place in places]
            blocks.append(Weighing(self.model, hands, list(known.values()), [{}] * len(hands)).log10_lrs)
        return np.nan_to_num(np.concatenate(blocks))


def _means(values: Array, labels: Array) -> Array:
    """For each label from 0, the mean of the columns that bear it."""
    bearing = labels[:, None] == np.arange(labels.max() + 1)
    return values @ (bearing / bearing.sum(axis=0))
