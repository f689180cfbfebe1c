"""The basic network (paper A, section 6.1). The sizes after its first layer are ours."""

import torch
from torch import Tensor, nn

from samehand.networks.first_stage import MAPS, FirstStage

_THRESHOLD = 1.0
"""In standard deviations."""


def basic_trunk(patch: str) -> nn.Sequential:
    """8 maps of 56 and 28 pixels a side, 64 of 12 and 6, and 512 of 2 and 1.

    The 512 features are so many kinds of shape, not a few kinds at many places, which a mean over patches
    would blur into one another. Pooling before each ReLU gives the same result for less work.
    """
    return nn.Sequential(
        FirstStage(*((2, 0) if patch == "char" else (1, 1))),
        nn.Conv2d(MAPS, 64, 5, stride=2),
        nn.MaxPool2d(2),
        nn.BatchNorm2d(64),
        nn.ReLU(),
        _ThirdStage(64, 512, 5),
        nn.Flatten(),
        _RareShapes(512, affine=False),
    )


class _RareShapes(nn.BatchNorm1d):
    """The last ReLU, with each feature's threshold held above its mean, so that it marks a few patches.

    Left to learn their own thresholds, half of the features never fire.
    """

    def forward(self, features: Tensor) -> Tensor:
        return (super().forward(features.float()) - _THRESHOLD).relu()


class _ThirdStage(nn.Conv2d):
    """A convolution that fits in 2 x 2 places, and their maximum. It is faster as a matrix product."""

    def forward(self, maps: Tensor) -> Tensor:
        side, maps = self.kernel_size[0], maps.permute(0, 2, 3, 1)
        windows = [maps[:, top : top + side, left : left + side] for top in (0, 1) for left in (0, 1)]
        filters = self.weight.permute(0, 2, 3, 1).flatten(1)
        places = nn.functional.linear(torch.stack(windows, 1).flatten(2), filters, self.bias)
        return nn.functional.max_pool2d(places.unflatten(1, (2, 2)).permute(0, 3, 1, 2), 2)
