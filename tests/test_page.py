import io

import pypdf
import pytest
from graphs import ANNOTATED, CANDLE, ODD, ODD_LABELS, SEEDS, TWO_WAYS, graph_of
from playwright.sync_api import expect
from programs import accessibility_faults

from procedural import Guide
from procedural.batch.manifest import Entry, Manifest
from procedural.export.index import render_index
from procedural.export.page import render_page
from procedural.graph.evidence import clock, link

HUNDRED = graph_of(
    [
        {
            "id": f"step {n}",
            "requires": [[f"step {n // 2}", f"step {n - 3}"]] * (n > 6),
            "details": [{"kind": "warning", "quote": f"mind part {n}", "source": "a"}],
        }
        for n in range(100)
    ]
)
DRAWING = "#view=drawing"


@pytest.fixture
def show(browser, tmp_path):
    page, requests, errors = browser.new_page(), set(), []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_page(content, fragment="", name="graph.html"):
        html = content if isinstance(content, str) else render_page(content)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(html, encoding="utf-8")
        page.goto((tmp_path / name).as_uri() + fragment)
        return page

    yield open_page
    page.close()
    elsewhere = [url for url in requests if not url.startswith((tmp_path.as_uri(), "data:"))]
    assert (elsewhere, errors) == ([], [])


def box(page, label):
    return page.locator("svg").get_by_role("button", name=label, exact=True)


def tick(page, label):
    return page.get_by_role("checkbox", name=label, exact=True)


def quotes_of(page, label):
    return page.locator(".entry:visible", has=tick(page, label)).get_by_role("button")


def is_inside(inner, outer):
    inner, outer = inner.bounding_box(), outer.bounding_box()
    return all(
        outer[at] <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size]
        for at, size in (("x", "width"), ("y", "height"))
    )


def test_it_opens_as_a_guide_of_one_method_with_its_warnings(show):
    page = show(ANNOTATED)
    shown = page.locator("#guide").inner_text()
    for text in ("is a draft", "Tools: tray", "Sow <i>", "never soak them", "<b>hot</b>"):
        assert text in shown
    assert "Start with “Fill the tray with compost” or “Soak the seeds overnight”" in shown
    assert "may be done in either order" in shown and "Nick the seed" not in shown
    page.get_by_role("radio", name="nick first").check()
    assert "Nick the seed" in page.locator("#guide").inner_text()


def test_a_click_shows_a_step_s_quotes_with_a_link_to_their_second(show):
    page = show(CANDLE)
    quotes_of(page, "Trim the wick").click()
    assert page.get_by_text("snip the wick short").is_visible()
    address = page.get_by_role("link", name="a at 1:05").get_attribute("href")
    assert address == "https://www.youtube.com/watch?v=a&t=65s"


def test_an_arrow_says_first_that_sources_contradict_it(show):
    page = show(SEEDS, DRAWING)
    box(page, "Sow the seeds").hover()
    on_screen = (
        "p => (({x, y}) => [x, y])(p.getPointAtLength(15).matrixTransform(p.getScreenCTM()))"
    )
    page.mouse.click(*page.locator('svg [data-edge="0"] .arrow').first.evaluate(on_screen))
    assert page.locator("#said p").first.text_content().startswith("The sources disagree")
    said = page.locator("#said blockquote").all_text_contents()
    assert said[:4] == ["c says sow", "c says fill", "a says fill", "a says sow"]


def test_doubt_and_gates_are_explained_in_words(show):
    edges = [
        e.model_copy(update={"confidence": 0.38, "agree": 8, "disagree": 0}) for e in SEEDS.edges
    ]
    page = show(SEEDS.model_copy(update={"edges": edges}), f"{DRAWING}&from=fill&to=sow")
    assert "kept by 8 of the 8 sources" in (said := page.locator("#said").inner_text())
    assert "may be only a habit" in said
    assert page.locator(".gate text").all_text_contents() == ["OR", "AND", "AND"]
    page.locator(".gate.or").click()
    assert "any one of these ways is enough" in page.locator("#said").inner_text()
    assert "gate=sow" in page.evaluate("location.hash")


