import hashlib
import io
import os
import pickle
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from samehand.errors import DocumentError, SamehandError
from samehand.pages import limits, tiff
from samehand.pages.document import NamedBytes
from samehand.pages.reading import list_pages, packed, read_pages
from samehand.pages.sources import find_documents


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *shades, file_format=None):
    """A file with a flat page of each shade, so that a page's pixels tell which it is."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    first, *others = (Image.new("L", (120, 100), shade) for shade in shades or (200,))
    first.save(name, file_format, **({"save_all": True, "append_images": others} if others else {}))


def shades(document):
    return [int(page.pixels.flat[0]) for page in read_pages(document)]


def paths_and_writers(*arguments, **options):
    return [(document.path, document.writer) for document in find_documents(*arguments, **options)]


def test_the_writer_is_the_first_folder_level():
    for name in ("in/ann/2019/p10.png", "in/ann/2019/p2.png", "in/loose.png", "in/Ζωή/λ.PNG"):
        save(name)
    assert paths_and_writers("in") == [
        ("in/ann/2019/p2.png", "ann"),
        ("in/ann/2019/p10.png", "ann"),
        ("in/loose.png", None),
        ("in/Ζωή/λ.PNG", "Ζωή"),
    ]
    assert [writer for _, writer in paths_and_writers(".")] == ["in"] * 4
    assert [writer for _, writer in paths_and_writers("in", writer="bo")] == ["bo"] * 4
    assert [writer for _, writer in paths_and_writers("in", writer_from_name=True)][:2] == ["p2", "p10"]
    assert paths_and_writers("in/ann/2019/p2.png") == [("in/ann/2019/p2.png", None)]


@pytest.mark.parametrize("number", [0, 12345, np.int64(7)])
def test_a_writer_may_be_given_as_a_number(number):
    save("a.png")
    assert paths_and_writers("a.png", writer=number) == [("a.png", str(number))]


def test_system_files_other_documents_and_link_loops():
    for name in ("in/ann/a.png", "in/ann/._a.png", "in/__MACOSX/a.png", "in/@eaDir/a.png", "beside.png"):
        save(name)
    save("in/ann/scan 1", file_format="JPEG")
    save("elsewhere/b.png")
    Path("in/Thumbs.db").write_bytes(b"x")
    Path("in/ann/essay.docx").write_bytes(b"PK\3\4%PDF-1.4")
    os.mkfifo("in/pipe")
    links = {"in/ann/up": "..", "in/self": "self", "in/abe": "ann", "in/out": "..", "in/bo": "../elsewhere"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    notes = []
    found = paths_and_writers("in", note=notes.append)
    assert found == [("in/ann/a.png", "ann"), ("in/ann/scan 1", "ann"), ("in/bo/b.png", "bo")]
    assert "essay.docx" in notes[0]
    assert "Thumbs" not in notes[0]


def test_a_name_in_no_known_encoding_can_be_printed():
    save(os.fsdecode(b"in/Jos\xe9/a.png"))
    (document,) = find_documents("in")
    assert document.writer.encode() == rb"Jos\xe9"
    assert shades(document) == [200]


def test_writers_that_differ_by_case_are_kept_apart_and_pointed_out():
    save("in/Ann Lee/a.png")
    save("in/annlee/a.png")
    notes = []
    assert len({document.writer for document in find_documents("in", note=notes.append)}) == 2
    assert '"Ann Lee" and "annlee"' in notes[0]


def test_each_bad_source_fails_alone():
    save("good.png")
    Path("empty.png").touch()
    Path("text.jpg").write_text("not found")
    Path("nothing").mkdir()
    os.mkfifo("pipe.png")
    causes = {"missing.png": "no such file", "empty.png": "empty", "text.jpg": "not an image"}
    causes |= {"nothing": "holds no pages", "gone.csv": "no such file", "pipe.png": "not an ordinary file"}
    causes |= {"n" * 999: "cannot be read", "nul\0.png": "no such file", "": "name is empty"}
    *bad, good = find_documents([*causes, "good.png"], per_page=True)
    for document, (path, cause) in zip(bad, causes.items(), strict=True):
        assert document.path == path
        with pytest.raises(DocumentError, match=cause):
            shades(document)
        with pytest.raises(DocumentError, match=cause):
            shades(packed(document))
    assert shades(good) == [200]


@pytest.mark.parametrize("source", [[], 7, "."])
def test_nothing_to_read_is_a_wrong_call(source):
    with pytest.raises(SamehandError):
        find_documents(source)


@pytest.mark.parametrize(
    "array", [np.zeros(9), np.zeros((0, 5)), np.zeros((3, 9, 9)), np.full((4, 4), np.nan)]
)
def test_an_array_that_is_no_image(array):
    with pytest.raises(DocumentError):
        shades(*find_documents(array))


def test_the_name_of_an_upload_is_never_opened():
    save("a.png", 10)
    save("b.png", 20)
    (document,) = find_documents(NamedBytes("a.png", Path("b.png").read_bytes()), writer_from_name=True)
    assert (document.path, document.writer, shades(document)) == ("a.png", "a", [20])


def test_a_folder_as_one_document():
    save("note/back/2.tif", 30, 40)
    save("note/1.png", 10)
    save("note/copy of 1.png", 10)
    (document,) = find_documents("note", folder_as_document=True)
    assert (document.path, shades(document)) == ("note", [10, 30, 40])
    apart = find_documents(document, per_page=True)
    assert [page.path for page in apart][:3] == ["note/1.png", "note/back/2.tif", "note/back/2.tif"]
    Path("note/3.png").touch()
    with pytest.raises(DocumentError, match=r"note/3\.png: The file is empty"):
        shades(*find_documents("note", folder_as_document=True))


def test_digests_need_no_decoding_and_ignore_the_name(monkeypatch):
    save("a.tif", 10, 20)
    content = Path("a.tif").read_bytes()
    (document,) = find_documents("a.tif")
    digests = [page.digest for page in read_pages(document)]
    monkeypatch.setattr(tiff, "from_image", None)
    entries = list_pages(*find_documents(content))
    assert [entry.digest for entry in entries] == digests
    assert entries[0].file_digest == hashlib.sha256(content).hexdigest()
    in_region = list_pages(*find_documents(content, region="0 0 9 9"))
    assert len({entry.digest for entry in entries + in_region}) == 4


def test_a_region_is_cut_from_the_page():
    pixels = np.arange(200, dtype=np.uint8).reshape(10, 20)
    (page,) = read_pages(*find_documents(pixels, region=(2, 3, 99, 5)))
    assert np.array_equal(page.pixels, pixels[3:5, 2:])
    with pytest.raises(DocumentError, match="outside the page"):
        shades(*find_documents(pixels, region="20 0 30 5"))
    with pytest.raises(SamehandError, match="left, top, right and bottom"):
        find_documents(pixels, region="9 0 3 5")


@pytest.mark.parametrize("name", ["class.pdf", "class.tif"])
def test_a_script_travels_without_the_disk(name):
    save(name, *range(0, 240, 8))
    script = find_documents(name, split_every=2)[1]
    entries, message, size = list_pages(script), pickle.dumps(packed(script)), Path(name).stat().st_size
    Path(name).unlink()
    assert shades(pickle.loads(message)) == [16, 24]
    assert list_pages(pickle.loads(message)) == entries
    assert len(message) < size * (0.3 if name == "class.pdf" else 1.1)


def test_pdfs_can_be_read_from_many_threads():
    save("a.pdf", 8, 16, 24)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(shades, find_documents(["a.pdf"] * 12))) == [[8, 16, 24]] * 12


@pytest.mark.parametrize(
    "roster", ["007\n\n7\n", "Class 3b;\nSeat;Writer\n1;007\n2;7\n", '"007",\r\n"7",\r\n', ["007", "7"]]
)
def test_a_long_pdf_is_split_against_a_roster(roster):
    save("class.pdf", 8, 16, 24, 32)
    if isinstance(roster, str):
        roster = NamedBytes("roster.csv", roster.encode("utf-16"))
    scripts = find_documents("class.pdf", split_every=2, roster=roster)
    assert [(script.writer, shades(script)) for script in scripts] == [("007", [8, 16]), ("7", [24, 32])]


@pytest.mark.parametrize(
    ("every", "roster", "cause"),
    [
        (3, ["a"], "no multiple of 3"),
        (2, ["a"], "roster has 1"),
        (0, None, "1 or more"),
        (None, ["a"], "needs"),
    ],
)
def test_a_roster_that_does_not_fit_is_refused(every, roster, cause):
    save("class.pdf", 8, 16, 24, 32)
    with pytest.raises(SamehandError, match=cause):
        find_documents("class.pdf", split_every=every, roster=roster)


def png_header(width, height):
    Image.new("L", (1, 1)).save(content := io.BytesIO(), "PNG")
    chunk = b"IHDR" + struct.pack(">II", width, height) + content.getvalue()[24:29]
    return content.getvalue()[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content.getvalue()[33:]


def test_limits_are_checked_from_the_header(monkeypatch):
    assert len(list_pages(*find_documents(png_header(20_000, 15_000)))) == 1
    with pytest.raises(DocumentError, match="limit is 400,000,000"):
        list_pages(*find_documents(png_header(20_001, 20_000)))
    with Path("sparse.tif").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(DocumentError, match="limit is 4 GiB"):
        list_pages(*find_documents("sparse.tif"))
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    for name in ("long.tif", "long.pdf"):
        save(name, 1, 2, 3)
        with pytest.raises(DocumentError, match="limit of 2 pages"):
            list_pages(*find_documents(name))


def test_a_jpeg_loads_no_other_reader():
    save("a.jpg")
    script = (
        "import sys; from samehand.pages import reading, sources;"
        "list(reading.read_pages(*sources.find_documents('a.jpg')));"
        "sys.exit('pypdfium2' in sys.modules or 'pillow_heif' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_real_scanned_pdf_gives_the_scans_own_pixels(shared_data):
    (document,) = find_documents(shared_data / "wild" / "noteshrink_notesA.pdf")
    pages = list(read_pages(document))
    assert [page.pixels.shape for page in pages] == [(2531, 2081, 3), (2735, 2122, 3)]
    assert len(np.unique(pages[0].pixels[::3, ::3, 0])) <= 8  # Its palette; resampling would blend it.
