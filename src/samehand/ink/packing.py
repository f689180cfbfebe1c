"""A mask as few bytes, without loss.

Like a fax, it tells each run of ink by how far its ends lie from those of a run just above. It is as small
as Group 4, and several times quicker to write.
"""

import zlib

import numpy as np

from samehand.arrays import Array, Arrays, Mask
from samehand.ink.runs import Runs, first_reaching

_FURTHEST_STEP = 15
"""A run whose end moves by more from one row to the next is cheaper to tell afresh."""
_ESCAPE = -128
"""In a stream of bytes, it stands for the next of the numbers that are too large for one."""


def pack_mask(mask: Mask) -> Arrays:
    runs = Runs.of(mask)
    start, stop, pitch = runs.end_to_end()
    above = first_reaching(stop, start - pitch)
    left, right = start - start.take(above) - pitch, stop - stop.take(above) - pitch
    follows = (np.maximum(np.abs(left), np.abs(right)) <= _FURTHEST_STEP) & (above < np.arange(len(runs)))
    carried, fresh = np.flatnonzero(follows), np.flatnonzero(~follows)
    # One number says both that a run begins a stroke (0) and, if not, which run it carries on.
    link = np.zeros(len(runs), np.intp)
    link[carried] = np.diff(above.take(carried), prepend=0) + 1
    streams = {
        "link": link,
        "left": left.take(carried),
        "right": right.take(carried),
        "gap": start.take(fresh) - np.where(fresh > 0, stop.take(fresh - 1), 0),
        "length": runs.length.take(fresh),
    }
    packed = {"shape": np.array(mask.shape)}
    for name, numbers in streams.items():
        large = np.flatnonzero(np.abs(numbers) >= -_ESCAPE)
        small = numbers.astype(np.int8)
        small[large] = _ESCAPE
        packed[name] = deflated(small)
        packed[f"{name}_large"] = deflated(numbers[large].astype("<i4").view(np.uint8).reshape(-1, 4).T)
    return packed


def unpack_mask(packed: Arrays) -> Mask:
    def stream(name: str) -> Array:
        numbers = inflated(packed[name]).view(np.int8).astype(np.intp)
        numbers[numbers == _ESCAPE] = (
            inflated(packed[f"{name}_large"]).reshape(4, -1).T.copy().view("<i4")[:, 0]
        )
        return numbers

    height, width = packed["shape"].tolist()
    pitch, link = width + 2, stream("link")
    carried, fresh = np.flatnonzero(link), np.flatnonzero(link == 0)
    # Each end of a run lies some way past an earlier end. End 0 is the corner of the page.
    earlier, place = np.zeros((2, 2 * len(link) + 1), np.intp)
    above = np.cumsum(link[carried] - 1)
    for end, (moved, new) in enumerate((("left", "gap"), ("right", "length")), 1):
        earlier[2 * carried + end], place[2 * carried + end] = 2 * above + end, stream(moved) + pitch
        earlier[2 * fresh + end], place[2 * fresh + end] = 2 * fresh + end - 1, stream(new)
    for _ in range(len(place).bit_length()):  # Each round doubles how far back the sums reach.
        if not earlier.any():
            break
        place += place.take(earlier)
        earlier = earlier.take(earlier)
    row = place[1::2] // pitch
    return Runs((height, width), row, place[1::2] - row * pitch, place[2::2] - row * pitch).mask()


def deflated(values: Array, strategy: int = zlib.Z_HUFFMAN_ONLY) -> Array:
    """Looking for repeated strings would take most of the time, and find few."""
    packer = zlib.compressobj(1, memLevel=9, strategy=strategy)
    return np.frombuffer(packer.compress(values.tobytes()) + packer.flush(), np.uint8)


def inflated(packed: Array) -> Array:
    return np.frombuffer(zlib.decompress(packed.data), np.uint8)
