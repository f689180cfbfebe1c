"""Who may talk to the workbench, and how much they may send."""

import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})

_HEADERS = {
    # A report shown in a frame inherits this policy, and its style sheet is inline.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guards:
    """Every request passes here before any of its body is read."""

    def __init__(self, app: ASGIApp, *, token: str, hosts: Collection[str], upload_megabytes: int) -> None:
        self._app, self._authorization = app, f"Bearer {token}".encode()
        self._hosts = LOOPBACK_NAMES | {host.lower() for host in hosts}
        self._most_bytes = upload_megabytes * 1_000_000
        self._too_large = (
            f"That is over the limit of {upload_megabytes} MB at once. Send fewer or smaller files, or start "
            "the workbench with a higher --max-upload."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._most_bytes:
                raise HTTPException(413, self._too_large)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive_within_limit, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, own_address = headers.get("host", ""), (scope.get("server") or ("",))[0]
        # Another name that leads here is a web page's, which has pointed its own name at this machine.
        if _host_name(host) not in self._hosts | {own_address}:
            return 400, "This is not the workbench's address. Use the link that `samehand serve` printed."
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return 403, "Another site's page may not use the workbench."
        # The page and its scripts hold nobody's data, and must load before they can send the token.
        is_public = scope["path"] == "/" or scope["path"].startswith("/static/")
        given = headers.get("authorization", "").encode("latin-1")
        if not (is_public or secrets.compare_digest(given, self._authorization)):
            return 401, "The token is missing or out of date. Open the link that `samehand serve` printed."
        length = headers.get("content-length", "")
        return (413, self._too_large) if length.isdecimal() and int(length) > self._most_bytes else None


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
