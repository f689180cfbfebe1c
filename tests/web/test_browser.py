"""Each flow of the workbench, in Chromium, against a real server."""

import csv
import re
from base64 import b64encode
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

MARKUP = '=<img src=x onerror="throw 1">'


@pytest.fixture
def scan(synthetic_page):
    def scan(name, *page, pixels=None, **options):
        pixels = synthetic_page(*page, **({"lines": 5} | options)) if pixels is None else pixels
        return {"name": name, "mimeType": "image/png", "buffer": cv2.imencode(".png", pixels)[1].tobytes()}

    return scan


BROKEN = {"name": "broken.png", "mimeType": "image/png", "buffer": b"not an image"}


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def choose(page, name, files):
    with page.expect_file_chooser() as chooser:
        press(page, f"Choose {name}")
    chooser.value.set_files(files)


def go(page, screen):
    page.get_by_role("link", name=screen, exact=True).click()


def shown(page, text):
    return page.get_by_text(text).filter(visible=True)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return Path(started.value.path()).read_text(encoding="utf-8-sig")


def answer(page, label, text, confirm):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label(label, exact=True).fill(text)
    press(dialog, confirm)
    expect(dialog).to_have_count(0)


def new_gallery(page, name):
    press(page, "New gallery")
    answer(page, "Name", name, "Make gallery")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_drop_edit_compare_and_save_the_report(page, scan, synthetic_page, browser):
    comment = synthetic_page(5, lines=1, colour=(210, 30, 30))
    marked = np.vstack([comment, synthetic_page(1, 3, colour=(25, 45, 140))])
    note = scan(f"{MARKUP}.png", pixels=np.rot90(marked[..., ::-1]))
    dropped = page.evaluate_handle(
        """([name, content]) => {
          const dropped = new DataTransfer();
          const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
          dropped.items.add(new File([bytes], name));
          return dropped;
        }""",
        [note["name"], b64encode(note["buffer"]).decode()],
    )
    questioned = page.get_by_role("region", name="Questioned")
    questioned.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    choose(page, "known pages", [scan("one.png", 1, 1), BROKEN, scan("two.png", 1, 2)])
    expect(page.get_by_role("group", name="broken.png").get_by_role("alert")).to_contain_text("left out")
    expect(page.get_by_role("img", name="What was read")).to_have_count(3)

    press(questioned, "Edit")
    editor = page.get_by_role("dialog")
    status = editor.get_by_role("status")
    for step in ("Turn left", "Turn right", "Crop"):
        expect(status).to_contain_text("0 words left out")
        press(editor, step)
    box = editor.locator("image").bounding_box()
    page.mouse.move(box["x"] + 4, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 4, box["y"] + 0.7 * box["height"])
    page.mouse.up()
    assert editor.get_by_label("Bottom edge").input_value() == "30"
    press(editor, "Apply crop")
    editor.get_by_role("checkbox", name="Word 3", exact=True).click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    editor.get_by_role("checkbox", name="Set aside").first.click()
    expect(status).to_have_text("2 words left out, 1 put back.")
    press(editor, "Done")

    press(page, "Compare")
    expect(page.locator(".verdict.same")).to_contain_text("support for the same writer")
    shown(page, "Case details").click()
    page.get_by_label("Case number").fill("27/4")
    page.get_by_label("Exhibit label for one.png").fill("K1")
    report = download(page, "Save the report")
    for recorded in (
        "27/4",
        "K1",
        "Cropped to",
        "Turned 90° clockwise",
        "Left out 2 words",
        "Put back 1 word",
    ):
        assert recorded in report
    assert "left out by hand" in report
    assert "<img src=x" not in report

    press(page.get_by_role("group", name="two.png"), "Remove")
    expect(page.locator(".verdict")).to_have_count(0)

    paper = page.context.new_page()
    paper.set_content(report)
    printed = pypdfium2.PdfDocument(paper.pdf(prefer_css_page_size=True))
    assert printed[0].get_size() == pytest.approx((595, 842), abs=2)
    assert 2 <= len(printed) <= 5


