"""`index.html`: the tasks of a batch, each linked to its page."""

from collections.abc import Mapping
from typing import Any

from procedural.export.text import render

INDEX = "index.html"


def render_index(manifest: Mapping[str, Any]) -> str:
    return render("index.html", **manifest)
