"""A gallery made ready for one model: described, fitted if need be, and searched."""

from collections.abc import Iterator, Sequence

import numpy as np

from samehand.api.copies import stored_copies
from samehand.api.describing import bring_up_to_date
from samehand.api.fitting import fit, resumable
from samehand.api.model import Model
from samehand.api.runner import Runner
from samehand.api.weighing import Copies, Hand, Weighing, hands_of, prepare
from samehand.arrays import Array
from samehand.errors import SamehandError
from samehand.gallery.store import Store

WHOLE_UP_TO = 1500
"""A gallery of up to this many pages is held in memory, and every writer in it is scored."""
PAGES_LOOKED_AT = 6
"""For duplicates. More than in enrolling, since here a missed one would pass for evidence."""
SHORTLIST = 40
"""In a larger one, the writers of the nearest pages are scored, up to this many."""


class Search:
    """It holds for one edition of the gallery. `ranking` is false when only given writers are compared."""

    def __init__(self, store: Store, model: Model, runner: Runner, *, ranking: bool = True) -> None:
        if not store.page_count():
            raise SamehandError(f"The gallery {store.path} is empty. Add writing to it with `enroll`.")
        bring_up_to_date(store, model, runner)
        self.store, self.model = store, model
        if model.needs_fit_to_rank if ranking else not model.can_compare:
            self.model = self._fitted(runner)
        self.ranking = ranking
        self.edition = store.database.edition
        self.searched = store.candidate_count()
        self._is_large = model.key is None and store.page_count() > WHOLE_UP_TO
        self._everyone: list[Hand] | None = None

    def _fitted(self, runner: Runner) -> Model:
        store, key = self.store, self.model.fit_key
        if stored := store.fit(key):
            return Model.from_bytes(stored, f"in {store.path}")
        contents = store.listing()
        labelled = store.documents(store.document_ids(store.writers()), self.model.key).values()
        with resumable(self.model, store.path) as checkpoints:
            fitted = fit(self.model, list(labelled), runner, checkpoints=checkpoints)
            store.keep_fit(key, fitted.to_bytes(), contents)
        return fitted

    def hands(self, writers: Sequence[str] | None = None) -> list[Hand]:
        return self._hands(self.store.document_ids(writers))

    def _hands(self, document_ids: Sequence[int]) -> list[Hand]:
        return hands_of(self.model, list(self.store.documents(document_ids, self.model.key).values()))

    def weigh(self, questioned: Sequence[Hand], top: int) -> Iterator[tuple[Weighing, int]]:
        """For each hand, a weighing that has the `top` best candidates (0 for all), and its row there."""
        if self._is_large and top:
            for hand in questioned:
                shortlist = self._shortlist(hand, top)
                prepare(self.model, [hand, *shortlist])  # Together, they read the model's weights once.
                yield Weighing(self.model, [hand], shortlist, [self._copies(hand)]), 0
            return
        if self._everyone is None:
            self._everyone = self.hands()
            prepare(self.model, self._everyone)
        known, scores = self._everyone, None
        if not known:
            raise SamehandError(f"The gallery {self.store.path} has no writing that can be used. Enrol some.")
        if self.ranking:
            known, scores = ranked(self.model, questioned, known)
        weighing = Weighing(self.model, questioned, known, list(map(self._copies, questioned)), scores)
        yield from ((weighing, row) for row in range(len(questioned)))

    def _copies(self, hand: Hand) -> Copies:
        found = (
            copy.pages[0] for page in hand.pages for copy in stored_copies(self.store, page, PAGES_LOOKED_AT)
        )
        return {page.digest: page for page in found}

    def _shortlist(self, questioned: Hand, top: int) -> list[Hand]:
        wanted = max(SHORTLIST, 2 * top)
        count = 4 * wanted
        while True:
            ids = [page for page, _ in self.store.index().nearest(questioned.sketch, count)]
            owners = {page.id: page.writer or page.document for page in self.store.stored_pages(ids)}
            best = list(dict.fromkeys(owners[page] for page in ids if page in owners))[:wanted]
            if len(best) >= min(wanted, self.searched) or len(ids) < count:
                break
            count *= 4  # A few prolific writers filled the list.
        labelled = self.store.document_ids([owner for owner in best if isinstance(owner, str)])
        return self._hands([*labelled, *(owner for owner in best if isinstance(owner, int))])


def ranked(model: Model, questioned: Sequence[Hand], known: list[Hand]) -> tuple[list[Hand], Array | None]:
    """The hands that a fitted classifier knows, with its scores. Without one: all hands, and None."""
    labelled = [hand for hand in known if hand.writer is not None]
    # A model from another collection may know other people under the same names.
    taught = labelled and all(any(map(model.was_taught, hand.documents)) for hand in labelled)
    if model.method.ranks_by_compare or not taught:
        return known, None
    columns = {writer: column for column, writer in enumerate(model.method.writers)}
    labelled = [hand for hand in labelled if hand.writer in columns]
    scores = model.method.rank([hand.description for hand in questioned])
    return labelled, np.asarray(scores)[:, [columns[hand.writer] for hand in labelled if hand.writer]]
