"""`python tests/pictures.py` takes the pictures of the docs, from the recorded example."""

import tempfile
from pathlib import Path

from programs import launched
from recording import SINK_TASK, recorded_replies, sink_sources

from procedural import Settings, build
from procedural.core.hashing import digest
from procedural.export.page import render_page

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"

if __name__ == "__main__":
    replies = recorded_replies()
    with tempfile.TemporaryDirectory() as folder, launched("chromium") as browser:
        graph = build(
            sink_sources(),
            task=SINK_TASK,
            settings=Settings(cache=folder),
            llm=lambda messages: replies[digest(messages[-1]["content"])],
        )
        places = {
            "guide": "",
            "editor": "#check-no-chemical-drain-cleaner-was-used",
            "drawing": "#view=drawing&from=loosen-the-slip-nuts&to=remove-the-trap",
        }
        page = browser.new_page(viewport={"width": 1180, "height": 800})
        for name, place in places.items():
            file = Path(folder, f"{name}.html")
            file.write_text(render_page(graph, editable=name == "editor"), encoding="utf-8")
            page.goto(file.as_uri() + place)
            page.screenshot(path=PICTURES / f"{name}.png")
