"""The names that `--method` accepts. A method's code is imported only when it is used."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import TYPE_CHECKING

from samehand.errors import SamehandError

if TYPE_CHECKING:
    from samehand.methods.base import Method

DEFAULT = "default"

_HANDCRAFTED = {
    "macro-micro": "Page-level measurements with gradient, structural and concavity bits; SVM",
    "hinge": "Contour directions and contour hinges; SVM",
    "keypoint-direction": "Direction and curvature of strokes between keypoints; SVM",
    "latent": "23 features that outlast a change of script; KNN, two MLPs and an SVM, fused",
    "sift-vlad": "The field's baseline: upright RootSIFT pooled by VLAD; cosine",
}
_ARCHITECTURES = {
    "basic": "A small convolutional network",
    "squeezenet": "SqueezeNet",
    "googlenet": "GoogLeNet",
    "xception": "Xception",
    "vgg16": "VGG-16",
    "resnet101": "ResNet-101",
}
_PATCHES = {"char": "characters", "allo": "patches around keypoints"}
_STRATEGIES = {
    "major": "patches vote",
    "mean": "mean of the patches' features",
    "scalar-mean": "one number for each patch, as paper A prints it",
}
_NETWORKS = {
    f"{architecture}-{patch}-{strategy}": f"{network} on {cut}; {pooling}; Siamese verifier"
    for architecture, network in _ARCHITECTURES.items()
    for patch, cut in _PATCHES.items()
    for strategy, pooling in _STRATEGIES.items()
}

METHODS = {
    DEFAULT: "The shipped model: calibrated, and made for changes of script, speed and pen",
    **_HANDCRAFTED,
    **_NETWORKS,
}
"""Each name with its summary."""


def is_network(name: str) -> bool:
    return name in _NETWORKS


def create(name: str = DEFAULT, options: Mapping[str, str] | None = None) -> Method:
    """A method by its name, not yet fitted."""
    if name not in METHODS:
        guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name, METHODS, n=1))
        raise SamehandError(f"There is no method named {name}.{guess} `samehand methods` lists them.")
    family = "network" if is_network(name) else "handcrafted" if name in _HANDCRAFTED else DEFAULT
    method: Method = import_module(f"samehand.methods.{family}").create(name, dict(options or {}))
    return method
