"""Fixtures for testing pages in a real Chromium: `page`, and the `browser` behind it."""

import os
import shutil

import pytest

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright runs, its event loop would get in the way of async tests."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev group")
    program = shutil.which(os.environ.get("HEEDFUL_TEST_CHROMIUM", "chromium")) or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH, or its path in HEEDFUL_TEST_CHROMIUM")
    with playwright.sync_playwright() as driver:
        opened = driver.chromium.launch(executable_path=program, args=_QUIET)
        yield opened
        opened.close()


@pytest.fixture
def page(browser):
    """A Playwright page. `page.requested` lists the URLs it asked for; `page.problems` its errors and dialogs."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    opened = context.new_page()
    opened.requested, opened.problems = [], []

    def on_console(message):
        if message.type == "error":
            opened.problems.append(message.text)

    def on_dialog(dialog):
        opened.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    opened.on("request", lambda request: opened.requested.append(request.url))
    opened.on("pageerror", lambda error: opened.problems.append(str(error)))
    opened.on("console", on_console)
    opened.on("dialog", on_dialog)
    yield opened
    context.close()
