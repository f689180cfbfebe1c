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
BATCH = 16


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
    box = mask[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if box.shape != (height, width):
        seen, box = box, np.zeros((height, width), np.uint8)
        box[max(-top, 0) :, max(-left, 0) :][: len(seen), : seen.shape[1]] = seen
    return shrink(box, shape)


def shrink(picture: Mask, shape: tuple[int, int]) -> Array:
    """Like `INTER_AREA`, at a fraction of its cost: a thin stroke fades, but is never skipped."""
    height, width = shape
    while True:
        down, across = len(picture) > 4 * height, picture.shape[1] > 4 * width
        if not (down or across):
            return cv2.resize(cv2.resize(picture, (2 * width, 2 * height)), (width, height))
        picture = cv2.resize(picture, (picture.shape[1] >> across, len(picture) >> down))


@cache
def _weights(name: str) -> Arrays:
    stored = safetensors.numpy.load_file(WEIGHTS / f"{name}.safetensors")
    return {key: array.astype(np.float32) for key, array in stored.items()}


@cache
def _windows(height: int, width: int, size: int, stride: int) -> Array:
    """For each output row and column, the flat indices of the pixels that a kernel covers."""
    pixels = np.arange(height * width).reshape(height, width)
    windows = sliding_window_view(pixels, (size, size))[::stride, ::stride]
    return windows.reshape(*windows.shape[:2], -1)


def _convolve(weights: Arrays, patches: Array) -> Array:
    count, height, width = patches.shape
    maps: Array = patches.reshape(count, -1, 1) * np.float32(1 / 255)
    for layer, stride in enumerate(STRIDES):
        kernel = weights[f"kernel{layer}"]
        windows = _windows(height, width, len(kernel), stride)
        height, width, _ = windows.shape
        seen = maps.take(windows, axis=1, mode="clip").reshape(count * height * width, -1)
        flat = (seen @ kernel.reshape(seen.shape[1], -1)).reshape(count, -1)
        flat += np.tile(weights[f"bias{layer}"], height * width)
        maps = cv2.threshold(flat, 0, 0, cv2.THRESH_TOZERO, dst=flat)[1].reshape(count, height * width, -1)
    # Where along the line a shape stands says nothing; how high it stands does.
    columns = np.ascontiguousarray(np.moveaxis(maps.reshape(count, height, width, -1), 2, 0))
    return np.concatenate([columns.mean(axis=0), columns.max(axis=0)], axis=2).reshape(count, -1)
