"""What a variability study is asked to do: its methods, its set-ups and the size of its samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from samehand.errors import SamehandError
from samehand.methods import registry
from samehand.methods.choices import Choices
from samehand.studies import styled
from samehand.studies.study import Request

STYLE_OF = {style[0]: style for style in styled.STYLES}
TRAINING_SETS = tuple("".join(styles) for size in (1, 2, 3) for styles in combinations(STYLE_OF, size))
"""s, m, f, sm, sf, mf and smf. Each is tested on each style, which makes the 21 set-ups."""
METHODS = ("macro-micro", "hinge", "keypoint-direction")
VARIANTS = 10
DROPPED = 0.3
"""The paper's alpha_d, of which it gives only the range."""
_OWN_OPTIONS = ("variants", "dropped", "writers", "training", "testing")


@dataclass(frozen=True)
class Plan:
    methods: Mapping[str, dict[str, str]]
    """Each method's name, with its options."""
    variants: int = VARIANTS
    dropped: float = DROPPED
    writers: int | None = None
    """Only the first so many of a collection take part."""
    training: tuple[str, ...] = TRAINING_SETS
    testing: tuple[str, ...] = tuple(STYLE_OF)
    seed: int = 0

    @classmethod
    def of(cls, request: Request) -> "Plan":
        choices = Choices("The variability study", request.options)
        for_methods = {key: value for key, value in request.options.items() if key not in _OWN_OPTIONS}
        return cls(
            _shared_out(for_methods, {name: {} for name in request.methods or METHODS}),
            choices.number("variants", 0, 100, VARIANTS),
            styled.fraction(choices, "dropped", 0.1, 1, DROPPED),
            choices.number("writers", 2, 1_000_000, 0) or None,
            _listed(request.options, "training", TRAINING_SETS),
            _listed(request.options, "testing", tuple(STYLE_OF)),
            request.seed,
        )

    @property
    def styles(self) -> list[str]:
        """Those that are trained or tested on."""
        return [
            style for letter, style in STYLE_OF.items() if letter in "".join(self.training + self.testing)
        ]


def _listed(options: Mapping[str, str], key: str, known: tuple[str, ...]) -> tuple[str, ...]:
    given = {value.strip() for value in options.get(key, ",".join(known)).split(",")}
    if not given <= set(known):
        raise SamehandError(f"The option {key} takes some of {','.join(known)}, not {options[key]}.")
    return tuple(value for value in known if value in given)


def _shared_out(options: Mapping[str, str], methods: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """KEY=VALUE goes to each method that takes it, and START:KEY=VALUE to those whose names start so."""
    for name in methods:
        registry.create(name)
    for key, value in sorted(options.items(), key=lambda option: ":" in option[0]):
        start, _, own_key = key.rpartition(":")
        meant = [name for name in methods if name.startswith(start)]
        refusals = []
        for name in meant:
            try:
                registry.create(name, methods[name] | {own_key: value})
            except SamehandError as error:
                refusals.append(str(error))
            else:
                methods[name][own_key] = value
        if len(refusals) == len(meant):
            raise SamehandError(
                f"No method of this study takes {key}={value}. {' '.join(dict.fromkeys(refusals))} "
                f"The study's own options are {', '.join(_OWN_OPTIONS)}."
            )
    return methods
