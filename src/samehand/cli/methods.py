from samehand.cli import options as shared
from samehand.cli.output import emit


def methods(as_json: shared.AsJson = False) -> None:
    """List the methods that --method accepts."""
    from samehand.api.methods import list_methods

    emit(list_methods(), as_json=as_json)
