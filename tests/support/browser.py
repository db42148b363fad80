"""A real Chromium, for what only a browser can tell."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.tools import PATH, tool


@contextmanager
def chromium():
    program = shutil.which("google-chrome", path=PATH) or tool("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-lcd-text"])
        yield browser
        browser.close()
