"""The networks of paper A as methods: NETWORK-PATCH-STRATEGY. PyTorch is loaded only to fit or to score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.distance import cdist

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing
from samehand.errors import SamehandError
from samehand.methods.base import Description, FitSettings, Method, Sample
from samehand.networks.options import NetworkOptions
from samehand.networks.patches import PatchedInk, patched_ink

if TYPE_CHECKING:
    from samehand.networks.batches import Group
    from samehand.networks.checkpoints import Checkpoints
    from samehand.networks.model import WriterNetwork


def create(name: str, options: dict[str, str]) -> NetworkMethod:
    if not all(find_spec(module) for module in ("torch", "torchvision", "timm")):
        raise SamehandError(
            f"The method {name} needs PyTorch, which is not installed. "
            "Install it with: pip install 'samehand[networks]'"
        )
    return NetworkMethod(name, options, chosen=NetworkOptions.parse(name, options))


@dataclass(frozen=True)
class NetworkSettings(FitSettings):
    """What a study may add to a fit. Other methods take no notice of it."""

    validation: Sequence[Sample] = ()
    """Where training stops early. Without them, the end of each page is held out."""
    earlier: Arrays | None = None
    """The `fitted_arrays` of this architecture on other writers, whose trunk the fit starts from."""


@dataclass(eq=False, kw_only=True)
class NetworkMethod(Method):
    """One fit gives the identifier behind `rank`, and the Siamese verifier behind `compare`."""

    chosen: NetworkOptions
    _network: WriterNetwork | None = field(default=None, init=False, repr=False)

    @property
    def label(self) -> str:
        departures = ", ".join(self.chosen.departures)
        return f"{self.name} ({departures})" if departures else self.name

    @property
    def compare_needs_fit(self) -> bool:
        return True

    @property
    def network(self) -> WriterNetwork:
        if self._network is None:
            raise SamehandError(f"The method {self.name} must be fitted first: see `samehand train`.")
        return self._network

    def check_weights(self) -> None:
        """Fetch the weights that `fit` starts from, so that their lack is known before any long work."""
        if self.chosen.weights != "random":
            from samehand.networks.weights import starting_weights

            starting_weights(self.chosen)

    def describe(self, writing: Writing) -> Description:
        return patched_ink(writing, self.chosen.patch).arrays()

    def pool(self, descriptions: Sequence[Description]) -> Description:
        return {name: np.concatenate([own[name] for own in descriptions]) for name in descriptions[0]}

    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        from samehand.networks.batches import hold_out
        from samehand.networks.fitting import Course, fit

        writers = tuple(sorted({sample.writer for sample in samples}))
        if len(writers) < 2:
            raise SamehandError(f"Fitting {self.name} takes labelled pages of two writers or more. Add some.")
        if not isinstance(settings, NetworkSettings):
            settings = NetworkSettings(**vars(settings))
        training, validation = _groups(samples, writers), _groups(settings.validation, writers)
        if len({group.label for group in validation}) < 2:
            training, validation = hold_out(training)
        course = Course(training, validation, settings.seed, _checkpoints(settings), earlier=settings.earlier)
        if settings.progress:
            course = replace(course, progress=settings.progress)
        self._network, self.writers = fit(self.chosen, course), writers

    def patch_features(self, descriptions: Sequence[Description], settings: FitSettings) -> Array:
        """Descriptions x patches x features, from the trunk with the weights that `fit` would start from."""
        from samehand.networks.fitting import starting_features

        pages = [PatchedInk.pages_in(description) for description in descriptions]
        features = []
        for own in starting_features(self.chosen, pages, settings.seed, _checkpoints(settings)):
            features.append(own)
            if settings.progress:
                settings.progress(len(features), len(pages))
        return np.array(features)

    def rank(self, questioned: Sequence[Description]) -> Array:
        scores = [self.network.scores(PatchedInk.pages_in(description)) for description in questioned]
        return np.array(scores).reshape(len(questioned), len(self.writers))

    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        """Minus the distance D_w between the twins' outputs."""
        if not (len(questioned) and len(known)):
            return np.zeros((len(questioned), len(known)))
        return -cdist(*([self.vector(sample) for sample in side] for side in (questioned, known)))

    def vector(self, description: Description) -> Array:
        return self.network.embedding(PatchedInk.pages_in(description))

    def fitted_arrays(self) -> Arrays:
        return self.network.arrays()

    def restore(self, arrays: Arrays) -> None:
        from samehand.networks.model import WriterNetwork

        self._network = WriterNetwork.from_arrays(self.chosen, arrays)


def _checkpoints(settings: FitSettings) -> Checkpoints:
    from samehand.networks.checkpoints import Checkpoints

    if settings.checkpoints:
        settings.checkpoints.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Checkpoints(settings.checkpoints)


def _groups(samples: Sequence[Sample], writers: Sequence[str]) -> list[Group]:
    """In an order of their own, so that a fit does not depend on the order of enrolment."""
    from samehand.networks.batches import Group

    labels = {writer: label for label, writer in enumerate(writers)}
    variants: dict[tuple[int, str, int], list[PatchedInk]] = defaultdict(list)
    for sample in samples:
        if sample.writer in labels:
            for number, page in enumerate(PatchedInk.pages_in(sample.description)):
                variants[labels[sample.writer], sample.group, number].append(page)
    groups = [Group(label, tuple(inks)) for (label, _, _), inks in variants.items()]
    return sorted(groups, key=lambda group: (group.label, group.digest))
