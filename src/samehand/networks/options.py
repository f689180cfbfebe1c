"""What a network's name and options ask for. Nothing here needs PyTorch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from samehand.errors import SamehandError

CHAR_SIDES = {
    "basic": 116,
    "squeezenet": 224,
    "googlenet": 224,
    "xception": 299,
    "vgg16": 224,
    "resnet101": 224,
}
"""The paper's."""

_CHOICES = {"trunk": ("trained", "frozen"), "twins": ("last", "whole"), "padding": ("yes", "no")}
_COUNTS = {
    "epochs": (1, 10_000),
    "patience": (1, 10_000),
    "steps": (1, 10_000_000),
    "batch": (4, 65_536),
    "patches": (2, 100_000),
    "side": (64, 1024),
}


@dataclass(frozen=True)
class NetworkOptions:
    architecture: str
    patch: str
    strategy: str
    side: int
    """Of a `char` patch, in pixels. An `allo` patch has half of it."""
    weights: str = "imagenet"
    """Where the trunk starts: `imagenet`, `random`, or the path of a safetensors file."""
    trunk: str = "trained"
    twins: str = "last"
    """What the contrastive loss trains: the twins' last layer, or the whole of them."""
    padding: str = "yes"
    """Whether an `allo` patch is padded to the size of a `char` patch, in the five large networks."""
    epochs: int = 10
    patience: int = 3
    """Training stops after this many epochs without a lower validation loss."""
    steps: int | None = None
    """Batches in an epoch. By default enough to draw as many patches as are read from the pages."""
    batch: int = 32
    patches: int = 400
    """The most that are read from one sample."""
    rate: float = 0.01

    @classmethod
    def parse(cls, name: str, given: Mapping[str, str]) -> "NetworkOptions":
        architecture, patch, strategy = name.split("-", 2)
        options = cls(architecture, patch, strategy, CHAR_SIDES[architecture])
        if architecture == "basic":
            options = replace(options, weights="random", batch=256, patches=1500)
        chosen: dict[str, Any] = {key: _value(key, text) for key, text in given.items()}
        options = replace(options, **chosen)
        if architecture == "basic" and options.weights == "imagenet":
            raise SamehandError("The basic network has no ImageNet weights. Leave out --option weights.")
        if architecture == "basic" and options.side != CHAR_SIDES["basic"]:
            raise SamehandError("The basic network's patches have a fixed size. Leave out --option side.")
        if options.input_side < _COUNTS["side"][0] and architecture != "basic":
            raise SamehandError(
                "An unpadded allo patch is too small at this side. Give --option side=128 or more."
            )
        if options.frozen and options.twins == "whole":
            raise SamehandError("twins=whole trains the trunk, and trunk=frozen forbids that. Leave one out.")
        return options

    @property
    def frozen(self) -> bool:
        return self.trunk == "frozen"

    @property
    def patch_side(self) -> int:
        return self.side // (1 if self.patch == "char" else 2)

    @property
    def input_side(self) -> int:
        padded = self.padding == "yes" and self.architecture != "basic"
        return self.side if padded else self.patch_side

    @property
    def departures(self) -> list[str]:
        """What a reader of results must know besides the method's name."""
        notes = ["frozen trunk"] if self.frozen else []
        if self.weights == "imagenet":
            notes.append("ImageNet weights")
        elif self.weights != "random":
            notes.append("weights from a file")
        elif self.frozen or self.architecture != "basic":
            notes.append("random weights" if self.frozen else "from scratch")
        if self.side != CHAR_SIDES[self.architecture]:
            notes.append(f"patches of {self.patch_side} px")
        if self.architecture != "basic" and self.input_side < self.side:
            notes.append("unpadded")
        return notes


def _value(key: str, text: str) -> str | int | float:
    if key in _CHOICES:
        if text not in _CHOICES[key]:
            raise SamehandError(f"The option {key} takes {' or '.join(_CHOICES[key])}, not {text}.")
        return text
    if key in _COUNTS:
        least, most = _COUNTS[key]
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            raise SamehandError(
                f"The option {key} takes a whole number from {least} to {most:,}, not {text}."
            )
        return int(text)
    if key == "rate":
        try:
            rate = float(text)
        except ValueError:
            rate = math.nan
        if not 0 < rate <= 1:
            raise SamehandError(
                f"The option rate takes a number above 0 and up to 1, such as 0.01, not {text}."
            )
        return rate
    if key == "weights":
        return text
    known = ", ".join(sorted([*_CHOICES, *_COUNTS, "rate", "weights"]))
    raise SamehandError(f"The networks have no option {key}. They take {known}.")