def test_each_place_has_an_address(show):
    page, title = show(CANDLE, "#match"), "#said h2"
    assert page.get_by_text("now strike a match").is_visible()
    page.evaluate("location.hash = '#light'")
    expect(page.locator(title)).to_have_text("Light the wick")
    page.get_by_role("button", name="4 for, 1 against").press("Enter")
    expect(page.locator(title)).to_contain_text("comes before")
    page.evaluate("history.back()")
    expect(page.locator(title)).to_have_text("Light the wick")
    page.keyboard.press("Escape")
    assert page.locator("aside").is_hidden()


def test_the_checklist_lights_up_what_next_says(show):
    page, done = show(SEEDS), []
    for label in [SEEDS.steps[at].label for at in (1, 0, 3, 5)]:
        lit = page.locator('.entry[data-state="ready"]:visible label').all_text_contents()
        assert lit == [step.label for step in Guide(SEEDS).next(done).next if step.id != "nick"]
        tick(page, label).check()
        done.append(label)
    assert page.get_by_text("4 done. Finished.").is_visible()


def test_mixed_methods_and_a_last_optional_step_are_said(show):
    page = show(TWO_WAYS)
    tick(page, "Boil").check()
    page.get_by_role("radio", name="Grind").check()
    tick(page, "Grind").check()
    expect(page.locator("#progress")).to_have_text(
        "2 done. You have mixed two methods: “Boil” and “Grind”. Left to do: “Press”, “Serve”."
    )
    page = show(graph_of([{"id": "mix"}, {"id": "garnish", "optional": True}]))
    tick(page, "Mix").check()
    expect(page.locator("#progress")).to_contain_text("Only optional steps are left.")


def test_ticks_and_the_theme_outlive_keys_a_reload_and_a_reset(show):
    page, colour = show(SEEDS), "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.get_by_role("button", name="light and dark").click()
    tick(page, "Fill the tray with compost").check()
    for key in ("Escape", "c", "Space"):
        page.keyboard.press(key)
    for name in ("Start again", "Bring the ticks back"):
        page.get_by_role("button", name=name).click()
    page.reload()
    ticked = page.locator(".entry:visible:has(:checked) label").all_text_contents()
    assert ticked == [step.label for step in SEEDS.steps[:2]]
    assert page.evaluate(colour) != light


def test_print_has_every_step_and_warning_dark_on_white(show, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright prints with Chromium alone")

    def printed(page):
        return [sheet.extract_text() for sheet in pypdf.PdfReader(io.BytesIO(page.pdf())).pages]

    page = show(HUNDRED, f"{DRAWING}&step=step+5")
    page.get_by_role("button", name="light and dark").click()
    sheets = printed(page)
    assert len(sheets) > 3
    assert all(
        f"Step {n}" in "".join(sheets) and f"part {n}" in "".join(sheets) for n in range(100)
    )
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(29, 33, 38)"
    assert ["Steep" in sheet for sheet in printed(show(TWO_WAYS))] == [True, False]
    assert ["Press" in sheet for sheet in printed(show(TWO_WAYS, "#method=grind"))] == [True]


def test_search_folds_accents_reads_quotes_and_says_when_there_is_nothing(show):
    page = show(graph_of([{"id": "a", "label": "Sauté it"}, HUNDRED.steps[3].model_dump()]))
    for words, labels in {"SAUTE": ["Sauté it"], "zebra": [], "mind": ["Step 3"]}.items():
        page.get_by_role("searchbox").fill(words)
        assert page.locator("#found span[dir]").all_text_contents() == labels
        assert page.get_by_text("No step or quote has").is_visible() != bool(labels)
    page.locator("#found button").click()
    assert page.locator("#said h2").text_content() == "Step 3"


def test_labels_keep_their_direction_and_stay_in_their_boxes(show):
    labels = ["חבר את כבל USB למחשב", "WWWW MMMM WWWW MMMM WWWW", "﷽﷽﷽﷽﷽﷽"]
    page = show(graph_of([{"id": label, "label": label} for label in labels]), DRAWING)
    box(page, labels[0]).hover()
    for part in (".entry label", ".label text"):
        assert page.locator(part).first.evaluate("e => getComputedStyle(e).direction") == "rtl"
    for step in page.locator(".step").all():
        assert is_inside(step.locator(".label"), step.locator(".card"))


def test_sources_that_were_left_out_have_their_titles_and_links(show):
    source = {"id": "x", "title": "Cats", "url": "https://example.org/", "used": False}
    page = show(graph_of([{"id": "a"}], [source]))
    page.get_by_text("Sources left out").click()
    assert page.get_by_role("link", name="Cats").get_attribute("href") == source["url"]


def test_a_drag_pans_without_choosing_and_the_wheel_zooms(show):
    page = show(CANDLE, DRAWING)
    (step := box(page, "Trim the wick")).hover()
    before = step.bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 20, steps=3)
    page.mouse.up()
    assert step.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=2)
    assert page.locator("aside").is_hidden()
    page.locator("svg").dispatch_event("wheel", {"deltaY": -100})
    assert step.bounding_box()["width"] > 1.1 * before["width"]


