"""Damage our own sample files at random, and check that each command answers or gives a clear error.

    python benchmarks/mutations.py [--count 5000] [--first 0] [--keep FOLDER]

A case depends on its number alone. It runs the real command line in a forked process, under a cap on memory
and time, so it needs Linux. The exit status is 1 if any case crashed, hung or showed an internal error.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"  # Threads do not survive a fork.

import argparse
import gc
import io
import json
import random
import re
import resource
import signal
import struct
import sys
import tempfile
import traceback
import zlib
from collections import Counter, defaultdict
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from samehand.cli import main as samehand
from samehand.synthetic.pages import synthetic_page

MEMORY_CAP = 2 << 30
"""Bytes of address space, beyond what the process holds when the case starts."""
CPU_CAP, WALL_CAP = 30, 180
KINDS = ("image", "image", "image", "manifest", "model", "gallery")
INTERNAL = re.compile(r"Traceback|fault of its own|Please report|could not describe")
MANIFEST = (
    "path,writer,document,page,region,script,style,seconds,shelfmark\r\n"
    'known/synthetic-0/1.png,synthetic-0,letter,1,0 0 900 200,latin,slow,56.5,"MS 1, f. 2"\r\n'
    "known\\synthetic-0\\2.png,synthetic-0,letter,,,latin,,12,Ζωή\r\n"
)
COMMANDS = {
    "image": ["identify sample.gallery {}"],
    "manifest": ["verify sample.gallery {}"],
    "model": ["compare note.png known/synthetic-1/1.png --model {}"],
    "gallery": ["identify {} note.png", "gallery list {}", "enroll {} note.png --writer synthetic-0"],
}


def image_samples(page: np.ndarray) -> dict[str, bytes]:
    grey = Image.fromarray(page)
    colour, two_pages = grey.convert("RGB"), {"save_all": True, "append_images": [grey.copy()]}
    exif = Image.Exif()
    exif[0x0112] = 3
    pillow_heif.register_heif_opener()
    forms = {
        "grey.png": (grey, {}),
        "transparent.png": (Image.fromarray(np.dstack([page * 0, ~page])), {}),
        "turned.jpg": (colour.rotate(180), {"exif": exif}),
        "progressive.jpg": (grey, {"progressive": True}),
        "cmyk.jpg": (colour.convert("CMYK"), {}),
        "two-pages.tif": (colour, {"compression": "tiff_lzw", **two_pages}),
        "fax.tif": (Image.fromarray(page > 170), {"compression": "group4"}),
        "16-bit.tif": (Image.fromarray(page * np.uint16(257)), {}),
        "page.jp2": (grey, {}),
        "page.heic": (colour, {"enc_params": {"preset": "ultrafast"}}),
        "page.webp": (colour, {}),
        "page.gif": (grey, {}),
        "page.bmp": (grey, {}),
        "scan.pdf": (colour, {"creationDate": None, "modDate": None}),
        "fax.pdf": (Image.fromarray(page > 170), {"creationDate": None, "modDate": None}),
    }
    samples = {}
    for name, (image, options) in forms.items():
        image.copy().save(
            content := io.BytesIO(), Image.registered_extensions()[Path(name).suffix], **options
        )
        samples[name] = content.getvalue()
    return samples


def make_samples() -> dict[str, dict[str, bytes]]:
    """Write the sound files into the current folder, and load all that the commands need before any fork."""
    for writer in range(3):
        Path(f"known/synthetic-{writer}").mkdir(parents=True)
        for seed in (1, 2):
            page = synthetic_page(writer, seed, lines=2, dpi=120)
            Image.fromarray(page).save(f"known/synthetic-{writer}/{seed}.png")
    note = synthetic_page(0, 3, lines=2, dpi=120)
    Image.fromarray(note).save("note.png")
    run_sound("enroll sample.gallery known")
    run_sound("train known --method hinge --option classifier=knn -o sample.model")
    samples = {
        "image": image_samples(note),
        "manifest": {
            "commas.csv": MANIFEST.encode(),
            "tabs.csv": ("A title\r\n" + MANIFEST.replace(",", "\t")).encode("utf-16"),
        },
        "model": {"hinge.model": Path("sample.model").read_bytes()},
        "gallery": {"small.gallery": Path("sample.gallery").read_bytes()},
    }
    for kind, files in samples.items():
        for name, content in files.items():
            Path(name).write_bytes(content)
            for command in COMMANDS[kind]:
                run_sound(command.format(name))
    return samples


def run(command: str) -> int:
    try:
        samehand([*command.split(), "--json"])
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def run_sound(command: str) -> None:
    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        status = run(command)
    if status:
        sys.exit(f"samehand {command} failed on a sound file:\n{output.getvalue()}")


def mutate(sound: bytes, chance: random.Random) -> bytes:
    content = bytearray(sound)
    for _ in range(chance.choice((1, 1, 2, 5))):
        # Headers and directories, which steer a decoder, lie at the two ends.
        reach = min(chance.choice((64, 400, len(content))), len(content))
        at = chance.randrange(reach + 1)
        at = at if chance.random() < 0.7 else len(content) - at
        length = chance.choice((1, 2, 4, 16, 512))
        match chance.choice(("bit", "bit", "bytes", "extreme", "number", "text", "drop", "repeat", "cut")):
            case "bit":
                content[at : at + 1] = [byte ^ 1 << chance.randrange(8) for byte in content[at : at + 1]]
            case "bytes":
                content[at : at + length] = chance.randbytes(length)
            case "extreme":
                content[at : at + length] = bytes([chance.choice((0, 0x7F, 0x80, 0xFF))]) * length
            case "number" if number := re.compile(rb"\d+").search(bytes(content), at):
                content[slice(*number.span())] = chance.choice((b"0", b"-1", b"9" * 5, b"9" * 30, b"1e999"))
            case "text":
                content[at:at] = chance.choice(
                    ('"', ",", ";", "\n", "\r", "\0", "\\", "../", "é", "[/]")
                ).encode()
            case "drop":
                del content[at : at + length]
            case "repeat":
                content[at:at] = content[at : at + length]
            case _:
                del content[at:]
    return with_png_checksums(content) if content.startswith(b"\x89PNG") else bytes(content)


def with_png_checksums(content: bytearray) -> bytes:
    """Mended, or nearly every damaged PNG would stop at its first checksum and test nothing further."""
    start = 8
    while start + 12 <= len(content):
        end = start + 8 + int.from_bytes(content[start : start + 4])
        if end + 4 <= len(content):
            content[end : end + 4] = struct.pack(">I", zlib.crc32(content[start + 4 : end]))
        start = end + 4
    return bytes(content)


def run_capped(command: str) -> tuple[int, str, str]:
    """The exit status (minus the signal, if one ended it), the results and the messages."""
    with tempfile.TemporaryFile() as results, tempfile.TemporaryFile() as messages:
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            status = 70
            try:
                os.dup2(results.fileno(), 1)
                os.dup2(messages.fileno(), 2)
                held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (held + MEMORY_CAP,) * 2)
                resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP,) * 2)
                signal.alarm(WALL_CAP)
                status = run(command)
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        results.seek(0)
        messages.seek(0)
        return status, results.read().decode(errors="replace"), messages.read().decode(errors="replace")


def judge(status: int, results: str, messages: str) -> str:
    if status not in (0, 1, 2) or INTERNAL.search(results + messages):
        return "fault"
    try:
        lines = [json.loads(line, parse_constant=int) for line in results.split("\n") if line]  # No NaN.
    except ValueError:
        return "fault"
    if status == 0:
        return "answer"
    return "clear error" if messages.strip() or any(line.get("error") for line in lines) else "fault"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--keep", type=lambda name: Path(name).absolute(), help="a folder for faulty cases")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    outcomes = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        samples = make_samples()
        gc.freeze()
        for case in range(arguments.first, arguments.first + arguments.count):
            chance, kind = random.Random(case), KINDS[case % len(KINDS)]
            name, sound = chance.choice(list(samples[kind].items()))
            file, content = Path(f"{case}-{name}"), mutate(sound, chance)
            file.write_bytes(content)
            command = chance.choice(COMMANDS[kind]).format(file)
            status, results, messages = run_capped(command)
            outcome = judge(status, results, messages)
            if status == 2 and file.read_bytes() != content:
                outcome, messages = "fault", f"The refused file was changed. {messages}"
            outcomes[kind][outcome] += 1
            if outcome == "fault":
                print(
                    f"Case {case}: samehand {command}: status {status}: {(results + messages)[-300:].strip()}"
                )
                if arguments.keep:
                    arguments.keep.mkdir(exist_ok=True)
                    (arguments.keep / file).write_bytes(content)
            file.unlink()
    print("| Damaged file | Answer | Clear error | Fault |\n|---|---|---|---|")
    for kind, counts in outcomes.items():
        print(f"| {kind} | {counts['answer']} | {counts['clear error']} | {counts['fault']} |")
    sys.exit(any(counts["fault"] for counts in outcomes.values()))


if __name__ == "__main__":
    main()