def test_the_example_by_keyboard_on_a_phone(page, scan):
    page.set_viewport_size({"width": 360, "height": 700})

    def reach(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    reach("Try a synthetic example")
    expect(page.locator(".verdict.same")).to_be_visible()
    assert "token" not in page.url
    reach("See the evidence")
    expect(
        page.frame_locator("iframe").get_by_role("heading", name="Like shapes", exact=True)
    ).to_be_visible()
    assert fits_the_screen(page)
    assert fits_the_screen(page.frames[1])
    choose(page, "known pages", [scan("own.png", 2, 1)])
    expect(page.locator(".file")).to_have_text([re.compile("own.png")])
    for screen in ("Gallery", "Identify", "Check a class", "Groups"):
        go(page, screen)
        expect(page.get_by_role("heading", level=1)).to_be_focused()
        assert fits_the_screen(page)


def test_make_a_gallery_look_after_it_and_identify(page, scan, workbench):
    go(page, "Gallery")
    new_gallery(page, "Year 9")
    assert (workbench.folder / "Year 9.gallery").is_file()
    for writer, name in enumerate(("Ana", "Ben", "Cy")):
        choose(page, "pages", [scan("1.png", writer, 1), scan("2.png", writer, 2), BROKEN])
        page.get_by_label("Writer's name").fill(name)
        press(page, "Add to the gallery")
        expect(page.get_by_role("button", name=f"Rename {name}")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("broken.png")
    press(page, "Rename Ben")
    answer(page, "New name", MARKUP, "Rename")
    press(page, "Remove Cy")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_role("heading", name="2 writers")).to_be_visible()

    go(page, "Identify")
    choose(page, "pages to identify", [scan("note.png", 1, 3), scan("removed.png", 2, 3)])
    expect(page.locator(".headline")).to_have_text([f"Best match: {MARKUP}", re.compile("Nobody|Undecided")])
    page.get_by_role("button", name=f"Examine against {MARKUP}").first.click()
    expect(page.locator("#outcome .verdict.same")).to_be_visible()
    assert "stored ink" in download(page, "Save the report")


def test_check_a_class(page, scan):
    students = ["Ana", "Ben", MARKUP, "Di"]
    go(page, "Gallery")
    new_gallery(page, "Exam")
    choose(page, "pages", [scan(f"{name}.png", writer, 1, lines=8) for writer, name in enumerate(students)])
    page.get_by_label("Who wrote them?").select_option("Each file is named after its writer")
    press(page, "Add to the gallery")
    expect(shown(page, "Added 4 documents")).to_be_visible()

    go(page, "Check a class")
    scripts = [scan("paper 1 ana.png", 0, 3), scan("Ben.png", 5, 3), scan(f"{MARKUP}.png", 6, 3), BROKEN]
    choose(page, "scripts", scripts)
    page.get_by_label("Student for broken.png").fill("Di")
    page.evaluate(
        """() => {
          window.seen = new Set();
          new MutationObserver(() => seen.add(document.querySelector("progress")?.value))
            .observe(document.body, {subtree: true, childList: true, attributes: true});
        }"""
    )
    press(page, "Check the scripts")
    expect(page.locator(".figures span")).to_have_text(["1agree", "2to look at", "1not checked"])
    assert any(0 < share < 1 for share in page.evaluate("[...seen]") if share)

    press(page, "Go through the doubtful ones")
    dialog, seen = page.get_by_role("dialog"), set()
    for place in (1, 2):
        expect(dialog.get_by_role("status")).to_have_text(f"{place} of 2")
        expect(dialog.get_by_role("img")).to_have_count(2)
        seen.add(dialog.locator("h2 bdi").first.inner_text())
        press(dialog, "Next")
    assert seen == {"Ben", MARKUP}
    page.keyboard.press("Escape")
    rows = {row["writer"]: row for row in csv.DictReader(download(page, "Download the table").splitlines())}
    assert rows.keys() == {"Ana", "Ben", f"'{MARKUP}", "Di"}
    assert (rows["Ana"]["conclusion"], bool(rows["Di"]["error"])) == ("same", True)


def test_browse_groups_and_name_one(page, scan, workbench):
    go(page, "Groups")
    new_gallery(page, "Letters")
    pile = [
        scan(f"{writer}-{seed}.png", writer, seed)
        for writer, seed in [(0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (5, 1)]
    ]
    choose(page, "pages to group", [*pile, BROKEN])
    expect(page.locator(".figures span")).to_have_text(["2groups", "1alone", "0duplicates"])
    expect(page.get_by_role("img", name="A strip")).to_have_count(6)
    group = page.get_by_role("region", name="Group 1")
    group.get_by_label("0-3.png").uncheck()
    press(group, "Name as a writer")
    answer(page, "Writer's name", "The scribe", "Save")
    expect(group).to_contain_text("Added 2 documents")
    kept = workbench.client.get("/api/galleries/Letters").json()["documents"]
    assert {(one["writer"], one["path"]) for one in kept} == {
        ("The scribe", "0-1.png"),
        ("The scribe", "0-2.png"),
    }


def test_a_folder_of_writers_one_long_scan_and_the_gallerys_groups(page, synthetic_page, tmp_path):
    def save(name, *pages):
        first, *others = (Image.fromarray(synthetic_page(*one, lines=5)) for one in pages)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        first.save(tmp_path / name, save_all=True, append_images=others)

    for writer, seed, name in [(0, 1, "Ana"), (1, 1, "Ben"), (1, 2, "Benn")]:
        save(f"essays/{name}/essay.tif", (writer, seed))
    save("class.tif", (0, 3), (5, 3))
    go(page, "Gallery")
    new_gallery(page, "Folders")
    choose(page, "a folder", tmp_path / "essays")
    page.get_by_label("Who wrote them?").select_option("Each folder inside it is named after its writer")
    press(page, "Add to the gallery")
    press(page, "Rename Benn")
    page.get_by_label("New name").fill("Ben")
    page.keyboard.press("Enter")
    press(page, "Join them")
    expect(page.get_by_role("heading", name="2 writers")).to_be_visible()

    go(page, "Check a class")
    choose(page, "scripts", tmp_path / "class.tif")
    shown(page, "one long file").click()
    page.get_by_label("Pages in each script").fill("1")
    page.get_by_label("The students").fill("Ana\nBen")
    press(page, "Check the scripts")
    press(page, "Go through the doubtful ones")
    press(page, "Examine and report")
    report = download(page, "Save the report")
    assert ("class.tif</bdi>, page 2" in report, "class.tif</bdi>, page 1" in report) == (True, False)

    go(page, "Groups")
    press(page, "Group the gallery's documents")
    group = page.get_by_role("region", name="Group 1")
    expect(group.get_by_role("img")).to_have_count(2)
    group.get_by_role("checkbox").first.check()
    press(group, "Name as a writer")
    answer(page, "Writer's name", "Cy", "Save")
    expect(group).to_contain_text("1 document now under Cy")


def test_without_the_token_it_says_what_to_do(page):
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Open the link")
