"""The one interface behind the default model and every method of the papers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from samehand.arrays import Array, Arrays
from samehand.cleaning.writing import Writing

Description: TypeAlias = Arrays


@dataclass(frozen=True, eq=False)
class Sample:
    description: Description
    writer: str
    group: str
    """Samples of one group (a page and its variants) stay on one side of every split."""


@dataclass(frozen=True)
class FitSettings:
    seed: int = 0
    checkpoints: Path | None = None
    """A folder where a long fit saves its state, and from which it resumes."""
    progress: Callable[[int, int], None] | None = None
    """Called with the steps done and the steps in all."""


@dataclass(eq=False)
class Method(ABC):
    """A way to describe pages and to score them. A higher score means more alike."""

    name: str
    options: dict[str, str] = field(default_factory=dict)
    """The user's choices, such as a distance or a number of epochs. Stored with a fit."""
    writers: tuple[str, ...] = ()
    """Those of the last fit, in the order of `rank`."""

    @property
    def compare_needs_fit(self) -> bool:
        """Whether `compare` and `vector` work only after `fit` or `restore`."""
        return False

    @property
    def ranks_by_compare(self) -> bool:
        """Whether `rank` is just `compare` with each writer's pooled pages, so that no fit is needed."""
        return False

    @abstractmethod
    def describe(self, writing: Writing) -> Description:
        """What the method needs of one page. It needs no `fit`, so a worker can make it."""

    @abstractmethod
    def pool(self, descriptions: Sequence[Description]) -> Description:
        """Several pages of one hand as one description. Pooling pooled descriptions is allowed."""

    @abstractmethod
    def fit(self, samples: Sequence[Sample], settings: FitSettings) -> None:
        """Learn from labelled pages, and set `writers`."""

    @abstractmethod
    def rank(self, questioned: Sequence[Description]) -> Array:
        """Scores for each questioned description (rows) and each of `writers` (columns)."""

    @abstractmethod
    def compare_all(self, questioned: Sequence[Description], known: Sequence[Description]) -> Array:
        """Scores for each questioned (rows) and each known description (columns), of any writers."""

    def compare(self, questioned: Description, known: Description) -> float:
        return float(self.compare_all([questioned], [known])[0, 0])

    @abstractmethod
    def vector(self, description: Description) -> Array:
        """One float32 vector of fixed length, for `embed`."""

    def traits(self, description: Description) -> Array:
        """What a calibration may know of the writing besides the score; see `evidence.calibration`."""
        return np.zeros(0, np.float32)

    @abstractmethod
    def fitted_arrays(self) -> Arrays:
        """All that `fit` learned, besides `writers`."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> None:
        """Take back what `fitted_arrays` gave."""
