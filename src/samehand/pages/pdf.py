"""Pages from a PDF. A scan comes at its own resolution."""

import io
import math
import os
import threading
from contextlib import closing
from typing import Any, BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from samehand.arrays import Array
from samehand.errors import DocumentError
from samehand.pages.images import embedded_jpeg
from samehand.pages.limits import check_page_count, check_pixels
from samehand.pages.pixels import upright

_PDFIUM = threading.RLock()
"""PDFium allows one call at a time in a process, even for different files."""
_DRAWN_SCALE = 300 / 72
"""Pixels to the point for a page that is no scan, such as writing on a tablet."""
_MAX_DRAWN_PIXELS = 40e6
_SCAN_SHARE = 0.1
"""An image that covers less of the page is a logo or a stamp, and does not set the resolution."""
_EXIF_FOR_ROTATION = {0: 1, 90: 6, 180: 3, 270: 8}


class PdfFile:
    def __init__(self, stream: BinaryIO) -> None:
        # PDFium mends a file that is cut short, and would give blank or missing pages without a word.
        stream.seek(max(stream.seek(0, os.SEEK_END) - 65536, 0))
        if b"%%EOF" not in stream.read().rstrip(b"\0 \r\n")[-2048:]:
            raise OSError("the end of the PDF is missing")
        stream.seek(0)
        with _PDFIUM:
            try:
                self._pdf = pdfium.PdfDocument(stream)
            except pdfium.PdfiumError as error:
                if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
                    raise DocumentError(
                        "The PDF is locked with a password. Open it, and save a copy without the password."
                    ) from error
                raise
            self._count = len(self._pdf)
            try:
                check_page_count(self._count)
            except DocumentError:
                self.close()
                raise

    def __len__(self) -> int:
        return self._count

    def pixels(self, index: int) -> Array:
        with _PDFIUM, closing(self._pdf[index]) as page:
            visible = [item for item in page.get_objects() if _is_visible(item)]
            images = [item for item in visible if item.type == pdfium_c.FPDF_PAGEOBJ_IMAGE]
            for image in images:
                check_pixels(*image.get_px_size())
            if len(visible) == len(images) == 1 and _is_bare_jpeg(images[0], page):
                scan = embedded_jpeg(bytes(images[0].get_data(decode_simple=True)))
                # Ink can be kept in a mask over one flat colour, and only rendering applies masks.
                if scan is not None and np.ptp(scan[::16, ::16, ...], axis=(0, 1)).max() > 8:
                    return upright(scan, _EXIF_FOR_ROTATION[page.get_rotation()])
            is_bilevel = len(images) == 1 and _is_bilevel(images[0])
            return _render(page, _scale(page, images), smooth=not is_bilevel)

    def excerpt(self, index: int) -> bytes:
        """One page as a PDF of its own."""
        with _PDFIUM, closing(pdfium.PdfDocument.new()) as single:
            single.import_pages(self._pdf, [index])
            single.save(content := io.BytesIO())
        return content.getvalue()

    def close(self) -> None:
        with _PDFIUM:
            self._pdf.close()


def _is_visible(item: Any) -> bool:
    if item.type == pdfium_c.FPDF_PAGEOBJ_TEXT:  # A scanner's OCR lies over the image, unseen.
        return pdfium_c.FPDFTextObj_GetTextRenderMode(item) != pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE
    return item.type != pdfium_c.FPDF_PAGEOBJ_FORM


def _placement(item: Any) -> Any:
    """The matrix from an image's unit square to the page, through any forms that hold it."""
    matrix = item.get_matrix()
    while (item := item.container) is not None:
        matrix = matrix.multiply(item.get_matrix())
    return matrix


def _is_bare_jpeg(image: Any, page: Any) -> bool:
    """Whether the page shows this JPEG as it is and nothing else, so that rendering can be spared."""
    if image.get_filters(skip_simple=True) != ["DCTDecode"] or pdfium_c.FPDFPage_GetAnnotCount(page):
        return False
    matrix, (width, height) = _placement(image), image.get_px_size()
    corners = (matrix.e, matrix.f, matrix.e + matrix.a, matrix.f + matrix.d)
    return (
        matrix.b == matrix.c == 0
        and math.isclose(matrix.a * height, matrix.d * width, rel_tol=0.005)
        and np.allclose(corners, page.get_bbox(), atol=1)
        and pdfium_c.FPDFClipPath_CountPaths(pdfium_c.FPDFPageObj_GetClipPath(image)) < 1
    )


def _is_bilevel(image: Any) -> bool:
    is_photo = {"DCTDecode", "JPXDecode"} & set(image.get_filters())  # Its metadata may cost a decoding.
    return not is_photo and image.get_metadata().bits_per_pixel == 1


def _scale(page: Any, images: list[Any]) -> float:
    """Pixels to the point: those of the finest large image."""
    page_area = math.prod(page.get_size())
    scales = []
    for image in images:
        matrix, (width, height) = _placement(image), image.get_px_size()
        across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if across * down > _SCAN_SHARE * page_area and min(width, height) >= 100:
            scales.append(max(width / across, height / down))
    return max(scales, default=min(_DRAWN_SCALE, math.sqrt(_MAX_DRAWN_PIXELS / page_area)))


def _render(page: Any, scale: float, *, smooth: bool) -> Array:
    # Rounded, where `page.render` rounds up: one pixel more would resample and blur the whole scan.
    width, height = (max(round(side * scale), 1) for side in page.get_size())
    check_pixels(width, height)
    with closing(pdfium.PdfBitmap.new_native(width, height, pdfium_c.FPDFBitmap_BGR, True)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        flags = pdfium_c.FPDF_ANNOT | pdfium_c.FPDF_REVERSE_BYTE_ORDER
        if not smooth:  # A black-and-white scan stays so, even if it misses the page's edge by a hair.
            flags |= pdfium_c.FPDF_RENDER_NO_SMOOTHIMAGE
        pdfium_c.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, flags)
        return np.ascontiguousarray(bitmap.to_numpy())
