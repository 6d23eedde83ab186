"""A real browser, with a phone's screen and no network."""

import contextlib
import shutil

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def phone(**options):
    """A page, whose scripts must raise no error."""
    playwright = pytest.importorskip("playwright.sync_api", reason="pip install playwright")
    if not (browser := next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)):
        pytest.skip("neither Chromium nor Chrome is on the PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=browser, args=QUIET)
        page = chromium.new_page(offline=True, has_touch=True, viewport={"width": 390, "height": 844}, **options)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []
