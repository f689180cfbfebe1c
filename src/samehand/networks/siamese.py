"""The Siamese verifier: twins that compare the mean features of two samples (paper A, section 8.2)."""

import torch
from torch import Tensor, nn

from samehand.networks.whitening import Whitening

ALPHA = BETA = 0.5


class TwinTop(nn.Module):
    """The last layer of each twin: from a sample's mean features to f(H), on the unit sphere.

    The margin is a squared distance that is compared with a distance, which holds only at a fixed scale.
    """

    def __init__(self, features: int) -> None:
        super().__init__()
        self.whitening = Whitening(features)
        self.dense = nn.Linear(self.whitening.width, self.whitening.width, bias=False)
        nn.init.eye_(self.dense.weight)

    def forward(self, means: Tensor) -> Tensor:
        return nn.functional.normalize(self.dense(self.whitening(means)), dim=-1)


def contrastive_loss(distances: Tensor, different: Tensor, margin: float) -> Tensor:
    """Equation 8, for each pair. `different` is the paper's l: 0 for one writer, and 1 for two."""
    return ALPHA * (1 - different) * distances**2 + BETA * different * (margin - distances).clamp(min=0) ** 2


def pair_distances(embeddings: Tensor) -> Tensor:
    """Between the first and the second half of the rows, which hold the same writers in the same order."""
    first, second = embeddings.chunk(2)
    return (2 - 2 * first @ second.T).clamp(min=1e-8).sqrt()


def balanced_mean(of_pairs: Tensor) -> Tensor:
    """The same-writer pairs, on the diagonal, weigh as much as all the others."""
    count, same = len(of_pairs), of_pairs.diagonal().sum()
    return (same / count + (of_pairs.sum() - same) / (count * (count - 1))) / 2


def margin_of(embeddings: Tensor) -> float:
    """The mean squared pair distance."""
    return float(balanced_mean(pair_distances(embeddings) ** 2))


def batch_loss(embeddings: Tensor, margin: float) -> Tensor:
    distances = pair_distances(embeddings)
    different = 1 - torch.eye(len(distances), device=distances.device)
    return balanced_mean(contrastive_loss(distances, different, margin))
