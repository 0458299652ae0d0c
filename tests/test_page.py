import pytest
from graphs import ANNOTATED, CANDLE, ODD, ODD_LABELS, SEEDS, graph_of

from procedural import Guide
from procedural.batch.manifest import Entry, Manifest
from procedural.export.index import render_index
from procedural.export.page import render_page
from procedural.graph.evidence import clock, link

HUNDRED = graph_of(
    [
        {"id": f"step {n}", "requires": [[f"step {n // 2}", f"step {n - 3}"]] * (n > 6)}
        for n in range(100)
    ]
)


@pytest.fixture
def show(browser, tmp_path):
    page, requests, errors = browser.new_page(), set(), []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    file = tmp_path / "graph.html"

    def open_page(content, fragment=""):
        html = content if isinstance(content, str) else render_page(content)
        file.write_text(html, encoding="utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    yield open_page
    page.close()
    assert (requests, errors) == ({file.as_uri()}, [])


def box(page, label):
    return page.locator("main").get_by_role("button", name=label, exact=True)


def is_in_view(page, element):
    inner, outer = element.bounding_box(), page.locator("main > svg").bounding_box()
    return all(
        outer[at] <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_a_click_shows_a_step_s_quotes_with_a_link_to_their_second(show):
    page = show(CANDLE)
    assert page.get_by_text("it is empty").is_visible()
    box(page, "Trim the wick").click()
    assert page.get_by_text("snip the wick short").is_visible()
    address = page.get_by_role("link", name="a at 1:05").get_attribute("href")
    assert address == "https://www.youtube.com/watch?v=a&t=65s"


def test_a_click_on_an_arrow_shows_the_quotes_for_and_against(show):
    page = show(SEEDS)
    on_screen = "path => path.getPointAtLength(15).matrixTransform(path.getScreenCTM())"
    arrow = page.locator('svg [data-edge="0"] .arrow').first
    page.mouse.click(*arrow.evaluate_handle(on_screen).evaluate("({x, y}) => [x, y]"))
    assert page.locator(".for blockquote").all_text_contents()[:2] == ["a says fill", "a says sow"]
    assert page.locator(".against blockquote").all_text_contents() == ["c says sow", "c says fill"]


def test_the_keyboard_reaches_a_step_its_edges_and_the_overview(show):
    page = show(CANDLE)
    box(page, "Light the wick").press("Enter")
    page.get_by_role("button", name="90% · 4 for, 1 against").press("Enter")
    assert page.get_by_text("90% confidence").is_visible()
    page.keyboard.press("Escape")
    assert page.get_by_text("Sources left out").is_visible()


def test_the_page_shows_a_draft_its_methods_supplies_and_disputed_warnings(show):
    page = show(ANNOTATED)
    for text in ('This graph is a draft. Add "more" sources.', "Method: nick first", "Sow <i>"):
        assert page.get_by_text(text).is_visible()
    page.locator("summary", has_text="tray").click()
    assert page.get_by_text("never soak them").is_visible()
    page.get_by_role("searchbox").fill("soak")
    assert page.locator(".step:not(.unmatched) .label").all_text_contents() == [
        SEEDS.steps[1].label
    ]
    page.locator("#steps button:visible").click()
    assert page.locator(".against blockquote").all_text_contents() == [
        "always use <b>hot</b> water"
    ]
    page.get_by_role("button", name="2 for, 1 against").click()
    assert page.get_by_text("only usual: It is tidier").is_visible()


def test_gates_and_doubt_are_drawn(show):
    page = show(CANDLE)
    assert page.locator(".gate text").all_text_contents() == ["OR", "AND", "AND"]
    assert page.locator(".link.doubtful text").all_text_contents() == ["50%"]
    rows = [".step >> nth=0", ".gate >> nth=1", ".gate >> nth=0", ".step >> nth=3"]
    heights = [page.locator(row).bounding_box()["y"] for row in rows]
    assert heights == sorted(set(heights))


def test_the_checklist_lights_up_what_next_says(show):
    page, done = show(SEEDS), []
    page.get_by_role("button", name="Checklist").click()
    for label in [SEEDS.steps[at].label for at in (2, 0, 3, 5)]:
        lit = page.locator('.step[data-state="ready"] .label').all_text_contents()
        assert lit == [step.label for step in Guide(SEEDS).next(done).next]
        (box(page, label) if len(done) % 2 else page.get_by_role("checkbox", name=label)).click()
        done.append(label)
    assert page.get_by_text("4 done. Finished.").is_visible()


def test_a_drag_pans_without_choosing_and_the_wheel_zooms(show):
    page = show(CANDLE)
    step = box(page, "Trim the wick")
    before = step.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 20, steps=3)
    page.mouse.up()
    assert step.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=2)
    assert step.get_attribute("aria-pressed") == "false"
    page.locator("main > svg").dispatch_event("wheel", {"deltaY": -100})
    assert step.bounding_box()["width"] > 1.1 * before["width"]


def test_any_of_a_hundred_steps_can_be_found_on_a_phone(show):
    page = show(HUNDRED)
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("searchbox").fill("step 99")
    page.locator("#steps button:visible").click()
    assert is_in_view(page, box(page, "Step 99"))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Fit").click()
    assert is_in_view(page, page.locator("#view"))


def test_a_link_opens_at_a_step_and_the_theme_follows_the_system_until_switched(show):
    page = show(CANDLE, "#match")
    assert page.get_by_text("now strike a match").is_visible()
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    page.get_by_role("button", name="light and dark").click()
    assert page.evaluate(colour) == light


def test_users_text_stays_text(show):
    page = show(ODD)
    assert page.title() == ODD.task
    assert page.locator(".label").all_text_contents() == ODD_LABELS
    for number, label in enumerate(ODD_LABELS):
        page.locator(".step").nth(number).press("Enter")
        assert page.locator("#said :is(h2, blockquote)").all_text_contents() == [label, label]
        assert page.locator("a, b, i").count() == 0


def test_the_index_of_a_batch_is_searchable(show):
    tasks = [
        Entry(task=task, slug=f"t{at}", status="ok", sources=1, used=1, steps=1)
        for at, task in enumerate(["Purée a soup", "fix a tap", "<b>fix soup"])
    ]
    page = show(render_index(Manifest(tasks=tasks).model_dump()))
    page.get_by_role("searchbox").fill("SOUP puree")
    assert page.locator("tbody tr:visible a").all_text_contents() == ["Purée a soup"]
    assert page.locator("b").count() == 0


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
