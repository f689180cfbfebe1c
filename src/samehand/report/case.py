"""What the examiner says of a case. None of it changes a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    number: str | None = None
    exhibits: tuple[tuple[str, str], ...] = ()
    """Each exhibit's label, with the file or folder that it stands for."""
    examiner: str | None = None
    date: str | None = None
    remarks: str | None = None

    def label_of(self, path: str) -> str | None:
        """The label of the exhibit that is this file, or else of the folder that holds it."""
        own = [label for label, source in self.exhibits if _tidy(source) == _tidy(path)]
        holding = [label for label, source in self.exhibits if _tidy(path).startswith(f"{_tidy(source)}/")]
        return next(iter(own + holding), None)


def _tidy(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").rstrip("/")
