"""The methods that `method=` and `--method` accept."""

from dataclasses import dataclass

from samehand.api.results import Result, Results
from samehand.methods.registry import METHODS


@dataclass(frozen=True)
class MethodSummary(Result):
    name: str
    summary: str


def list_methods() -> Results[MethodSummary]:
    return Results(MethodSummary(name, summary) for name, summary in METHODS.items())
