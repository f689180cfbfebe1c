"""Read a handcrafted method's options, and say what is wrong with them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from samehand.errors import SamehandError


@dataclass(frozen=True)
class Choices:
    owner: str
    given: Mapping[str, str]

    def allow(self, *keys: str) -> None:
        for key in self.given:
            if key not in keys:
                raise SamehandError(f"{self.owner} has no option {key}. Its options are {', '.join(keys)}.")

    def one_of(self, key: str, values: Collection[str], default: str) -> str:
        value = self.given.get(key, default)
        if value not in values:
            raise SamehandError(f"The option {key} must be one of {', '.join(values)}, not {value}.")
        return value

    def number(self, key: str, least: int, most: int, default: int) -> int:
        if key not in self.given:
            return default
        text = str(self.given[key])
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            raise SamehandError(
                f"The option {key} must be a whole number from {least} to {most}, not {text}."
            )
        return int(text)
