"""Parse a command's arguments on one core while its libraries load on another.

Typer loads Pydantic to convert the first argument, which is a sixth of a short command's time. So a copy
of the process parses, and hands the values back. Only that copy writes to the pipe that is unpickled here.
"""

import os
import pickle
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Any

import typer


def parsed_aside(command: Callable[..., None], arguments: Sequence[str], meanwhile: str) -> dict[str, Any]:
    """The command's keyword arguments, with the module `meanwhile` imported.

    If anything is wrong they are empty and nothing is printed: parsing again then gives the message.
    """
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            silence = os.open(os.devnull, os.O_WRONLY)
            os.dup2(silence, 1)
            os.dup2(silence, 2)

            @wraps(command)
            def hand_back(**values: Any) -> None:
                with os.fdopen(writing, "wb") as pipe:
                    pickle.dump(values, pipe)

            run_alone(hand_back, arguments)
        finally:
            os._exit(0)
    os.close(writing)
    import_module(meanwhile)
    with os.fdopen(reading, "rb") as pipe:
        values = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(values) if values else {}


def run_alone(command: Callable[..., None], arguments: Sequence[str] = ()) -> None:
    """As an application's only command, with Typer's handling of exits, Ctrl-C and a closed pipe."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(add_help_option=False)(command)
    app(list(arguments), "samehand")
