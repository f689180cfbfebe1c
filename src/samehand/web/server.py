"""Listen for the workbench's page."""

import mimetypes
import secrets
import socket
import tempfile
import webbrowser
from collections.abc import Sequence
from html import escape
from pathlib import Path

import uvicorn

from samehand.api.editing import EditedDocument, Edits, describe_edited
from samehand.api.model import default_model
from samehand.api.runner import Runner
from samehand.errors import SamehandError
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import synthetic_page
from samehand.web.app import build_app
from samehand.web.bench import Workbench
from samehand.web.shelf import Shelf

PORT = 8462
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    """It has its port, and so its `link`, before it runs. With no `port` it takes `PORT` or any free one."""

    def __init__(
        self,
        gallery: Path | None = None,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        other_hosts: Sequence[str] = (),
        upload_megabytes: int,
        workers: int | None = None,
    ) -> None:
        if not host:
            raise SamehandError("The host is empty. Leave out --host to listen on this machine alone.")
        mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain.
        runner = Runner(workers, isolate=True)
        self._scratch = tempfile.TemporaryDirectory(prefix="samehand-")
        self.workbench = Workbench(runner, Shelf(gallery, Path(self._scratch.name), runner), upload_megabytes)
        self.token = secrets.token_urlsafe(32)
        self._socket = _listening(host, port)
        name = _EVERY_ADDRESS.get(host, host)
        self.address = f"http://{f'[{name}]' if ':' in name else name}:{self._socket.getsockname()[1]}"
        app = build_app(self.workbench, self.token, [name, *other_hosts])
        # Logs would hold writers' names and tracebacks. The page is told of every fault instead.
        settings = uvicorn.Config(
            app,
            log_level="critical",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(settings)

    @property
    def link(self) -> str:
        """A browser does not send what follows the #, so the token is in no request's address."""
        return f"{self.address}/#token={self.token}"

    def open_in_browser(self) -> None:
        """By way of a private file, because other users of this machine can read a program's arguments."""
        page = Path(self._scratch.name, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={escape(self.link)}">', encoding="utf-8")
        webbrowser.open(page.as_uri())

    def warm_up(self) -> None:
        """Start workers and load the model, which would otherwise delay the first comparison."""
        default_model()
        (page,) = find_documents(synthetic_page(0, lines=2))
        edited = EditedDocument(page, {(page.path, 1): Edits(left_out=((0, 0),))})
        list(self.workbench.runner.map(describe_edited, [edited] * min(self.workbench.runner.workers, 2)))

    def run(self) -> None:
        try:
            self._server.run([self._socket])
        finally:
            self.close()

    def close(self) -> None:
        self._socket.close()
        self.workbench.shelf.close()
        self.workbench.runner.close()
        self._scratch.cleanup()

    def stop(self) -> None:
        self._server.should_exit = True


def _listening(host: str, port: int | None) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listening = socket.create_server((host, PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listening(host, 0)
        raise SamehandError(
            f"The workbench cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    # Accepted connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
