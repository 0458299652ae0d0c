"""The programs that some tests need. Chromium is kept off the network."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = {"chromium": ["chromium", "google-chrome"], "firefox": ["firefox", "firefox-esr"]}
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def from_npm(file):
    path = Path(__file__).parents[1] / "node_modules" / file
    if not path.exists():
        missing(f"{file}, which `make readers` installs")
    return path


@contextmanager
def launched(name):
    program = next(filter(None, map(shutil.which, BROWSERS[name])), None)
    if not program:
        missing(f"{name} on the PATH")
    with sync_playwright() as playwright:
        if name == "chromium":
            yield playwright.chromium.launch(executable_path=program, args=OFFLINE)
        else:  # This channel drives Mozilla's own build, through WebDriver BiDi.
            uncached = {"browser.sessionhistory.max_total_viewers": 0}  # Or it misses a Back.
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=uncached
            )


def accessibility_faults(page):
    page.add_script_tag(path=from_npm("axe-core/axe.min.js"))
    faults = page.evaluate("axe.run().then(({violations}) => violations)")
    return [(fault["id"], node["html"]) for fault in faults for node in fault["nodes"]]
