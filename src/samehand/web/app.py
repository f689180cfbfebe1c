"""The workbench's application: its page, and the HTTP API under /api."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.types import ASGIApp

import samehand
from samehand import report
from samehand.errors import SamehandError
from samehand.web import cases, galleries, searches
from samehand.web.bench import Workbench
from samehand.web.guards import Guards
from samehand.web.shelf import NoSuchGalleryError
from samehand.web.streaming import message_for
from samehand.web.uploads import explained

_STATIC = Path(__file__).with_name("static")
_DESCRIPTION = """\
Send the token that `samehand serve` printed as `Authorization: Bearer TOKEN`.

An `application/x-ndjson` answer has one JSON object a line: `{"progress": {"label", "done", "total"}}`
while they work, a result or `{"path", "error"}` for each document, and `{"error"}` alone if the whole request
fails. A line about an upload has `file`, its place among the files from 0.
Nothing that is uploaded is kept, unless it is enrolled.
"""


class Problem(BaseModel):
    error: str
    """The cause, and what to do."""


def build_app(workbench: Workbench, token: str, hosts: Collection[str] = ()) -> ASGIApp:
    # Past this size an upload would be written to a temporary file, and so to the disk.
    MultiPartParser.spool_max_size = 1 << 62
    # FastAPI's own pages of documentation load their scripts from another site.
    app = FastAPI(
        title="samehand",
        version=samehand.__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.state.workbench = workbench
    problems: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused, and why"}}
    # The guards check the token. This only puts it in the OpenAPI description.
    api = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))], responses=problems)
    for routes in (cases, galleries, searches):
        api.include_router(routes.router)
    app.include_router(api)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/static/common.css", include_in_schema=False)
    async def shared_style() -> FileResponse:
        return FileResponse(Path(report.__file__).with_name("templates") / "common.css")

    app.mount("/static", StaticFiles(directory=_STATIC))
    for kind in (SamehandError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _problem)
    return Guards(app, token=token, hosts=hosts, upload_megabytes=workbench.upload_megabytes)


async def _problem(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": explained(error.errors())}, 422)
    status = (
        404 if isinstance(error, NoSuchGalleryError) else 422 if isinstance(error, SamehandError) else 500
    )
    return JSONResponse({"error": message_for(error).encode("utf-8", "backslashreplace").decode()}, status)
