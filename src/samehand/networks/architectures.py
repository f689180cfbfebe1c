"""The six networks, each a front that gives features and a rear that names writers (paper A, 6 and 7.2)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from samehand.networks.basic import basic_trunk
from samehand.networks.options import NetworkOptions

_FEATURES = {
    "basic": 512,
    "squeezenet": 512,
    "googlenet": 1024,
    "xception": 2048,
    "vgg16": 4096,
    "resnet101": 2048,
}
_HIDDEN_LAYERS = {"basic": (256,), "xception": (4096, 4096)}
_SHARPNESS = 16
"""Logits for each unit of cosine."""
_BYPASSED_FIRES = (4, 7, 9, 12)
"""Where fire3, fire5, fire7 and fire9 stand in torchvision's SqueezeNet 1.0."""


class Front(nn.Module):
    """From patches (count x side x side, ink as 1) to their feature vectors.

    `trunk` bears the names of the library's own model, so that its published weights fit.
    """

    def __init__(self, options: NetworkOptions, writers: int) -> None:
        super().__init__()
        self.takes_colour = options.architecture != "basic"
        self.padding = (options.input_side - options.patch_side) // 2
        self.trunk = _trunk(options)
        self.features = _FEATURES[options.architecture]
        self.top: nn.Module = nn.Identity()
        if options.architecture == "squeezenet":
            pool = [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
            # conv10 has a map a writer, so it must be learned. Behind a frozen trunk the rear does that.
            self.top = nn.Sequential(*([] if options.frozen else _conv10(writers)), *pool)
            self.features = 512 if options.frozen else writers

    def forward(self, patches: Tensor) -> Tensor:
        if self.padding:
            patches = nn.functional.pad(patches, (self.padding,) * 4)
        if self.takes_colour:
            # Laid out with the channels last, which is the faster on CPUs and GPUs alike.
            patches = patches[..., None].expand(-1, -1, -1, 3).float().permute(0, 3, 1, 2)
        return self.top(self.trunk(patches)).float()


def rear(architecture: str, features: int, writers: int) -> nn.Sequential:
    widths = (features, *_HIDDEN_LAYERS.get(architecture, ()))
    layers = [layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU())]
    return nn.Sequential(*layers, nn.Linear(widths[-1], writers))


def patch_rear(options: NetworkOptions, features: int, writers: int) -> nn.Sequential:
    """The rear through which a front learns. The front's features come in at no particular scale.

    Only `major` keeps it. For the means it has no hidden layer, which leaves all the learning to the front.
    """
    whole = options.strategy == "major"
    layers = rear(options.architecture, features, writers) if whole else [nn.Linear(features, writers)]
    return nn.Sequential(nn.BatchNorm1d(features), *layers)


@torch.no_grad()
def start_as_nearest_mean(layers: nn.Sequential, examples: Tensor, labels: Tensor) -> None:
    """Set a `rear` to name the writer whose mean example is nearest in angle. The examples are whitened.

    From random weights it would fit a writer's one page in any of many ways, and most are worse than this.
    """
    *hidden, last = (layer for layer in layers if isinstance(layer, nn.Linear))
    sums = nn.functional.one_hot(labels, last.out_features).T.float() @ examples
    weights = nn.functional.normalize(sums, dim=1) * _SHARPNESS / examples.shape[1] ** 0.5
    if hidden:
        # Two ReLUs carry each number, one for each sign. The other units start with no say.
        carried = min(examples.shape[1], hidden[0].out_features // 2)
        for layer in hidden:
            layer.weight[: 2 * carried], layer.bias[: 2 * carried] = 0, 0
            layer.weight[: carried if layer is hidden[0] else 2 * carried].fill_diagonal_(1)
        hidden[0].weight[carried : 2 * carried] = -hidden[0].weight[:carried]
        weights = torch.cat([weights[:, :carried], -weights[:, :carried]], dim=1)
    last.weight.zero_()[:, : weights.shape[1]] = weights
    last.bias.zero_()


def _trunk(options: NetworkOptions) -> nn.Module:
    if options.architecture == "basic":
        return basic_trunk(options.patch)
    # These take seconds to import, and the basic network needs neither.
    if options.architecture in ("squeezenet", "googlenet"):
        import torchvision

        if options.architecture == "squeezenet":
            return _with_simple_bypass(torchvision.models.squeezenet1_0())
        googlenet = torchvision.models.googlenet(aux_logits=False, init_weights=False)
        googlenet.fc = nn.Identity()
        return googlenet
    import timm

    name = "legacy_xception" if options.architecture == "xception" else options.architecture
    return timm.create_model(name, num_classes=0)


def _conv10(writers: int) -> list[nn.Module]:
    """Without the normalisation, most of its few maps soon never fire."""
    return [nn.Dropout(), nn.Conv2d(512, writers, 1), nn.BatchNorm2d(writers, affine=False), nn.ReLU()]


def _with_simple_bypass(squeezenet: nn.Module) -> nn.Module:
    features = squeezenet.get_submodule("features")
    for place in _BYPASSED_FIRES:
        # A hook, where a wrapper would rename the weights.
        features.get_submodule(str(place)).register_forward_hook(_add_input)
    trunk = nn.Sequential()
    trunk.add_module("features", features)
    return trunk


def _add_input(module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return torch.add(output, inputs[0])
