"""A fixed layer that damps the directions in which one writer's features vary, and evens out their length."""

import torch
from torch import Tensor, nn

WIDEST = 512
_SHRINKAGE = 0.1
_SIZE_WEIGHT = 3
_BETWEEN_SHARE = 0.25
"""Some of the scatter between writers is damped too, or the one or two plainest traits would decide alone."""


class Whitening(nn.Module):
    """The dense layers after it learn in seconds what they would otherwise need many epochs for."""

    centre: Tensor
    matrix: Tensor

    def __init__(self, features: int, width: int = WIDEST) -> None:
        """It keeps the `width` directions in which the writers differ most."""
        super().__init__()
        self.width = min(features, width, WIDEST)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("matrix", torch.eye(features, self.width))

    def fit(self, examples: Tensor, labels: Tensor, independent: int, resized: Tensor | None) -> None:
        """The examples come from `independent` pieces of writing. The scatter of few is trusted less.

        `resized` is pages x 2 x features: each as written, and larger or smaller. One page cannot show how
        its writer's size varies, so those changes are damped too.
        """
        changes = examples[:1] * 0 if resized is None else _roots(resized).diff(dim=1)[:, 0]
        examples = _roots(examples)
        self.centre = examples.mean(0)
        examples = examples - self.centre
        basis = None
        if examples.shape[1] > WIDEST:
            # With fewer examples than directions, repeating them changes nothing and fills the basis.
            enough = examples.repeat(-(-WIDEST // len(examples)), 1)
            basis = torch.svd_lowrank(enough, WIDEST, niter=1)[2]
            examples, changes = examples @ basis, changes @ basis
        _, own, counts = labels.unique(return_inverse=True, return_counts=True)
        means = nn.functional.one_hot(own).T.float() @ examples / counts[:, None]
        within, between, of_size = (
            rows.double().T @ rows.double() / len(rows) for rows in (examples - means[own], means, changes)
        )
        shrinkage = _SHRINKAGE + len(within) / (2 * independent)
        floor = shrinkage * within.diagonal().mean() + 1e-6 * between.diagonal().mean() + 1e-30
        variances, directions = torch.linalg.eigh(within + _BETWEEN_SHARE * between + _SIZE_WEIGHT * of_size)
        matrix = (directions * (variances.clamp(min=0) + floor).rsqrt()).float()
        if self.width < len(matrix):
            matrix = matrix @ torch.linalg.svd(means @ matrix)[2][: self.width].T
        self.matrix = (matrix if basis is None else basis @ matrix).contiguous()

    def forward(self, features: Tensor) -> Tensor:
        whitened = (_roots(features) - self.centre) @ self.matrix
        # Without the 1, the one direction that parts two writers would keep nothing but its sign.
        return whitened * (self.width / (1 + whitened.square().sum(-1, keepdim=True))).sqrt()


def _roots(features: Tensor) -> Tensor:
    """Every front ends in a ReLU. The root of its mean evens out the noise of rare and common shapes."""
    return (features + 1e-6).sqrt()
