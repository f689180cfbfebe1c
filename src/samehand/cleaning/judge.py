"""Small fitted networks that judge patches of ink, run with NumPy alone. `training/cleaning.py` fits them."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view

from samehand.arrays import Array, Arrays, Mask

WEIGHTS = Path(__file__).with_name("weights")
STRIDES = (2, 2, 1)
BATCH = 64


def judge(name: str, patches: Array | None = None, measures: Array | None = None) -> Array:
    """The log probability of each class (columns), from uint8 patches, from measures, or from both."""
    weights = _weights(name)
    inputs = [] if measures is None else [measures.astype(np.float32)]
    if patches is not None:
        batches = (patches[first : first + BATCH] for first in range(0, len(patches), BATCH))
        inputs.append(np.concatenate([_convolve(weights, batch) for batch in batches]))
    hidden = np.maximum(np.hstack(inputs) @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def cut_patch(mask: Mask, left: int, top: int, width: int, height: int, shape: tuple[int, int]) -> Array:
    """A box of the mask, which may overhang its edge, as grey levels of the given shape."""
    box = np.zeros((height, width), np.uint8)
    seen = mask[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    box[max(-top, 0) :, max(-left, 0) :][: len(seen), : seen.shape[1]] = seen
    return shrink(box, shape)


def shrink(picture: Mask, shape: tuple[int, int]) -> Array:
    """Like `INTER_AREA`, at a fraction of its cost: a thin stroke fades, but is never skipped."""
    while True:
        down, across = (have > 4 * want for have, want in zip(picture.shape, shape, strict=True))
        if not (down or across):
            break
        picture = cv2.resize(picture, (picture.shape[1] >> across, len(picture) >> down))
    return cv2.resize(cv2.resize(picture, (2 * shape[1], 2 * shape[0])), shape[::-1])


@cache
def _weights(name: str) -> Arrays:
    stored = safetensors.numpy.load_file(WEIGHTS / f"{name}.safetensors")
    return {key: array.astype(np.float32) for key, array in stored.items()}


def _convolve(weights: Arrays, patches: Array) -> Array:
    maps = patches[..., None] * np.float32(1 / 255)
    for layer, stride in enumerate(STRIDES):
        kernel = weights[f"kernel{layer}"]
        windows = sliding_window_view(maps, kernel.shape[:3], axis=(1, 2, 3))[:, ::stride, ::stride]
        flat = windows.reshape(-1, kernel[..., 0].size) @ kernel.reshape(-1, kernel.shape[3])
        flat += weights[f"bias{layer}"]
        maps = np.maximum(flat, 0, out=flat).reshape(*windows.shape[:3], -1)
    # Where along the line a shape stands says nothing; how high it stands does.
    return np.concatenate([maps.mean(axis=2), maps.max(axis=2)], axis=2).reshape(len(patches), -1)
