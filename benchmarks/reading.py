"""What reading a page costs in each form of file, at ten times the usual size, and past the limits.

    python benchmarks/reading.py [../shared/data]

Timed pages are synthetic, in colour, with the grain of a scan. Memory is measured in a new process, on Linux.
Given the data's folder, it also measures how far the form of a file moves the score of a real page.
"""

import io
import json
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pypdfium2 as pdfium
from PIL import Image

import samehand
from samehand.pages import limits
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.synthetic.pages import synthetic_page

FORMS = {
    "jpg": {"quality": 85},
    "png": {"compress_level": 1},
    "tif": {"compression": "tiff_lzw"},
    "webp": {"method": 0},
    "heic": {"enc_params": {"preset": "ultrafast"}},
    "pdf": {"quality": 85, "resolution": 300},
}
EMBED = """
import re, sys, time
from samehand.cli import main
try:
    main(["embed", sys.argv[1], "-o", sys.argv[1] + ".npz", "--workers", "1"])
except SystemExit as end:
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print(f"\\n[{end.code or 0}, {time.process_time()}, {int(peak) / 1000}]")
"""


def scan(dpi: int) -> Image.Image:
    page = synthetic_page(0, lines=26, dpi=dpi, colour=(30, 40, 120))
    grain = np.random.default_rng(0).integers(0, 6, page.shape[:2], np.uint8)
    return Image.fromarray(page - grain[:, :, None])


def fastest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def measure_forms(folder: Path) -> None:
    print("| 10 million pixels | CPU ms | Pillow's bare decode |\n|---|---|---|")
    page = scan(300)
    for suffix, options in FORMS.items():
        page.copy().save(file := folder / f"page.{suffix}", **options)
        image = folder / "page.jpg" if suffix == "pdf" else file
        ours = fastest(lambda file=file: list(read_pages(*find_documents(file))))
        print(f"| {suffix} | {ours:.0f} | {fastest(lambda image=image: Image.open(image).load()):.0f} |")


def measure_process(what: str, file: Path) -> None:
    done = subprocess.run([sys.executable, "-c", EMBED, file], capture_output=True, text=True, check=True)
    status, seconds, megabytes = json.loads(done.stdout.splitlines()[-1])
    print(
        f"| {what} | {'refused' if status else 'described'} | {seconds:.2f} | {megabytes:.0f} |", flush=True
    )


def measure_sizes(folder: Path) -> None:
    print("\n| `samehand embed`, whole process | Outcome | CPU s | Peak MB |\n|---|---|---|---|")
    for dpi in (300, 950):
        page = scan(dpi)
        for suffix in ("jpg", "tif"):
            page.copy().save(file := folder / f"{dpi}.{suffix}", **FORMS[suffix])
            measure_process(f"{suffix}, {page.width * page.height / 1e6:.0f} million pixels", file)
    content = bytearray((folder / "page.png").read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (file := folder / "huge.png").write_bytes(content)
    measure_process("A PNG whose header gives 900 million pixels", file)
    pdf = pdfium.PdfDocument.new()
    for _ in range(limits.MAX_PAGES + 1):
        pdf.new_page(595, 842).close()
    pdf.save(file := folder / "long.pdf")
    measure_process("A PDF one page over the limit", file)
    (file := folder / "long.tif").write_bytes(long_tiff(limits.MAX_PAGES + 1))
    measure_process("A TIFF one page over the limit", file)
    with (file := folder / "large.tif").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    measure_process("A file one byte over the limit", file)


def long_tiff(pages: int) -> bytes:
    """Pages of one pixel. Libraries take minutes to write so many."""
    tags = {256: 1, 257: 1, 258: 8, 259: 1, 262: 1, 273: 0, 278: 1, 279: 1}
    directory = struct.pack("<H", len(tags))
    directory += b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    links = [8 + page * (len(directory) + 4) for page in range(pages)] + [0]
    return b"II*\0" + directory.join(struct.pack("<I", link) for link in links)


def saved_forms(pixels: np.ndarray) -> dict[str, bytes]:
    colour = Image.fromarray(pixels).convert("RGB")
    grey = np.asarray(colour.convert("L"))
    forms = {
        "16-bit grey TIFF": (Image.fromarray(grey * np.uint16(257)), "TIFF", {}),
        "transparent PNG": (Image.fromarray(np.dstack([grey * 0, ~grey])), "PNG", FORMS["png"]),
        "CMYK JPEG": (colour.convert("CMYK"), "JPEG", {}),
        "palette GIF": (colour.quantize(method=Image.Quantize.FASTOCTREE), "GIF", {}),
        "HEIC": (colour.copy(), "HEIF", FORMS["heic"]),
        "PDF": (colour.copy(), "PDF", {}),
    }
    files = {}
    for form, (image, file_format, options) in forms.items():
        image.save(content := io.BytesIO(), file_format, **options)
        files[form] = content.getvalue()
    return files


def measure_answers(folder: Path, data: Path) -> None:
    """Six questioned pages of a grey trial and six of a colour one, each against its 20 first writers."""
    shares: dict[str, list[float]] = {}
    for trial in ("english", "french"):
        known, questioned = (
            find_documents(data / "eval/trials" / trial / name) for name in ("known.csv", "questioned.csv")
        )
        writers = list(dict.fromkeys(document.writer for document in known))[:20]
        with samehand.Gallery(folder / f"{trial}.gallery") as gallery:
            gallery.enroll([document for document in known if document.writer in writers])
            for document in [document for document in questioned if document.writer in writers][:6]:
                first, second = gallery.identify(document)[0].candidates[:2]
                for form, content in saved_forms(next(read_pages(document)).pixels).items():
                    scores = {
                        each.writer: each.score for each in gallery.identify(content, top=0)[0].candidates
                    }
                    change = abs(scores[first.writer] - first.score)
                    shares.setdefault(form, []).append(change / (first.score - second.score))
    print("\n| Form | Change of score, as a share of the lead: median | Worst |\n|---|---|---|")
    for form, changes in shares.items():
        print(f"| {form} | {np.median(changes):.3f} | {max(changes):.3f} |")


def main() -> None:
    pillow_heif.register_heif_opener()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        measure_forms(Path(folder))
        measure_sizes(Path(folder))
        for data in sys.argv[1:]:
            measure_answers(Path(folder), Path(data))


if __name__ == "__main__":
    main()
