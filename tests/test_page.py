import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from samples import AWKWARD

from procedural import TaskGraph
from procedural.export.page import clock, link, render_page

CANDLE = TaskGraph.load(Path(__file__).parent / "stored" / "graph-format-1.json")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    file = tmp_path / "graph.html"

    def open_page(graph):
        file.write_text(render_page(graph), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert (requests, errors) == ([file.as_uri()], [])


def test_a_click_shows_a_step_s_quotes_with_a_link_to_their_second(show):
    page = show(CANDLE)
    assert page.get_by_text("it is empty").is_visible()
    assert not page.get_by_text("snip the wick short").is_visible()
    page.get_by_role("button", name="Trim the wick").click()
    assert page.get_by_text("snip the wick short").is_visible()
    address = page.get_by_role("link", name="a at 1:05").get_attribute("href")
    assert address == "https://www.youtube.com/watch?v=a&t=65s"


def test_the_keyboard_shows_the_evidence_for_the_edges(show):
    page = show(CANDLE)
    page.get_by_role("button", name="Light the wick").press("Enter")
    assert page.get_by_text("90% confidence, 4 for, 1 against").is_visible()
    page.keyboard.press("Escape")
    assert page.get_by_text("Sources left out").is_visible()


def test_gates_are_drawn_between_a_step_and_its_preconditions(show):
    page = show(CANDLE)
    assert page.locator(".gate text").all_text_contents() == ["OR", "AND", "AND"]
    assert page.locator(".arrow").count() == 7
    rows = [".step >> nth=0", ".gate >> nth=1", ".gate >> nth=0", ".step >> nth=3"]
    heights = [page.locator(row).bounding_box()["y"] for row in rows]
    assert heights == sorted(set(heights))


def test_users_text_stays_text(show):
    steps = [{"id": label, "label": label, "support": 1} for label in AWKWARD]
    mentions = [{"step": label, "text": label, "quote": label} for label in AWKWARD]
    source = {"id": "<i>", "url": "javascript:alert(1)", "used": True, "mentions": mentions}
    page = show(TaskGraph(task="</title><b>", steps=steps, edges=[], sources=[source]))
    assert page.title() == "</title><b>"
    assert page.locator(".step text:not(.support)").all_text_contents() == AWKWARD
    assert page.locator("blockquote").all_text_contents() == AWKWARD
    assert page.locator("a, b, i").count() == 0


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://youtu.be/x?t=3", "https://youtu.be/x?t=61s"),
        ("http://example.org/a.mp4", "http://example.org/a.mp4#t=61"),
        (" JavaScript:alert(1)", None),
        ("http://[", None),
        (None, None),
    ],
)
def test_only_web_addresses_become_links(url, expected):
    assert link(url, 61.9) == expected


def test_times_read_as_on_a_player():
    assert [clock(5.9), clock(3725)] == ["0:05", "1:02:05"]
