"""Make report.png and workbench.png from the synthetic example. Needs the dev and web extras, and Chromium.

python docs/images/make.py
"""

import io
import shutil
import tempfile
from pathlib import Path
from threading import Thread

import pypdfium2
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from samehand.web.server import Server

HERE = Path(__file__).parent


def save(picture: Image.Image, name: str) -> None:
    picture.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(HERE / name, optimize=True)


def photograph(page: Page, **where: object) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot(full_page=True, **where)))


def workbench(page: Page) -> str:
    """Also gives the report that it saves."""
    page.get_by_role("button", name="Try a synthetic example").click()
    page.locator(".verdict").wait_for()
    page.mouse.move(0, 0)
    card = page.locator("#outcome").bounding_box()
    bottom = card["y"] + card["height"] + page.evaluate("scrollY") + 24
    save(photograph(page, clip={"x": 0, "y": 0, "width": 1100, "height": bottom}), "workbench.png")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save the report").click()
    return Path(saved.value.path()).read_text(encoding="utf-8")


def report(page: Page, html: str) -> None:
    """Its first two printed pages, side by side."""
    page.set_content(html)
    printed = pypdfium2.PdfDocument(page.pdf(prefer_css_page_size=True))
    sheets = [printed[number].render(scale=1.15).to_pil() for number in (0, 1)]
    width, height = sheets[0].size
    spread = Image.new("RGB", (2 * width + 48, height + 32), "#e9e6df")
    for number, sheet in enumerate(sheets):
        spread.paste(sheet, (16 + number * (width + 16), 16))
    save(spread, "report.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = Server(Path(folder, "empty.gallery"), port=0, upload_megabytes=20)
        serving = Thread(target=server.run)
        serving.start()
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1100, "height": 800})
            page.goto(server.link)
            report(browser.new_page(), workbench(page))
        finally:
            server.stop()
            serving.join()


if __name__ == "__main__":
    main()
