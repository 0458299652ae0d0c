"""`graph.html`: one file that draws the graph and shows the evidence, and loads nothing else."""

from collections import defaultdict
from urllib.parse import parse_qsl, urlencode, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from procedural.export.drawing import LINE_HEIGHT, draw
from procedural.graph.model import TaskGraph

QUOTES_SHOWN = 100

_YOUTUBE = ("youtube.com", "www.youtube.com", "m.youtube.com", "youtu.be")


def render_page(graph: TaskGraph) -> str:
    quotes = defaultdict(list)
    for source in graph.sources:
        for mention in source.mentions if source.used else ():
            quotes[mention.step].append((source, mention))
    templates = Environment(
        loader=PackageLoader("procedural.export", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        graph=graph,
        drawing=draw(graph),
        line_height=LINE_HEIGHT,
        labels={step.id: step.label for step in graph.steps},
        edges={(edge.earlier, edge.later): edge for edge in graph.edges},
        urls={source.id: source.url for source in graph.sources},
        quotes=quotes,
        quotes_shown=QUOTES_SHOWN,
        link=link,
        clock=clock,
    )


def link(url: str | None, seconds: float | None) -> str | None:
    """A link to that second of a source. None unless it is a web address, since others can run."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    if seconds is None:
        return parts.geturl()
    if parts.hostname in _YOUTUBE:
        query = dict(parse_qsl(parts.query)) | {"t": f"{int(seconds)}s"}
        return parts._replace(query=urlencode(query)).geturl()
    return parts._replace(fragment=parts.fragment or f"t={int(seconds)}").geturl()


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
