"""What a front makes of whole samples, and the cache from which the later layers learn."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from samehand.arrays import Array
from samehand.networks.batches import Group
from samehand.networks.checkpoints import Checkpoints, digest
from samehand.networks.devices import device, mixed_precision
from samehand.networks.options import NetworkOptions

SCALARS = 200
"""The length of `scalar-mean`'s vector, which must not depend on the page."""
_PASSAGES = 24
_PATCHES_IN_PASSAGE = 4
"""At least."""


def passage_count(patches: int) -> int:
    return max(min(2, patches), min(_PASSAGES, patches // _PATCHES_IN_PASSAGE))


@dataclass(frozen=True)
class FeatureReader:
    """Runs samples through a front. With `checkpoints`, each goes through it once only."""

    front: nn.Module
    options: NetworkOptions
    checkpoints: Checkpoints
    front_name: str = ""

    def __call__(self, group: Group, *details: str) -> dict[str, Tensor]:
        """The patches' `mean` features and their `scalars`, with any of two more `details`.

        `scalars` has each patch's features as one number, their mean (Algorithm 2 as printed). `passages` has
        the mean of each run of neighbouring patches, a word or so. `patches` has every patch's features.
        """
        options, count = self.options, group.patch_count(self.options.patches)
        name = f"features-{digest(self.front_name, group.digest, group.size, count)}"
        stored = self.checkpoints.load(name) or {}
        if stored.keys() >= {"mean", *details}:
            return stored
        # A batch holds one sample's patches alone, so that its features do not depend on its company.
        batches = np.split(np.arange(count), range(options.batch, count, options.batch))
        self.front.eval()
        with torch.no_grad(), mixed_precision():
            cut = (torch.from_numpy(group.cut(places, count, options.patch_side)) for places in batches)
            patches = torch.cat([self.front(batch.to(device())) for batch in cut]).cpu()
        features = stored | {"mean": patches.mean(0), "scalars": patches.mean(1)}
        if "passages" in details:
            features["passages"] = torch.stack(
                [run.mean(0) for run in patches.tensor_split(passage_count(count))]
            )
        # Only a frozen trunk's patches are of use to another fit, and worth their room.
        large = {"patches": patches.bfloat16()} if "patches" in details else {}
        self.checkpoints.save(name, features | large if options.frozen else features)
        return features | large


class FeatureCache:
    """Rows of features for each group, in a temporary file so that memory does not grow with them."""

    def __init__(self, groups: Sequence[Group], rows: Sequence[int], width: int) -> None:
        with tempfile.TemporaryFile() as file:
            self.rows = np.memmap(file, np.float32, "w+", shape=(sum(rows), width))
        self.counts = np.array(rows)
        self.starts = np.cumsum(rows) - self.counts
        labels = np.array([group.label for group in groups])
        self.labels, self._group_counts = np.unique(labels, return_counts=True)
        self._by_label = np.argsort(labels, kind="stable")
        self._first_groups = np.cumsum(self._group_counts) - self._group_counts

    def put(self, group: int, rows: Tensor) -> None:
        self.rows[self.starts[group] : self.starts[group] + self.counts[group]] = rows.float().numpy()

    def of(self, group: int) -> Tensor:
        return torch.tensor(self.rows[self.starts[group] : self.starts[group] + self.counts[group]])

    def _groups(self, random: np.random.Generator, labels: Array) -> Array:
        places = np.searchsorted(self.labels, labels)
        return self._by_label[self._first_groups[places] + random.integers(self._group_counts[places])]

    def means(self, random: np.random.Generator, labels: Array, size: int) -> Tensor:
        """For each label, the mean of `size` rows drawn from one of its groups."""
        groups = self._groups(random, labels)[:, None]
        rows = self.starts[groups] + random.integers(self.counts[groups], size=(len(labels), size))
        return torch.from_numpy(np.asarray(self.rows[rows])).mean(1).to(device())

    def sequences(self, random: np.random.Generator, labels: Array) -> Tensor:
        """For each label, `SCALARS` rows of one of its groups in reading order, shifted a little."""
        groups = self._groups(random, labels)[:, None]
        shares = (np.arange(SCALARS) + random.random((len(labels), SCALARS))) / SCALARS
        rows = self.starts[groups] + (shares * self.counts[groups]).astype(int)
        return torch.from_numpy(np.asarray(self.rows[rows, 0])).to(device())
