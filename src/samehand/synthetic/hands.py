"""A synthetic writer's habits, and the pen strokes of a word in that hand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from samehand.arrays import Array
from samehand.synthetic.alphabet import FORMS, LetterForm, forms_of

_STEPS = np.linspace(0, 1, 6, endpoint=False)[:, None]
_HERMITE = _STEPS ** np.arange(4) @ np.array([[1, 0, 0, 0], [0, 0, 1, 0], [-3, 3, -2, -1], [2, -2, 1, 1]])
"""Weights of a curve's start, end, and their tangents, at each step along it."""
_MOST_UNLIKE = (74, 129, 83, 53, 110, 52, 49, 121)
"""Hands that share one alphabet are more alike than people are. Those that differ most come first."""
_SWAPPED = dict(enumerate(_MOST_UNLIKE)) | {hand: place for place, hand in enumerate(_MOST_UNLIKE)}


@dataclass(frozen=True, eq=False)
class Hand:
    """Lengths are in heights of the middle zone, unless they say otherwise."""

    letters: dict[str, LetterForm]
    size: float
    """The middle zone's height in pixels, at 200 dpi."""
    slant: float
    roundness: float
    joining: float
    """The chance that two letters are joined, where their forms allow it."""
    letter_gap: float
    word_gap: float
    line_gap: float
    unsteadiness: float
    lag: float
    """Steps by which sideways movement trails upright movement, which makes garlands or arcades."""
    fluency: Array
    """Steps over which sideways and upright movement are smoothed."""
    hooks: Array
    """Where the pen lands before a stroke and flies after it."""


@lru_cache(maxsize=256)
def hand_of(writer: int) -> Hand:
    writer = _SWAPPED.get(writer, writer)
    random = np.random.default_rng([writer, 1])
    # Each habit steps through its range by an irrational share, so that nearby numbers are unlike hands.
    shares = (0.5 + writer * np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31])) % 1
    slant, roundness, joining, width, ascent, descent, tilt, belly, lag, fluency, squareness = shares
    ascent, descent = 0.65 + 0.7 * ascent, 0.7 + 0.7 * descent
    stem = random.uniform(-0.13, 0.13)

    def in_own_way(form: LetterForm) -> LetterForm:
        quirk = _bend(random, 0.075)

        def reshape(points: Array) -> Array:
            x, y, corner = quirk(points).T
            middle = np.clip(y, 0, 1)
            bow = 0.3 * (belly - 0.5) * np.sin(np.pi * middle) + stem * (y - 0.5) ** 2
            x = (x + bow) * (0.8 + 0.55 * width)
            middle -= 0.22 * (squareness - 0.5) * np.sin(2 * np.pi * middle)
            y = middle + ascent * np.maximum(y - 1, 0) + descent * np.minimum(y, 0)
            return np.column_stack([x, y + 0.4 * (tilt - 0.4) * (x - 0.4), corner])

        return _reshaped(form, reshape)

    return Hand(
        {letter: in_own_way(forms_of(letter)[random.integers(len(FORMS[letter]))]) for letter in FORMS},
        size=random.uniform(19, 25),
        slant=-0.25 + 0.85 * slant,
        roundness=0.12 + 0.6 * roundness,
        joining=0.45 + 0.55 * joining,
        letter_gap=random.uniform(0.24, 0.45),
        word_gap=random.uniform(1.0, 1.7),
        line_gap=1 + ascent + descent + random.uniform(0.5, 1.0),
        unsteadiness=random.uniform(0.04, 0.065),
        lag=2.6 * (lag - 0.5),
        fluency=0.3 + 2 * fluency * random.uniform(0.3, 1, 2),
        hooks=random.normal(0, 0.12, (2, 2)),
    )


def _bend(random: np.random.Generator, amount: float) -> Callable[[Array], Array]:
    """A smooth random distortion, with waves about as long as a letter."""
    waves, phases = random.normal(0, 2.6, (2, 4)), random.uniform(0, 2 * np.pi, 4)
    shifts = random.normal(0, amount * 0.8, (4, 3)) * (1, 1, 0)
    return lambda points: points + np.sin(points[:, :2] @ waves + phases) @ shifts


def _reshaped(form: LetterForm, reshape: Callable[[Array], Array]) -> LetterForm:
    return LetterForm(
        None if form.way_in is None else reshape(form.way_in),
        tuple(map(reshape, form.strokes)),
        None if form.way_out is None else reshape(form.way_out),
        tuple(map(reshape, form.marks)),
    )


def write_word(hand: Hand, word: str, random: np.random.Generator, haste: float = 0) -> list[Array]:
    """The pen's paths, as x and y from the word's start on the baseline. No two calls give the same."""
    strokes: list[Array] = []
    marks: list[Array] = []
    left, way_out = 0.0, None
    for letter in word:
        usual = hand.letters[letter]
        scale = np.append(np.exp(random.normal(0, 0.06) + random.normal(0, 0.05, 2)), 1)
        if word.isupper() and len(word) > 1:  # Block capitals are squarer than a lone initial.
            scale *= (1.1, 0.8, 1)
        offset = np.array([left, random.normal(0, 0.05), 0])
        form = _reshaped(usual, lambda points: points * scale + offset)  # noqa: B023 (called at once)
        first, *others = form.strokes
        if way_out is not None and form.way_in is not None and random.random() < hand.joining + 0.3 * haste:
            strokes[-1] = np.concatenate([strokes[-1], way_out, form.way_in, first])
        else:
            strokes.append(first)
        strokes += others
        marks += form.marks
        way_out = form.way_out
        left = max(stroke[:, 0].max() for stroke in form.strokes) + hand.letter_gap * random.uniform(0.7, 1.7)
        if letter.isupper():
            left = max([left, *(mark[:, 0].max() + hand.letter_gap for mark in form.marks)])
    bend = _bend(random, hand.unsteadiness * (1 + haste))
    slant = hand.slant + 0.15 * haste + random.normal(0, 0.04)
    shear = np.array([[1 + 0.15 * haste, 0], [slant, 1 - 0.15 * haste]])
    return [_performed(_curve(bend(stroke), hand.roundness), hand) @ shear for stroke in strokes + marks]


def _curve(points: Array, roundness: float) -> Array:
    """A smooth path through the points, which stops and turns at corners."""
    places = points[:, :2]
    chords = np.diff(places, axis=0)
    lengths = np.hypot(*chords.T)[:, None] + 1e-6
    directions = chords / lengths
    headings = np.concatenate([directions[:1], directions]) + np.concatenate([directions, directions[-1:]])
    headings *= roundness * (1 - points[:, 2:])
    knots = np.stack([places[:-1], places[1:], headings[:-1] * lengths, headings[1:] * lengths], axis=1)
    return np.concatenate([(_HERMITE @ knots).reshape(-1, 2), places[-1:]])


def _performed(path: Array, hand: Hand) -> Array:
    """The path as this wrist and these fingers follow it. They, more than the letters, shape its curves."""
    landing, flight = (np.tile(end, (7, 1)) for end in path[[0, -1]] + hand.hooks)
    x, y = np.concatenate([landing, path[:1], path, path[-1:], flight]).T
    weights = np.exp(-0.5 * ((np.arange(-5, 6) - [[hand.lag], [0]]) / hand.fluency[:, None]) ** 2)
    sideways, upright = weights / weights.sum(axis=1, keepdims=True)
    return np.column_stack([np.convolve(x, sideways, "valid"), np.convolve(y, upright, "valid")])
