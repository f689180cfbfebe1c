"""The basic network (paper A, section 6.1). The sizes after its first layer are ours."""

import torch
from torch import Tensor, nn

from samehand.networks.first_stage import MAPS, FirstStage


def basic_trunk(patch: str) -> nn.Sequential:
    """8 maps of 56 and 28 pixels a side, 32 of 12 and 6, and 512 of 2 and 1.

    The 512 features are so many kinds of shape, not a few kinds at many places, which a mean over patches
    would blur into one another. Pooling before each ReLU gives the same result for less work.
    """
    first = FirstStage(*((2, 0) if patch == "char" else (1, 1)))
    second, third = nn.Conv2d(MAPS, 32, 5, stride=2), _ThirdStage(32, 512, 5)
    for convolution in (first, second, third):
        nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
    return nn.Sequential(first, nn.ReLU(), second, nn.MaxPool2d(2), nn.ReLU(), third, nn.ReLU(), nn.Flatten())


class _ThirdStage(nn.Conv2d):
    """A convolution that fits in 2 x 2 places, and their maximum. It is faster as a matrix product."""

    def forward(self, maps: Tensor) -> Tensor:
        side, maps = self.kernel_size[0], maps.permute(0, 2, 3, 1)
        windows = [maps[:, top : top + side, left : left + side] for top in (0, 1) for left in (0, 1)]
        filters = self.weight.permute(0, 2, 3, 1).flatten(1)
        places = nn.functional.linear(torch.stack(windows, 1).flatten(2), filters, self.bias)
        return nn.functional.max_pool2d(places.unflatten(1, (2, 2)).permute(0, 3, 1, 2), 2)
