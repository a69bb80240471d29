"""Headless Chromium, kept to files and loopback."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium_page(width=1280):
    """`page.refused` lists what it tried to fetch from elsewhere, and `page.dialogs` what scripts popped up."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the card's browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.refused, page.dialogs = [], []
        page.on("dialog", lambda dialog: (page.dialogs.append(dialog.message), dialog.dismiss()))
        page.route(
            lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"),
            lambda route: (page.refused.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()
