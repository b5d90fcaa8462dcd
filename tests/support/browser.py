"""Headless Chromium that reaches nothing but loopback."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

in_browser = pytest.mark.xdist_group("browser")
"""Keeps the browser tests in one worker."""

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@contextmanager
def chromium():
    """A browser, or a skip. Playwright runs an event loop in this thread until it is closed."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.skip(f"No browser on PATH. Install one of: {', '.join(_PROGRAMS)}.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[_NO_LOOKUPS, "--no-proxy-server"]
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def new_page(browser, **settings):
    """A page in a fresh profile. `page.blocked` lists the outside addresses that it asked for."""
    context = browser.new_context(**settings)
    context.set_default_timeout(30_000)
    page = context.new_page()
    page.blocked = []

    def block(route):
        page.blocked.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", "localhost"), block)
    try:
        yield page
    finally:
        context.close()
