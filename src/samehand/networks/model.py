"""A whole network: it names the writer of a sample, and places the sample for the Siamese verifier."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from samehand.arrays import Array, Arrays
from samehand.networks.architectures import Front, patch_rear, rear
from samehand.networks.batches import Group
from samehand.networks.checkpoints import Checkpoints, digest, digest_of_tensors
from samehand.networks.devices import device, memory_advice, seeded
from samehand.networks.features import SCALARS, FeatureReader
from samehand.networks.options import NetworkOptions
from samehand.networks.patches import PatchedInk, spread
from samehand.networks.siamese import TwinTop
from samehand.networks.whitening import Whitening

_REMEMBERED = 5000
"""Pages whose mean features are kept, so that known writing is read once and not for every question."""


class WriterNetwork(nn.Module):
    def __init__(self, options: NetworkOptions, writers: int) -> None:
        super().__init__()
        self.options = options
        self.front = Front(options, writers)
        inputs = SCALARS if options.strategy == "scalar-mean" else self.front.features
        # `major` keeps the rear that learned with the front; every other rear learns from cached features.
        self.whitening: Whitening | None = None
        if options.strategy == "major" and not options.frozen:
            self.rear = patch_rear(options, inputs, writers)
        else:
            self.whitening = Whitening(inputs, writers - 1)
            self.rear = rear(options.architecture, self.whitening.width, writers)
        self.twin_front = Front(options, writers) if options.twins == "whole" else None
        self.twin_top = TwinTop(self.front.features)
        self.reader = FeatureReader(self.front, options, Checkpoints())
        self.losses: dict[str, list[float]] = {}
        """For each stage of the last fit, its validation loss at the start and after each epoch."""
        self._means: OrderedDict[str, Tensor] = OrderedDict()
        self.to(device())
        for front in filter(None, (self.front, self.twin_front)):
            front.to(memory_format=torch.channels_last)

    def front_name(self, checkpoints: Checkpoints) -> str:
        """Stands for all that the front does to a page, if there are checkpoints to name by it."""
        options = self.options
        weights = digest_of_tensors(self.front.state_dict()) if checkpoints.folder else ""
        return digest(options.architecture, options.patch_side, options.input_side, weights)

    def fix_front(self, checkpoints: Checkpoints) -> str:
        """The front will change no more, so its features may be kept. Gives its name."""
        self.round_filters()
        self.reader = FeatureReader(self.front, self.options, checkpoints, self.front_name(checkpoints))
        return self.reader.front_name

    def classify(self, inputs: Tensor) -> Tensor:
        return self.rear(self.whitening(inputs) if self.whitening else inputs)

    @torch.no_grad()
    def scores(self, pages: Sequence[PatchedInk]) -> Array:
        """For each writer: the share of the patches' votes (`major`), or else the log of the softmax."""
        strategy = self.options.strategy
        with memory_advice(self.options.batch):
            read = [self.reader(Group(0, (page,)), *["patches"] * (strategy == "major")) for page in pages]
            if self.twin_front is None:
                for page, features in zip(pages, read, strict=True):
                    self._remember(page, features["mean"])
            if strategy == "major":
                logits = [self.classify(features["patches"].to(device()).float()) for features in read]
                return majority(torch.cat(logits)).cpu().numpy()
            if strategy == "mean":
                inputs = self._pooled(pages, [features["mean"] for features in read])
            else:
                scalars = torch.cat([features["scalars"] for features in read])
                inputs = scalars[spread(len(scalars), SCALARS)].to(device())
            return self.classify(inputs).log_softmax(-1).cpu().numpy()

    @torch.no_grad()
    def embedding(self, pages: Sequence[PatchedInk]) -> Array:
        """The paper's f(H)."""
        read = FeatureReader(self.twin_front, self.options, Checkpoints()) if self.twin_front else self.reader
        means = []
        with memory_advice(self.options.batch):
            for page in pages:
                known = self._means.get(page.digest)
                means.append(read(Group(0, (page,)))["mean"] if known is None else known)
                self._remember(page, means[-1])
        return self.twin_top(self._pooled(pages, means)).cpu().numpy()

    def _pooled(self, pages: Sequence[PatchedInk], means: list[Tensor]) -> Tensor:
        """The mean over all the pages' patches."""
        counts = torch.tensor([min(len(page), self.options.patches) for page in pages])
        return (counts / counts.sum() @ torch.stack(means)).to(device())

    def _remember(self, page: PatchedInk, mean: Tensor) -> None:
        self._means[page.digest] = mean.clone()
        self._means.move_to_end(page.digest)
        if len(self._means) > _REMEMBERED:
            self._means.popitem(last=False)

    def arrays(self) -> Arrays:
        """The fronts' filters are stored in 16 bits, to which `round_filters` has brought them."""
        return {
            key: (tensor.half() if _is_filter(key, tensor) else tensor).cpu().contiguous().numpy()
            for key, tensor in self.state_dict().items()
        }

    def round_filters(self) -> None:
        for key, tensor in self.state_dict().items():
            if _is_filter(key, tensor):
                tensor.copy_(tensor.half())

    @classmethod
    def from_arrays(cls, options: NetworkOptions, arrays: Arrays) -> "WriterNetwork":
        writers = len(arrays[max(key for key in arrays if key.startswith("rear."))])  # Its last layer.
        with memory_advice(options.batch), seeded(0):
            network = cls(options, writers)
        own = network.state_dict()
        # Storage may have turned a single number into a row of one.
        network.load_state_dict({key: torch.tensor(arrays[key].reshape(own[key].shape)) for key in own})
        return network.eval()


def majority(logits: Tensor) -> Tensor:
    """Algorithm 1, from each patch's logits. The mean softmax, worth less than one vote, breaks ties."""
    votes = logits.argmax(1).bincount(minlength=logits.shape[1])
    return (votes + logits.softmax(1).mean(0)) / (len(logits) + 1)


def _is_filter(key: str, tensor: Tensor) -> bool:
    return key.startswith(("front.", "twin_front.")) and tensor.dim() > 1
