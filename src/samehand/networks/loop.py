"""The one training loop: seeded SGD that stops early on validation, and resumes from checkpoints."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from samehand.arrays import prefixed, under
from samehand.errors import SamehandError
from samehand.networks.checkpoints import Checkpoints
from samehand.networks.devices import device, half_precision, seeded

_MOMENTUM, _WEIGHT_DECAY = 0.9, 0.0005
SECONDS_BETWEEN_CHECKPOINTS = 30.0
_LONGEST_GRADIENT = 5.0
_WARM_UP = 0.03
_NORM_MOMENTUM = 0.1
_VALIDATION_SHARE = 0.15
"""Batches of validation for each batch of training."""
_MOST_VALIDATION_STEPS = 200


@dataclass(frozen=True)
class Lesson:
    """What to train, and for how long."""

    name: str
    """Of its checkpoint."""
    network: nn.Module
    loss: Callable[[np.random.Generator, bool], Tensor]
    """Of one batch, drawn with the generator: from the validation pages if the flag is set."""
    epochs: int
    steps: int
    rate: float
    patience: int
    may_keep_start: bool = False
    """Whether the network as it came counts as a result, to be kept if no epoch does better."""


def train(lesson: Lesson, seed: int, checkpoints: Checkpoints, advance: Callable[[int], None]) -> list[float]:
    """Leave the network at its best epoch. Gives the validation loss at the start and after each epoch.

    `advance` is told of the steps done or skipped, which come to `epochs * steps`. Each step draws from its
    own generator, so a resumed run ends with the weights of an unbroken one.
    """
    with seeded(seed):
        run = _Run(lesson, seed)
        if stored := checkpoints.load(lesson.name):
            run.resume(stored)
        else:
            run.validate()
        advance(run.step)
        saved_at, first_step = time.monotonic(), run.step
        while not run.finished:
            run.take_step()
            if run.step % lesson.steps == 0:
                run.validate()
            if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS and not run.finished:
                checkpoints.save(lesson.name, run.state())
                saved_at = time.monotonic()
            advance(1)
    if run.step > first_step:
        checkpoints.save(lesson.name, run.state())
    advance(run.total - run.step)
    lesson.network.load_state_dict(run.best)
    lesson.network.zero_grad()
    lesson.network.eval()
    return run.losses


def optimiser_of(parameters: list[nn.Parameter], rate: float) -> torch.optim.SGD:
    return torch.optim.SGD(parameters, rate, _MOMENTUM, weight_decay=_WEIGHT_DECAY, fused=True)


class _Run:
    def __init__(self, lesson: Lesson, seed: int) -> None:
        self.lesson, self.seed = lesson, seed
        self.parameters = list(lesson.network.parameters())
        self.norms = [
            layer for layer in lesson.network.modules() if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)
        ]
        self.optimiser = optimiser_of(self.parameters, lesson.rate)
        self.scaler = torch.amp.GradScaler(device().type, enabled=half_precision() == torch.float16)
        self.step, self.total = 0, lesson.epochs * lesson.steps
        self.losses: list[float] = []
        self.best: dict[str, Tensor] = {}

    @property
    def best_epoch(self) -> int:
        first = 0 if self.lesson.may_keep_start or len(self.losses) == 1 else 1
        return first + int(np.argmin(self.losses[first:]))

    @property
    def finished(self) -> bool:
        return self.step >= self.total or len(self.losses) - 1 - self.best_epoch >= self.lesson.patience

    def take_step(self) -> None:
        random = np.random.default_rng([self.seed, self.step])
        # Dropout draws from PyTorch's generator. `manual_seed` would visit every kind of device.
        on_gpu = device().type == "cuda"
        generator = (
            torch.cuda.default_generators[torch.cuda.current_device()] if on_gpu else torch.default_generator
        )
        generator.manual_seed(int(random.integers(2**62)))
        done = (self.step + 0.5) / self.total
        rate = self.lesson.rate * min(1, done / _WARM_UP) * (1 + math.cos(math.pi * done)) / 2
        self.optimiser.param_groups[0]["lr"] = rate
        for norm in self.norms:
            # The statistics that it came with are not those of ink, and would linger through a short run.
            norm.momentum = max(_NORM_MOMENTUM, 1 / (self.step + 1))
        self.optimiser.zero_grad()
        self.scaler.scale(self.lesson.loss(random, False)).backward()
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(self.parameters, _LONGEST_GRADIENT)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.step += 1

    def validate(self) -> None:
        network = self.lesson.network.eval()
        random = np.random.default_rng([self.seed, 0, 1])
        batches = min(math.ceil(_VALIDATION_SHARE * self.lesson.steps), _MOST_VALIDATION_STEPS)
        with torch.no_grad():
            loss = float(torch.stack([self.lesson.loss(random, True) for _ in range(batches)]).mean())
        if not math.isfinite(loss):
            raise SamehandError(
                f"Training diverged. Lower the rate, as in --option rate={self.lesson.rate / 10:g}."
            )
        self.losses.append(loss)
        if self.best_epoch == len(self.losses) - 1 and (self.step or self.lesson.may_keep_start):
            self.best = {key: tensor.to("cpu", copy=True) for key, tensor in network.state_dict().items()}
        network.train()

    def state(self) -> dict[str, Tensor]:
        state = {"step": torch.tensor(self.step), "losses": torch.tensor(self.losses, dtype=torch.float64)}
        state |= prefixed("best", self.best)
        if not self.finished:
            moving = self.optimiser.state_dict()["state"]
            state |= prefixed(
                "momentum", {str(place): own["momentum_buffer"] for place, own in moving.items()}
            )
            state |= prefixed("now", self.lesson.network.state_dict())
            scale = self.scaler.state_dict()
            state |= prefixed("scaler", {key: torch.tensor(value) for key, value in scale.items()})
        return state

    def resume(self, state: dict[str, Tensor]) -> None:
        self.step, self.losses, self.best = int(state["step"]), state["losses"].tolist(), under("best", state)
        if self.finished:
            return
        self.lesson.network.load_state_dict(under("now", state))
        self.lesson.network.train()
        for place, momentum in under("momentum", state).items():
            parameter = self.parameters[int(place)]
            self.optimiser.state[parameter]["momentum_buffer"] = torch.empty_like(parameter).copy_(momentum)
        if scale := under("scaler", state):
            self.scaler.load_state_dict({key: value.item() for key, value in scale.items()})