def test_a_phone_keeps_your_place_and_refits_the_drawing_when_it_turns(show):
    page = show(HUNDRED)
    page.set_viewport_size({"width": 390, "height": 720})
    tick(page, "Step 60").scroll_into_view_if_needed()
    place = tick(page, "Step 60").bounding_box()
    tick(page, "Step 60").check()
    quotes_of(page, "Step 60").click()
    assert page.locator("aside").bounding_box()["height"] == 720
    page.get_by_role("button", name="Close").click()
    assert tick(page, "Step 60").bounding_box() == place
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Drawing").click()
    for width, height in ((720, 390), (390, 720)):
        page.set_viewport_size({"width": width, "height": height})
        expect(box(page, "Step 0")).to_be_in_viewport(ratio=0.99)
        assert page.locator("#view").evaluate("view => view.getScreenCTM().a") * 14 > 11


def test_users_text_stays_text(show):
    page = show(ODD, DRAWING)
    assert page.title() == ODD.task
    assert page.locator(".label").all_text_contents() == ODD_LABELS
    assert page.locator(".entry label").all_text_contents() == ODD_LABELS
    for number, label in enumerate(ODD_LABELS):
        page.locator(".step").nth(number).press("Enter")
        assert page.locator("#said :is(h2, blockquote)").all_text_contents() == [label, label]
        assert page.locator("a, b, i").count() == 0


@pytest.mark.parametrize("place", ["", "#soak", f"{DRAWING}&from=fill&to=sow"])
def test_an_accessibility_checker_finds_no_fault_in_either_theme(show, place):
    page = show(ANNOTATED, place)
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="light and dark").click()
    assert accessibility_faults(page) == []


def test_the_index_of_a_batch_keeps_its_filter(show):
    tasks = [
        Entry(task=task, slug=f"t{at}", status="ok", sources=1, used=1, steps=1)
        for at, task in enumerate(["Purée a soup", "fix a tap", "<b>fix soup"])
    ]
    show(render_page(SEEDS, in_batch=True), name="t0/graph.html")
    page = show(render_index(Manifest(tasks=tasks).model_dump()), name="index.html")
    assert (page.locator("b").count(), accessibility_faults(page)) == (0, [])
    page.get_by_role("searchbox").fill("SOUP puree")
    for way_back in (
        page.get_by_role("link", name="All tasks").click,
        lambda: page.evaluate("history.back()"),
    ):
        page.get_by_role("link", name="Purée").click()
        page.get_by_role("link", name="All tasks").wait_for()
        way_back()
        expect(page.locator("tbody tr:visible a")).to_have_text(["Purée a soup"])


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
