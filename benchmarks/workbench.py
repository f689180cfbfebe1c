"""Time the workbench beside the Python API, and see whether its page stays responsive during a batch.

python benchmarks/workbench.py [--data ../shared/data]
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

from commands import client_of, serving
from playwright.sync_api import sync_playwright
from speed import report, wall

import samehand

REPEATS, SCRIPTS = 9, 36
WATCH = """() => {
  window.slowest = {frame: 0, answer: 0};
  let last = performance.now();
  const frame = (now) => {
    slowest.frame = Math.max(slowest.frame, now - last);
    last = now;
    requestAnimationFrame(frame);
  };
  requestAnimationFrame(frame);
  setInterval(async () => {
    const began = performance.now();
    await fetch("/api/galleries", {headers: {Authorization: `Bearer ${sessionStorage.token}`}});
    slowest.answer = Math.max(slowest.answer, performance.now() - began);
  }, 100);
}"""


def comparison(link: str, questioned: Path, known: Path) -> None:
    runner = samehand.Runner(isolate=True)
    with client_of(link) as client:

        def served() -> None:
            files = {"questioned": questioned.read_bytes(), "known": known.read_bytes()}
            client.post("compare", files=files).raise_for_status()

        ways = (
            served,
            lambda: samehand.compare(questioned, known),
            lambda: samehand.compare(questioned, known, runner=runner),
        )
        rounds = [[wall(way, 1) for way in ways] for _ in range(3 + REPEATS)][3:]
    over_http, *direct = map(median, zip(*rounds, strict=True))
    for name, taken in zip(("the Python API", "the API with warm workers"), direct, strict=True):
        report(
            f"Two A4 scans, against {name}",
            over_http / taken,
            1.3,
            "times",
            f"{over_http:.3f} s, {taken:.3f} s",
        )


def batch(link: str, scans: list[Path]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.goto(link)
        page.get_by_role("link", name="Check a class").click()
        for _ in range(SCRIPTS // len(scans)):
            page.locator("section:visible input[type=file]").first.set_input_files(scans)
        page.evaluate(WATCH)
        page.get_by_role("button", name="Check the scripts").click()
        taken = wall(
            lambda: page.get_by_role("button", name="Download the table").wait_for(timeout=300_000), 1
        )
        slowest = page.evaluate("slowest")
    print(
        f"{SCRIPTS} A4 scripts took {taken:.1f} s. Meanwhile the longest frame was {slowest['frame']:.0f} ms,"
    )
    print(f"and the server's slowest answer to another request {slowest['answer']:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    scans = sorted((parser.parse_args().data / "eval" / "a4-scans").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        with samehand.Gallery(Path(folder, "class.gallery")) as gallery:
            gallery.enroll(scans, writer_from_name=True)
        with serving(gallery.path) as link:
            comparison(link, *scans[:2])
            batch(link, scans)


if __name__ == "__main__":
    main()
