"""The largest input that is read. Each limit is checked from a header, before any decoding."""

from samehand.errors import DocumentError

MAX_PIXELS = 400_000_000
"""In one page: an A0 sheet at 500 dpi."""
MAX_PAGES = 10_000
"""In one file."""
MAX_FILE_BYTES = 4 * 2**30
MAX_TABLE_BYTES = 256 * 2**20
"""Of a manifest or a roster."""


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise DocumentError(
            f"The page has {width:,} x {height:,} pixels, and the limit is {MAX_PIXELS:,}. "
            "Save it at a lower resolution; 300 dpi is enough."
        )
    if width < 1 or height < 1:
        raise DocumentError("The image has no pixels. Scan or export the page again.")


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise DocumentError(f"The file has more than the limit of {MAX_PAGES:,} pages. Split it.")
    if count < 1:
        raise DocumentError("The file has no pages. Scan or export it again.")


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise DocumentError(
            f"The file has {size:,} bytes, and the limit is {MAX_FILE_BYTES // 2**30} GiB. "
            "Split it, or save it with compression."
        )
    if size == 0:
        raise DocumentError("The file is empty (0 bytes). Copy or scan it again.")
