import csv
import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from samehand.errors import DocumentError, SamehandError
from samehand.pages.reading import read_pages
from samehand.pages.sources import find_documents
from samehand.pages.tables import as_text, read_table

CLEAN = "path,writer,seconds,Shelfmark\nscans/a.png,007,56.5,MS 1\nscans/é.png,7,,MS 2\n"


@pytest.fixture(autouse=True)
def in_folder_with_scans(tmp_path, monkeypatch):
    (tmp_path / "case" / "scans").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    pages = [Image.new("L", (30, 20), shade) for shade in (10, 20, 30)]
    pages[0].copy().save("case/scans/a.png")
    pages[1].copy().save("case/scans/é.png")
    pages[0].save("case/scans/book.tif", save_all=True, append_images=pages[1:])


def documents_of(content, **options):
    Path("case/list.CSV").write_bytes(content.encode() if isinstance(content, str) else content)
    return find_documents("case/list.CSV", **options)


def shades(document):
    return [int(page.pixels.flat[0]) for page in read_pages(document)]


AS_SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("56.5", "56,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-be"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "a title": '"Scans, 5" wide; by path\n,,,\n' + CLEAN,
    "empty rows and columns": ("," + CLEAN.replace("\n", ",,\n,,,\n\n,")).removesuffix(","),
    "header in capitals": CLEAN.replace("path,writer", " PATH ,Writer"),
    "a repeated header": CLEAN.replace("MS 1\n", "MS 1\n" + CLEAN.splitlines()[0] + "\n"),
    "NA for no number": CLEAN.replace("7,,", "7,NA,"),
    "spaces": CLEAN.replace(",", " , ").replace("007", "007\N{NO-BREAK SPACE}"),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "Windows paths": CLEAN.replace("scans/", ".\\Scans\\").replace("a.png", "A.PNG"),
    "paths from a Windows disk": CLEAN.replace("scans/", "C:\\Users\\ann\\Case\\scans\\"),
    "macOS accents": CLEAN.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "paths that go up": CLEAN.replace("scans/", "../case/scans/"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_manifests_as_spreadsheets_save_them(form):
    found = [(d.path, d.writer, d.seconds, d.columns, shades(d)) for d in documents_of(AS_SAVED[form])]
    assert found == [
        ("case/scans/a.png", "007", 56.5, {"Shelfmark": "MS 1"}, [10]),
        ("case/scans/é.png", "7", None, {"Shelfmark": "MS 2"}, [20]),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("cp1252"), "row 3: the text is not UTF-8"),
        (CLEAN.replace("MS 1", '"MS 1'), "row 2: .*quotation mark"),
        ("file,writer\na.png,1\n", "no column called path"),
        ("", "no column called path"),
        ("path,writer\n", "no rows"),
        ("path,writer,Writer\na,b,c\n", "two columns"),
        (b"PK\3\4", "workbook"),
    ],
)
def test_an_unusable_manifest_names_the_cause(content, cause):
    with pytest.raises(SamehandError, match=cause):
        documents_of(content)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("scans/gone.png,ann,,,", "no such file"),
        (",ann,,,", "path is empty"),
        ("scans,ann,,,", "not an ordinary file"),
        ("D:\\other\\scans\\a.png,ann,,,", "Windows drive D:"),
        ("scans/a.png,ann,0,,", "counting from 1"),
        ("scans/a.png,ann,2,,", "no page 2"),
        ("scans/a.png,ann,,1 2 3,", "left, top, right and bottom"),
        ("scans/a.png,ann,,40 0 50 9,", "outside the page"),
        ("scans/a.png,ann,,,slow", "number above 0"),
        ('scans/a.png,ann,,,"1,234"', "two ways"),
        ("scans/a.png,Lee, Ann,,,5", "more cells than the header"),
    ],
)
def test_a_faulty_row_names_itself_and_fails_alone(row, cause):
    bad, good = documents_of(f"A title\npath,writer,page,region,seconds\n\n{row}\nscans/a.png,bo\n")
    with pytest.raises(DocumentError, match=f"case/list.CSV, row 4: .*{cause}"):
        shades(bad)
    assert shades(good) == [10]


def test_rows_that_share_a_document():
    manifest = (
        "path,document,page,writer,seconds,box,region\n"
        "scans/book.tif,letter,3.0,ann,5,A,\nscans/a.png,,,bo,,,\nscans/book.tif,letter,2,,6,B,1 2 11 7\n"
    )
    letter, other = documents_of(manifest, writer="cy")
    assert (letter.name, letter.writer, letter.seconds, letter.columns) == (
        "letter",
        "ann",
        11,
        {"box": "A; B"},
    )
    assert [(page.origin.number, page.pixels.shape) for page in read_pages(letter)] == [
        (3, (20, 30)),
        (2, (5, 10)),
    ]
    assert other.writer == "bo"
    assert [shades(page) for page in documents_of(manifest, per_page=True)] == [[30], [20], [10]]


def test_a_document_with_two_writers_is_refused():
    (document,) = documents_of("path,document,writer\nscans/a.png,1,ann\nscans/é.png,1,bo\n")
    with pytest.raises(DocumentError, match=r"row 3: .*two writers"):
        shades(document)


def test_look_alike_writers_are_pointed_out():
    notes = []
    rows = "".join(f"scans/a.png,{name}\n" for name in ("Ann", "ann", "Bo", "Bo ", "007", "7"))
    documents = documents_of("path,writer\n" + rows, note=notes.append)
    assert [document.writer for document in documents] == ["Ann", "ann", "Bo", "Bo", "007", "7"]
    assert len(notes) == 2
    assert "taken as one" in notes[0]
    assert "kept apart" in notes[1]


CELL = st.text(st.sampled_from("aé7Ж語 ,;|\t\"'\n="), min_size=1).filter(lambda cell: cell == cell.strip())


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]),
)
def test_whatever_a_csv_writer_saves_comes_back(rows, separator, encoding):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("Path", "note"), *rows])
    table = read_table(as_text(text.getvalue().encode(encoding), "a.csv"), "a.csv", "path")
    assert [(row.cells["path"], row.cells["note"]) for row in table] == rows


def test_regions_and_pages_of_one_file_in_any_order():
    rows = ("3,0 0 5 5", "3,5 5 7 7", "1,0 0 9 9", "3,", "3,0 0 5 5")
    (document,) = documents_of(
        "path,document,page,region\n" + "".join(f"scans/book.tif,1,{r}\n" for r in rows)
    )
    found = [(int(page.pixels.max()), len(page.pixels)) for page in read_pages(document)]
    assert found == [(30, 5), (30, 2), (10, 9), (30, 20)]
