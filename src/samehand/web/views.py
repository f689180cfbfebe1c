"""Results and pages as the workbench's page needs them."""

from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np

from samehand.api.compare import Comparison
from samehand.api.describing import DECODING_SECONDS, watched_pages
from samehand.api.editing import Edits, Mark, cleaned, from_whole_page, marks_of, moved, with_marks_toggled
from samehand.api.findings import EvidenceResult, ratio_text
from samehand.api.identify import Identification
from samehand.api.results import Result
from samehand.api.verify import Verification
from samehand.api.worker import watchdog
from samehand.arrays import Array
from samehand.cleaning.writing import Writing
from samehand.errors import NoHandwritingError, TooLittleWritingError
from samehand.evidence import wording
from samehand.pages.document import Document
from samehand.pages.pixels import cut
from samehand.pages.reading import list_pages
from samehand.report.pictures import INK, cleaning_layers, data_address, page_picture, painted
from samehand.report.verdicts import search_verdict, verdict
from samehand.web.uploads import with_pages

EDITOR_PIXELS = 2000


def presented(result: Result) -> dict[str, Any]:
    """What `--json` prints, and the same in plain words."""
    line = result.to_dict()
    if isinstance(result, EvidenceResult):
        cautions = (one for one in result.cautions if one not in (wording.UNTESTED, wording.LEAD_ONLY))
        line |= {"label": result.label, "remarks": [*result.notes, *cautions]}
    if isinstance(result, Comparison | Verification):
        line["verdict"] = asdict(verdict(result.conclusion, result.log10_lr))
    if isinstance(result, Verification):
        line |= {"doubtful": result.doubtful, "row": result.row()}
    if isinstance(result, Identification):
        line["verdict"] = asdict(search_verdict(result))
        for candidate in line["candidates"]:
            candidate["ratio"] = ratio_text(candidate["log10_lr"])
    return line


def page_view(number: int, edits: Edits, with_marks: bool, document: Document) -> dict[str, Any]:
    """What was read on one page. Run it in a worker: it decodes the file.

    With `with_marks`, the picture is of the whole page as it was given, which is the frame of every edit.
    """
    with watchdog(DECODING_SECONDS):
        view: dict[str, Any] = {"pages": len(list_pages(document)), "marks": [], "turns": edits.turns or 0}
    (page,) = watched_pages(with_pages(document, [number]))
    whole = page.pixels
    view |= {"width": whole.shape[1], "height": whole.shape[0]}
    if edits.region:
        page = replace(
            page, pixels=cut(whole, edits.region), origin=replace(page.origin, region=edits.region)
        )
    try:
        writing = cleaned(page, edits)
        marks = marks_of(writing, edits) if with_marks else []
    except (NoHandwritingError, TooLittleWritingError) as error:
        # The page is still shown, as a crop or a turn may be all that it needs.
        blank = [(np.zeros(whole.shape[:2], np.uint8), INK)]
        return view | {
            "problem": str(error),
            "picture": data_address(painted(blank, EDITOR_PIXELS, whole), "jpeg"),
        }
    view |= {"problem": None, "notes": writing.notes, "turns": round(writing.turned / 90) % 4}
    if not with_marks:
        return view | {"picture": page_picture(with_marks_toggled(writing, edits), page.pixels).address}
    to_page = np.linalg.inv(from_whole_page(writing))
    layers = [
        (cv2.warpPerspective(mask, to_page, whole.shape[1::-1], flags=cv2.INTER_NEAREST), colour)
        for mask, colour in cleaning_layers(writing, writing.removed)
    ]
    picture = data_address(painted(layers, EDITOR_PIXELS, whole), "jpeg")
    return view | {"picture": picture, "marks": [_mark_view(mark, writing, to_page) for mark in marks]}


def _mark_view(mark: Mark, writing: Writing, to_page: Array) -> dict[str, Any]:
    piece = mark.piece
    left, top, right, bottom = np.add(piece.box, np.array([-1, -1, 1, 1]) * writing.spacing / 5)
    across, down = piece.centre
    middle = int(np.hypot(piece.columns - across, piece.rows - down).argmin())
    places = [
        (left, top),
        (right, top),
        (right, bottom),
        (left, bottom),
        (piece.columns[middle], piece.rows[middle]),
    ]
    *outline, point = np.rint(moved(np.array(places), to_page)).clip(0).astype(int).tolist()
    return {"outline": outline, "point": point, "reason": mark.reason, "toggles": mark.toggles}
