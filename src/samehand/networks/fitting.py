"""Fit a network in stages: the front, the rear on its cached features, and the Siamese twins."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from samehand.arrays import Array, Arrays, under
from samehand.networks import siamese
from samehand.networks.architectures import patch_rear, start_as_nearest_mean
from samehand.networks.batches import Group, PatchSource
from samehand.networks.checkpoints import Checkpoints, digest, digest_of_tensors
from samehand.networks.devices import device, memory_advice, mixed_precision, seeded
from samehand.networks.features import FeatureCache, passage_count
from samehand.networks.loop import Lesson, train
from samehand.networks.model import WriterNetwork
from samehand.networks.options import NetworkOptions
from samehand.networks.patches import PatchedInk, spread
from samehand.networks.weights import load_into, starting_weights
from samehand.networks.whitening import Whitening

LEAST_STEPS = 50
"""In an epoch, so that a few pages are still learned."""
_CACHED_EPOCHS, _CACHED_STEPS, _CACHED_BATCH = 4, 100, 128
_CACHED_RATE = 0.1
_WHITENING_BATCHES = 64
_LEAST_EXAMPLES = 16
"""Of each writer, to whiten with."""
_PASSAGES_IN_BAG = 8
_TWIN_WRITERS = 64
_PATCHES_IN_BAG = 16
_MOST_RESIZED, _RESIZING = 96, 1.15


@dataclass(frozen=True)
class Course:
    """What a network learns from. The labels run from 0, and each has a training group."""

    training: Sequence[Group]
    validation: Sequence[Group]
    seed: int = 0
    checkpoints: Checkpoints = Checkpoints()  # noqa: RUF009
    progress: Callable[[int, int], None] = lambda done, total: None
    earlier: Arrays | None = None
    """A fit of the same architecture on other writers, whose trunk this one starts from."""


def fit(options: NetworkOptions, course: Course) -> WriterNetwork:
    with memory_advice(options.batch), seeded(course.seed):
        return Fitting(options, course).run()


def starting_features(
    options: NetworkOptions, pages: Sequence[Sequence[PatchedInk]], seed: int, checkpoints: Checkpoints
) -> Iterator[Array]:
    """For each document, the features of `options.patches` patches, from the trunk before any training."""
    options = replace(options, trunk="frozen", twins="last")
    with memory_advice(options.batch):
        with seeded(seed):
            network = _starting_network(options, [Group(0, tuple(own)) for own in pages], seed)
        network.fix_front(checkpoints)
        for own in pages:
            # With their passages, the same features then serve a fit with a frozen trunk.
            read = [network.reader(Group(0, (page,)), "patches", "passages") for page in own]
            patches = torch.cat([features["patches"] for features in read])
            yield patches[spread(len(patches), options.patches)].half().numpy()


def _starting_network(
    options: NetworkOptions, groups: Sequence[Group], seed: int, earlier: Arrays | None = None
) -> WriterNetwork:
    if earlier is None:
        weights = starting_weights(options)
    else:
        weights = under("front.trunk", {key: torch.tensor(array) for key, array in earlier.items()})
    network = WriterNetwork(options, max(2, 1 + max(group.label for group in groups)))
    if weights is not None:
        load_into(network.front.trunk, weights, options)
    elif options.frozen:
        # Nothing else would tell its batch normalisation what ink is like, and every feature would be 0.
        source, random = PatchSource(groups, options.patch_side), np.random.default_rng(seed)
        drawn = (source.draw(random, random.choice(source.labels, options.batch), 1) for _ in range(8))
        update_bn(map(torch.from_numpy, drawn), network.front, device())
    return network


@dataclass(frozen=True)
class _Cached:
    passages: FeatureCache
    for_rear: FeatureCache


class Fitting:
    def __init__(self, options: NetworkOptions, course: Course) -> None:
        self.options, self.course = options, course
        self.writers = 1 + max(group.label for group in course.training)
        self.sides = (course.training, course.validation)
        self.sources = [PatchSource(groups, options.patch_side) for groups in self.sides]
        self.data = digest([[(group.label, group.digest) for group in groups] for groups in self.sides])
        read = [sum(group.patch_count(options.patches) for group in groups) for groups in self.sides]
        self.steps = options.steps or max(LEAST_STEPS, math.ceil(read[0] / options.batch))
        self.bag = 1 if options.strategy == "major" else max(1, min(_PATCHES_IN_BAG, options.batch // 8))
        self.passages = sum(passage_count(group.patch_count(options.patches)) for group in course.training)
        self.cached_steps = min(_CACHED_STEPS, 2 * self.steps)
        self.resized = spread(len(course.training), min(_MOST_RESIZED, math.ceil(len(course.training) / 2)))
        read.append(sum(course.training[place].patch_count(options.patches) for place in self.resized))

        self.network = _starting_network(options, course.training, course.seed, course.earlier)

        # Progress is counted in patches read. To learn from a patch costs about three times as much.
        self.patch_step, self.cached_step = 3 * options.batch, options.batch // 4
        whole_epochs = (0 if options.frozen else options.epochs) + (
            self.twin_epochs if options.twins == "whole" else 0
        )
        cached_lessons = 2 if self.network.whitening else 1
        self.done, self.total = 0, sum(read) + whole_epochs * self.steps * self.patch_step
        self.total += cached_lessons * _CACHED_EPOCHS * self.cached_steps * self.cached_step

    @property
    def twin_epochs(self) -> int:
        return math.ceil(self.options.epochs / 4)

    def run(self) -> WriterNetwork:
        options, network = self.options, self.network
        if not options.frozen:
            self._train("front", self.front_lesson(), self.patch_step)
        front = network.fix_front(self.course.checkpoints)
        cached = [self._cache(groups) for groups in self.sides]
        resized = self._at_two_sizes(cached[0].passages)
        if network.whitening:
            self._train("rear", self._rear_lesson(cached, resized, front), self.cached_step)
        self._train("twin tops", self._twin_top_lesson(cached, resized, front), self.cached_step)
        if network.twin_front is not None:
            network.twin_front.load_state_dict(network.front.state_dict())
            self._train("twins", self._twins_lesson(network.twin_front, front), self.patch_step)
            network.round_filters()
        return network.eval()

    def _advance(self, patches: int) -> None:
        self.done += patches
        self.course.progress(self.done, self.total)

    def _train(self, stage: str, lesson: Lesson, cost: int) -> None:
        schedule = (lesson.epochs, lesson.steps, lesson.rate, lesson.patience, self.course.seed)
        name = f"{stage.replace(' ', '-')}-{digest(lesson.name, self.data, schedule)}"
        self.network.losses[stage] = train(
            replace(lesson, name=name),
            self.course.seed,
            self.course.checkpoints,
            lambda steps: self._advance(steps * cost),
        )

    def _labels(self, random: np.random.Generator, validating: bool, count: int) -> Array:
        return random.choice(self.sources[validating].labels, count)

    def _paired_labels(self, random: np.random.Generator, validating: bool, most: int) -> Array:
        return random.permutation(self.sources[validating].labels)[:most]

    def front_lesson(self) -> Lesson:
        """The front learns to name the writer of each patch for `major`, and else of a few patches' mean."""
        options, network = self.options, self.network
        with seeded(self.course.seed):
            own_rear = patch_rear(options, network.front.features, self.writers).to(device())
        if not network.whitening:
            network.rear = own_rear
        bag = self.bag

        def loss(random: np.random.Generator, validating: bool) -> Tensor:
            labels = self._labels(random, validating, options.batch // bag)
            patches = torch.from_numpy(self.sources[validating].draw(random, labels, bag)).to(device())
            with mixed_precision():
                logits = own_rear(network.front(patches).unflatten(0, (-1, bag)).mean(1))
            return _cross_entropy(logits, labels)

        name = digest(network.front_name(self.course.checkpoints), options.batch, bag, not network.whitening)
        both = nn.ModuleList([network.front, own_rear])
        return Lesson(name, both, loss, options.epochs, self.steps, options.rate, options.patience)

    def _cache(self, groups: Sequence[Group]) -> _Cached:
        strategy, width = self.options.strategy, self.network.front.features
        counts = [group.patch_count(self.options.patches) for group in groups]
        passages = for_rear = FeatureCache(groups, [passage_count(count) for count in counts], width)
        if strategy != "mean" and self.network.whitening:
            for_rear = FeatureCache(groups, counts, width if strategy == "major" else 1)
        details = ["passages", "patches"] if strategy == "major" and self.options.frozen else ["passages"]
        for place, (group, count) in enumerate(zip(groups, counts, strict=True)):
            features = self.network.reader(group, *details)
            passages.put(place, features["passages"])
            if for_rear is not passages:
                for_rear.put(
                    place, features["patches"] if strategy == "major" else features["scalars"][:, None]
                )
            self._advance(count)
        return _Cached(passages, for_rear)

    def _at_two_sizes(self, passages: FeatureCache) -> Tensor:
        """Some pages' mean features as they were written, and by turns larger and smaller."""
        pairs = []
        for turn, place in enumerate(self.resized):
            group = replace(self.course.training[place], size=1 / _RESIZING if turn % 2 else _RESIZING)
            other = self.network.reader(group, "passages")["passages"]
            pairs.append(torch.stack([passages.of(place).mean(0), other.mean(0)]))
            self._advance(group.patch_count(self.options.patches))
        return torch.stack(pairs).to(device())

    def _fit_whitening(
        self,
        whitening: Whitening,
        draw: Callable[[np.random.Generator, Array], Tensor],
        resized: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """Gives the examples that it was fitted on, whitened, and their labels."""
        random, labels = np.random.default_rng(self.course.seed), self.sources[0].labels
        rounds = math.ceil(min(_WHITENING_BATCHES, self.cached_steps) * _CACHED_BATCH / len(labels))
        labels = np.tile(labels, max(rounds, _LEAST_EXAMPLES))
        batches = np.split(labels, range(_CACHED_BATCH, len(labels), _CACHED_BATCH))
        examples = torch.cat([draw(random, batch) for batch in batches])
        writers = torch.from_numpy(labels).to(device())
        with seeded(self.course.seed):
            whitening.fit(examples, writers, self.passages, resized)
        return whitening(examples), writers

    def _cached_lesson(self, name: str, module: nn.Module, loss: Callable[..., Tensor]) -> Lesson:
        name, patience = digest(name, self.options.patches), self.options.patience
        return Lesson(
            name, module, loss, _CACHED_EPOCHS, self.cached_steps, _CACHED_RATE, patience, may_keep_start=True
        )

    def _rear_lesson(self, cached: Sequence[_Cached], resized: Tensor, front: str) -> Lesson:
        strategy, network = self.options.strategy, self.network
        assert network.whitening

        def draw(random: np.random.Generator, labels: Array, validating: bool = False) -> Tensor:
            cache = cached[validating].for_rear
            if strategy == "scalar-mean":
                return cache.sequences(random, labels)
            return cache.means(random, labels, 1 if strategy == "major" else _PASSAGES_IN_BAG)

        def loss(random: np.random.Generator, validating: bool) -> Tensor:
            labels = self._labels(random, validating, _CACHED_BATCH)
            return _cross_entropy(network.classify(draw(random, labels, validating)), labels)

        fitted_on = self._fit_whitening(network.whitening, draw, resized if strategy == "mean" else None)
        start_as_nearest_mean(network.rear, *fitted_on)
        both = nn.ModuleList([network.whitening, network.rear])
        return self._cached_lesson(digest(front, strategy), both, loss)

    def _twin_top_lesson(self, cached: Sequence[_Cached], resized: Tensor, front: str) -> Lesson:
        top = self.network.twin_top

        def embeddings(random: np.random.Generator, validating: bool) -> Tensor:
            labels = self._paired_labels(random, validating, _TWIN_WRITERS)
            sides = (cached[0], cached[validating])
            return top(torch.cat([side.passages.means(random, labels, _PASSAGES_IN_BAG) for side in sides]))

        self._fit_whitening(top.whitening, partial(cached[0].passages.means, size=_PASSAGES_IN_BAG), resized)
        return self._cached_lesson(front, top, self._contrastive(embeddings))

    def _twins_lesson(self, twin_front: nn.Module, front: str) -> Lesson:
        options, top = self.options, self.network.twin_top
        writers = min(4, options.batch // 2)

        def embeddings(random: np.random.Generator, validating: bool) -> Tensor:
            labels = self._paired_labels(random, validating, writers)
            size = options.batch // (2 * len(labels))
            sides = [self.sources[side].draw(random, labels, size) for side in (False, validating)]
            with mixed_precision():
                features = twin_front(torch.from_numpy(np.concatenate(sides)).to(device()))
            return top(features.unflatten(0, (-1, size)).mean(1))

        twin = nn.ModuleList([twin_front, top]).eval()
        name = digest(front, options.batch, digest_of_tensors(top.state_dict()))
        loss = self._contrastive(embeddings)
        return Lesson(
            name, twin, loss, self.twin_epochs, self.steps, options.rate / 10, options.patience, True
        )

    def _contrastive(
        self, embeddings: Callable[[np.random.Generator, bool], Tensor]
    ) -> Callable[[np.random.Generator, bool], Tensor]:
        """The contrastive loss, with the margin that the pairs have before training."""
        random = np.random.default_rng(self.course.seed)
        with torch.no_grad():
            margin = float(np.mean([siamese.margin_of(embeddings(random, False)) for _ in range(4)]))
        return lambda random, validating: siamese.batch_loss(embeddings(random, validating), margin)


def _cross_entropy(logits: Tensor, labels: Array) -> Tensor:
    return nn.functional.cross_entropy(logits.float(), torch.from_numpy(labels).to(device()))
