"""The default model: four views of redrawn strokes, with the ways in which one writer varies turned down."""

from samehand.errors import SamehandError
from samehand.methods.default.method import DefaultMethod


def create(name: str, options: dict[str, str]) -> DefaultMethod:
    if options:
        raise SamehandError(
            f"The default model has no options, but got {', '.join(options)}. Leave out --option."
        )
    return DefaultMethod(name)
