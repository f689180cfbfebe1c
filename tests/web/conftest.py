import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import httpx2
import pytest

UPLOAD_MEGABYTES = 20


@pytest.fixture(scope="session")
def workbench(tmp_path_factory):
    """A real `samehand serve` on a free port of loopback, with its own folder and temporary folder."""
    folder, scratch = tmp_path_factory.mktemp("workbench"), tmp_path_factory.mktemp("workbench-scratch")
    command = [sys.executable, "-m", "samehand", "serve", "--port", "0", "--no-browser", "--workers", "2"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        process = subprocess.Popen(
            [*command, "--max-upload", str(UPLOAD_MEGABYTES)],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
    try:
        link = process.stdout.readline().strip()
        address, token = link.split("/#token=")
        with httpx2.Client(
            base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False
        ) as client:
            yield SimpleNamespace(link=link, address=address, client=client, folder=folder, scratch=scratch)
    finally:
        process.send_signal(signal.SIGINT)
        messages = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in messages) == (0, False), messages
    assert list(scratch.iterdir()) == []


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        # Playwright itself turns off Chromium's background networking, updates and sync.
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(browser, workbench):
    """The workbench, opened by its link. It may raise no error and ask nothing of another site."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    page, faults = context.new_page(), []
    page.set_default_timeout(30_000)
    own = (f"{workbench.address}/", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.goto(workbench.link)
    yield page
    context.close()
    assert faults == []
