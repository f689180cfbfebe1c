"""Fit the small networks of `samehand.cleaning`: orientation, print, and struck-out words and doodles.

    python training/cleaning.py [--data ../shared/data/train] [--only orientation|upside-down|print|marks]

The handwriting comes from the training pages alone. Print, strikes and doodles are simulated.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cleaning_examples
import cv2
import numpy as np
import safetensors.numpy
import torch
from torch import nn

from samehand.arrays import Array, Arrays
from samehand.cleaning.clean import drop_drawings, level_marks
from samehand.cleaning.judge import STRIDES, WEIGHTS
from samehand.ink.extract import extract_ink
from samehand.ink.runs import Runs
from samehand.pages.page import Origin, Page

BATCH = 128
CHANNELS = (1, 16, 32, 40)
KERNELS = (5, 3, 3)
HIDDEN = 64
COLLECTIONS = ("csafe", "wills", "bnhtrd", "ahawp")
"""Unjoined Latin, joined Latin, Bengali and Arabic. One upside down can look like another upright."""
Batch = tuple[torch.Tensor | None, torch.Tensor | None, torch.Tensor]


class Judge(nn.Module):
    """What `samehand.cleaning.judge` runs, with batch normalisation that `export` folds away."""

    def __init__(self, classes: int, *, patches: bool) -> None:
        super().__init__()
        shapes = zip(CHANNELS[:-1], CHANNELS[1:], KERNELS, STRIDES, strict=True) if patches else ()
        self.stages = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(before, after, kernel, stride, bias=False), nn.BatchNorm2d(after), nn.ReLU(True)
            )
            for before, after, kernel, stride in shapes
        )
        self.hidden = nn.Sequential(nn.LazyLinear(HIDDEN, bias=False), nn.BatchNorm1d(HIDDEN), nn.ReLU(True))
        self.output = nn.Linear(HIDDEN, classes)

    def forward(self, patches: torch.Tensor | None, measures: torch.Tensor | None) -> torch.Tensor:
        inputs = [] if measures is None else [measures]
        if patches is not None:
            maps = (patches[:, None] / 255).contiguous(memory_format=torch.channels_last)
            for stage in self.stages:
                maps = stage(maps)
            maps = maps.permute(0, 2, 3, 1)
            inputs.append(torch.cat([maps.mean(2), maps.max(2).values], 2).flatten(1))
        return self.output(self.hidden(torch.cat(inputs, 1)))

    def export(self) -> Arrays:
        self.eval()
        hidden = nn.utils.fuse_linear_bn_eval(self.hidden[0], self.hidden[1])
        tensors = {"hidden": hidden.weight.T, "hidden_bias": hidden.bias}
        tensors |= {"output": self.output.weight.T, "output_bias": self.output.bias}
        for layer, stage in enumerate(self.stages):
            fused = nn.utils.fuse_conv_bn_eval(stage[0], stage[1])
            tensors |= {f"kernel{layer}": fused.weight.permute(2, 3, 1, 0), f"bias{layer}": fused.bias}
        return {
            key: np.ascontiguousarray(tensor.detach().numpy(), np.float16) for key, tensor in tensors.items()
        }


def fit(name: str, classes: int, count: int, batch: Callable[[Array], Batch], steps: int) -> None:
    """`batch` gives the patches, measures and labels of the examples with the given indices."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    patches, measures, _ = batch(np.arange(BATCH))
    network = Judge(classes, patches=patches is not None)
    network(patches, measures)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=steps, pct_start=0.15)
    right = []
    for _ in range(steps):
        patches, measures, labels = batch(random.integers(count, size=BATCH))
        with torch.autocast("cpu", enabled=patches is not None):
            logits = network(patches, measures).float()
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels).backward()
        optimiser.step()
        schedule.step()
        right.append((logits.argmax(1) == labels).float().mean().item())
    (WEIGHTS / f"{name}.safetensors").write_bytes(safetensors.numpy.save(network.export()))
    print(
        f"{name}: {count} examples; {np.mean(right[-200:]):.1%} right in the last training steps", flush=True
    )


def fit_orientation(pages: list[Runs]) -> None:
    patches = torch.from_numpy(cleaning_examples.upright_patches(pages))
    poses = torch.arange(8).repeat_interleave(BATCH // 8)

    def batch(chosen: Array) -> Batch:
        # A patch that was turned clockwise needs as many quarter turns anticlockwise. Four more are mirrored.
        parts = enumerate(patches[chosen].chunk(8))
        return (
            torch.cat([(part.flip(2) if pose > 3 else part).rot90(-pose, (1, 2)) for pose, part in parts]),
            None,
            poses,
        )

    fit("orientation", 8, len(patches), batch, 26_000)


def fit_upside_down(pages: list[Runs], kinds: list[int]) -> None:
    patches, labels = map(torch.from_numpy, cleaning_examples.line_patches(pages, kinds))
    inverted = torch.arange(2).repeat_interleave(BATCH // 2)

    def batch(chosen: Array) -> Batch:
        upright, other = patches[chosen].chunk(2)
        return torch.cat([upright, other.flip(1, 2)]), None, 2 * labels[chosen] + inverted

    fit("upside-down", 2 * len(COLLECTIONS), len(labels), batch, 12_000)


def fit_print(pages: list[Runs]) -> None:
    patches, labels = map(torch.from_numpy, cleaning_examples.print_or_hand(pages))

    def batch(chosen: Array) -> Batch:
        # Mirrored type is as regular as any, so mirroring stands in for typefaces that are not to hand.
        plain, mirrored, inverted, both = patches[chosen].split([BATCH * 5 // 8, *[BATCH // 8] * 3])
        return torch.cat([plain, mirrored.flip(2), inverted.flip(1), both.flip(1, 2)]), None, labels[chosen]

    fit("print", 2, len(labels), batch, 3500)


def fit_marks(pages: list[Runs]) -> None:
    patches, measures, labels = map(torch.from_numpy, cleaning_examples.marks(pages))
    fit("suspects", 3, len(labels), lambda chosen: (None, measures[chosen], labels[chosen]), 8000)
    fit("marks", 3, len(labels), lambda chosen: (patches[chosen], measures[chosen], labels[chosen]), 6500)


def training_pages(data: Path) -> Iterator[tuple[Runs, int]]:
    with (data / "train.csv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest):
            pixels = np.asarray(cv2.imread(str(data / row["path"]), cv2.IMREAD_GRAYSCALE))
            page = level_marks(extract_ink(Page(pixels, Origin(row["path"]), "")))
            drop_drawings(page)
            yield page.parts.runs, COLLECTIONS.index(Path(row["path"]).parts[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/train"))
    parser.add_argument("--only", choices=("orientation", "upside-down", "print", "marks"))
    arguments = parser.parse_args()
    pages, kinds = map(list, zip(*training_pages(arguments.data), strict=True))
    fits = {
        "orientation": fit_orientation,
        "upside-down": partial(fit_upside_down, kinds=kinds),
        "print": fit_print,
        "marks": fit_marks,
    }
    for name in [arguments.only] if arguments.only else fits:
        fits[name](pages)


if __name__ == "__main__":
    main()
