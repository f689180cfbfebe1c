"""Tell who wrote a handwritten page, with honest evidence.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samehand.errors import DocumentError, SamehandError

if TYPE_CHECKING:
    from samehand.api.cluster import Grouping as Grouping
    from samehand.api.cluster import cluster as cluster
    from samehand.api.compare import Comparison as Comparison
    from samehand.api.compare import compare as compare
    from samehand.api.embed import embed as embed
    from samehand.api.enroll import Enrolment as Enrolment
    from samehand.api.evaluate import Evaluation as Evaluation
    from samehand.api.evaluate import evaluate as evaluate
    from samehand.api.gallery import Gallery as Gallery
    from samehand.api.identify import Identification as Identification
    from samehand.api.inspect import Inspection as Inspection
    from samehand.api.inspect import inspect as inspect
    from samehand.api.methods import list_methods as list_methods
    from samehand.api.model import Model as Model
    from samehand.api.results import Failure as Failure
    from samehand.api.runner import Runner as Runner
    from samehand.api.study import Study as Study
    from samehand.api.study import study as study
    from samehand.api.train import train as train
    from samehand.api.verify import Verification as Verification
    from samehand.report.case import Case as Case
    from samehand.report.reports import write_report as write_report
    from samehand.synthetic.example import write_example as write_example

__version__ = "0.1.0"

_EXPORTS = {
    "Case": "report.case",
    "cluster": "api.cluster",
    "compare": "api.compare",
    "Comparison": "api.compare",
    "embed": "api.embed",
    "Enrolment": "api.enroll",
    "evaluate": "api.evaluate",
    "Evaluation": "api.evaluate",
    "Failure": "api.results",
    "Gallery": "api.gallery",
    "Grouping": "api.cluster",
    "Identification": "api.identify",
    "inspect": "api.inspect",
    "Inspection": "api.inspect",
    "list_methods": "api.methods",
    "Model": "api.model",
    "Runner": "api.runner",
    "study": "api.study",
    "Study": "api.study",
    "train": "api.train",
    "Verification": "api.verify",
    "write_example": "synthetic.example",
    "write_report": "report.reports",
}

__all__ = ["DocumentError", "SamehandError", *_EXPORTS]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'samehand' has no attribute {name!r}")
    return getattr(import_module(f"samehand.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
