"""What every route of one running workbench shares."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from samehand.api.runner import Runner
from samehand.web.shelf import Shelf


@dataclass(frozen=True)
class Workbench:
    runner: Runner
    shelf: Shelf
    upload_megabytes: int


async def _workbench(request: Request) -> Workbench:
    workbench: Workbench = request.app.state.workbench
    return workbench


Bench = Annotated[Workbench, Depends(_workbench)]
