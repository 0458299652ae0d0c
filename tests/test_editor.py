"""`procedural edit GRAPH` as a person runs it, with a real browser."""

import signal
import subprocess
import sys

import httpx2
import pytest
from graphs import ANNOTATED
from playwright.sync_api import expect
from programs import accessibility_faults

from procedural import TaskGraph
from procedural.cli.app import main
from procedural.editing.file import read_edits


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    ANNOTATED.save((folder := tmp_path_factory.mktemp("edited")) / "graph.json")
    command = [sys.executable, "-m", "procedural", "edit", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield folder, process.stdout.readline().split()[-1]
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.fixture
def editor(running):
    ANNOTATED.save(running[0] / "graph.json")
    (running[0] / "edits.yaml").write_text("")
    return running


def test_each_kind_of_correction_is_saved_and_can_be_undone(editor, browser):
    (folder, address), page = editor, browser.new_page()
    page.set_default_timeout(20_000)

    def press(place, name, *values):
        page.goto(f"{address}#{place}")
        page.evaluate("document.getElementById('saved').textContent = ''")
        page.get_by_role("button", name=name, exact=True).first.click()
        for control, value in zip(page.locator("dialog label > *").all(), values, strict=False):
            is_list = control.evaluate("e => e.tagName") == "SELECT"
            (control.select_option if is_list else control.fill)(value)
        if values:
            page.get_by_role("button", name="Save").click()
        expect(page.locator("#saved")).to_contain_text("Undone" if name == "Undo" else "Saved")

    press("fill", "Rename", "Fill <b>it</b>")
    press("soak", "Remove warning")
    press("sow", "Add a warning", "Wash your hands")
    press("sow", "Move quote", "nick")
    press("sow", "Remove quote")
    press("from=tag&to=cover", "Turn it round")
    press("soak", "Merge", "nick", "Wake the seeds")
    press("sow", "Split", "Make holes\nSow them")
    press("", "Add a step", "Water them", "cover")
    press("tag", "Drop")
    press("", "I have checked it")
    graph = TaskGraph.load(folder)
    assert [(step.label, [w.quote for w in step.warnings]) for step in graph.steps] == [
        ("Fill <b>it</b>", []),
        ("Wake the seeds", []),
        ("Make holes", ["Wash your hands"]),
        ("Sow them", []),
        ("Put the lid on", []),
        ("Water them", []),
    ]
    assert not graph.draft and len(read_edits(folder / "edits.yaml")) == len(graph.edits) == 12
    assert page.locator("b").count() == 0
    press("fill", "Undo")
    assert TaskGraph.load(folder).draft

    page.get_by_role("button", name="Put after a step").click()
    page.locator("dialog select").select_option("cover")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    assert accessibility_faults(page) == []
    page.close()


def test_only_the_page_may_read_or_write(editor):
    folder, address = editor
    origin, drop = address.rsplit("/", 2)[0], {"edits": [{"drop": "tag"}]}

    def status(url, **headers):
        sent = {name.replace("_", "-"): value for name, value in headers.items()}
        return httpx2.post(url, json=drop, headers=sent, trust_env=False).status_code

    assert httpx2.get(f"{origin}/", trust_env=False).status_code == 403
    assert status(f"{origin}/guess/edits", origin=origin) == 403
    assert status(f"{address}edits") == 403
    assert status(f"{address}edits", origin="http://localhost:1") == 403
    assert status(f"{address}edits", origin=origin, content_type="text/plain") == 403
    assert status(f"{address}edits", origin=origin, host="rebound.test") == 403
    assert TaskGraph.load(folder) == ANNOTATED
    assert status(f"{address}edits", origin=origin) == 200


def test_a_stale_page_does_not_undo_what_the_command_did(editor):
    folder, address = editor
    assert [main(["edit", str(folder), "optional", id]) for id in ("fill", "sow")] == [0, 0]
    headers = {"origin": address.rsplit("/", 2)[0]}
    reply = httpx2.post(f"{address}undo", json={"count": 1}, headers=headers, trust_env=False)
    assert "Reload" in reply.text and len(TaskGraph.load(folder).edits) == 2
