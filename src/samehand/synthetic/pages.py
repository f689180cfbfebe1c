"""Pages of synthetic handwriting. The same arguments always give the same page."""

from collections.abc import Iterator
from itertools import cycle

import cv2
import numpy as np

from samehand.arrays import Array
from samehand.synthetic.alphabet import FORMS
from samehand.synthetic.hands import Hand, hand_of, write_word

SENTENCES = (
    "The ferry left before the morning fog had cleared.",
    "We walked along the river as far as the old mill.",
    "Please bring the blue folder and a dozen boxes of chalk.",
    "My garden has given more apples than we could ever eat.",
    "A quiet road climbs from the harbour to the village school.",
    "Nobody knew why the clock in the tower struck thirteen.",
    "She kept every letter in a drawer beside the window.",
    "After supper they played cards until the lamp went out.",
    "It rained all week, and the lower fields are still flooded.",
    "Have the roof mended before the first frost arrives.",
    "Our journey took six days longer than we had planned.",
    "Bread, honey and fresh eggs are sold at the market square.",
    "The library will open again when the painters have finished.",
    "I found your gloves under the bench in the waiting room.",
    "Each spring the swallows return to the same stone barn.",
    "Do write soon and tell me how the children are getting on.",
    "Four heavy wagons crossed the bridge just after midnight.",
    "Light from the kitchen fell across the frozen yard.",
    "Good maps of the northern coast are difficult to find.",
    "Remember to water the young trees while we are away.",
    "Children gathered shells and driftwood on the empty beach.",
    "You may borrow my bicycle for the rest of the summer.",
    "Very little has changed in the valley since your last visit.",
    "When the wind dropped, we could hear the distant bells.",
)
_DPI = 200
_WIDTH, _MARGIN = 1650, 100
_SUBPIXEL_BITS = 4


def synthetic_page(
    writer: int,
    seed: int = 0,
    *,
    lines: int = 8,
    text: str | None = None,
    haste: float = 0,
    capitals: bool = False,
    dpi: int = _DPI,
    pen: float = 0.35,
    colour: tuple[int, int, int] | None = None,
    ruled: bool = False,
) -> Array:
    """A page as wide as A4, in uint8: grey, or RGB if the ink has a `colour`.

    `writer` chooses the hand, and `seed` the words and the chance variation. A `text` is written once, in
    at most `lines` lines. `haste` runs from 0 to 1, and `pen` is a width in millimetres. Changing only
    `dpi`, `pen`, `colour` or `ruled` gives the same sheet captured in another way: a duplicate.
    """
    hand, random = hand_of(writer), np.random.default_rng([writer, seed, 2])
    words = cycle(" ".join(random.permutation(SENTENCES)).split()) if text is None else iter(text.split())
    if unknown := set(text or "") - set(FORMS) - set(" \n"):
        raise ValueError(f"The synthetic alphabet lacks {''.join(sorted(unknown))!r}.")
    baselines = _MARGIN + hand.size * (2 + hand.line_gap * np.arange(lines))
    strokes = _write_lines(hand, map(str.upper, words) if capitals else words, baselines, random, haste)
    scale = dpi / _DPI
    shape = (round((baselines[-1] + hand.size + _MARGIN) * scale), round(_WIDTH * scale))
    coverage = _draw([stroke * scale for stroke in strokes], shape, pen / 25.4 * dpi)
    paper = np.full(shape, 250, np.uint8)
    if ruled:
        paper[np.rint(baselines * scale).astype(int)] = 165
    opacity = coverage / np.float32(255)
    inks = [(paper + (np.float32(level) - paper) * opacity).astype(np.uint8) for level in colour or (35,)]
    return cv2.merge(inks)


def _write_lines(
    hand: Hand, words: Iterator[str], baselines: Array, random: np.random.Generator, haste: float
) -> list[Array]:
    strokes = []
    word = next(words, None)
    for baseline in baselines:
        left = _MARGIN + random.uniform(0, hand.size)
        slope, phase = random.normal(0, 0.005), random.uniform(0, 2 * np.pi)
        while word is not None:
            size = hand.size * np.exp(random.normal(0, 0.04))
            paths = [path * (size, -size) for path in write_word(hand, word, random, haste)]
            width = max(path[:, 0].max() for path in paths)
            if left + width > _WIDTH - _MARGIN / 2:
                break
            level = baseline + random.normal(0, 0.07) * size
            for path in paths:
                x = path[:, 0] + left
                wander = slope * (x - _WIDTH / 2) + 0.16 * hand.size * np.sin(x / 130 + phase)
                strokes.append(np.column_stack([x, path[:, 1] + level + wander]))
            left += width + size * hand.word_gap * random.uniform(0.75, 1.25)
            word = next(words, None)
    return strokes


def _draw(strokes: list[Array], shape: tuple[int, int], pen_width: float) -> Array:
    """How much of each pixel the ink covers, to 255. Drawn at twice the size, for soft edges."""
    large = np.zeros((2 * shape[0], 2 * shape[1]), np.uint8)
    paths = [np.rint(stroke * 2 * 2**_SUBPIXEL_BITS).astype(np.int32) for stroke in strokes]
    cv2.polylines(large, paths, False, (255,), max(round(2 * pen_width), 1), cv2.LINE_8, _SUBPIXEL_BITS)
    return cv2.resize(large, shape[::-1], interpolation=cv2.INTER_AREA)
