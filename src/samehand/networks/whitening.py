"""A fixed linear layer that damps the directions in which one writer's features vary."""

import torch
from torch import Tensor, nn

_WIDEST = 512
_SHRINKAGE = 0.1


class Whitening(nn.Module):
    """It adds nothing that the next dense layer could not learn, but SGD gets there far sooner."""

    centre: Tensor
    matrix: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.width = min(features, _WIDEST)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("matrix", torch.eye(features, self.width))

    def fit(self, examples: Tensor, labels: Tensor) -> None:
        self.centre = examples.mean(0)
        examples = examples - self.centre
        basis = torch.eye(examples.shape[1], self.width, device=examples.device)
        if examples.shape[1] > self.width:
            basis = torch.svd_lowrank(examples, self.width, niter=1)[2]
            examples = examples @ basis
        _, own, counts = labels.unique(return_inverse=True, return_counts=True)
        means = nn.functional.one_hot(own).T.float() @ examples / counts[:, None]
        within = (examples - means[own]).double()
        variances, directions = torch.linalg.eigh(within.T @ within / len(within))
        floor = _SHRINKAGE * variances.mean() + 1e-6 * examples.var() + 1e-30
        matrix = (directions * (variances.clamp(min=0) + floor).rsqrt()).float()
        spread = (examples @ matrix).square().mean().sqrt()
        self.matrix = basis @ matrix / (spread if spread > 0 else 1)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) @ self.matrix
