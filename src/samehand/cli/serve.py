import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from typing import Annotated

from typer import Argument, Option

from samehand.cli import options as shared
from samehand.cli.output import say
from samehand.errors import SamehandError


def serve(
    gallery: Annotated[
        Path | None,
        Argument(metavar="[GALLERY]", help="Made if it is not there. By default, those in this folder."),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="8462, or any free one.")] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which browsers may reach it.")
    ] = None,
    max_upload: Annotated[int, Option(metavar="MB", min=1, help="The most that one request may send.")] = 256,
    browser: Annotated[bool, Option(help="Open the link in a browser.")] = True,
    workers: shared.Workers = None,
) -> None:
    """Open the workbench in a browser.

    It prints a link that holds a token, and runs until Ctrl-C.
    """
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise SamehandError("The workbench needs the web extra. Install it with: pip install 'samehand[web]'")
    import logging

    from samehand.web.guards import LOOPBACK_NAMES
    from samehand.web.server import Server

    logging.getLogger("samehand").disabled = True  # Its notes name writers, and the page shows them.
    server = Server(
        gallery,
        host=host,
        port=port,
        other_hosts=allow_host or (),
        upload_megabytes=max_upload,
        workers=workers,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up after either.
    say("The workbench is at this link. Anyone who has it can read the galleries. Ctrl-C stops it.")
    print(server.link, flush=True)
    say(f"New galleries are kept in {server.workbench.shelf.folder}.")
    if host not in LOOPBACK_NAMES:
        say("Other machines can reach it, and nothing is encrypted. Put an HTTPS proxy in front of it.")
    Thread(target=server.warm_up, daemon=True).start()
    # With no screen, Python would start a text browser in this terminal.
    if browser and (
        sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        Thread(target=server.open_in_browser, daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
