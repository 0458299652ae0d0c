"""Users' text on its way into a file of ours."""

import re
import unicodedata
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from procedural.graph.model import TaskGraph
from procedural.graph.timing import spread_in_words

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")


def one_line(text: str) -> str:
    """With a space for what would end a line, or what XML cannot hold."""
    return _CONTROLS.sub(" ", text)


def is_right_to_left(text: str) -> bool:
    """By its first letter that has a direction, as browsers decide."""
    kinds = map(unicodedata.bidirectional, text)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), False)


def title(graph: TaskGraph) -> str:
    return f"{graph.task} (draft)" if graph.draft else graph.task


def render(template: str, **values: object) -> str:
    """Every value is escaped for HTML and XML."""
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("procedural.export", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["one_line"] = one_line
    templates.filters["spread"] = spread_in_words
    templates.filters["percent"] = "{:.0%}".format
    templates.tests["right_to_left"] = is_right_to_left
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return templates
