"""The formats that a graph can be exported in, and what each cannot say."""

from collections.abc import Callable
from typing import NamedTuple

from procedural.core.errors import InputError
from procedural.export import checklist, diagrams, drawing, pddl, tables
from procedural.graph.model import TaskGraph


class Format(NamedTuple):
    write: Callable[[TaskGraph], str]
    media_type: str
    without_or: str | None = None


FORMATS = {
    "markdown": Format(checklist.markdown, "text/markdown", "it lists one way only."),
    "mermaid": Format(diagrams.mermaid, "text/plain"),
    "dot": Format(diagrams.dot, "text/vnd.graphviz"),
    "svg": Format(drawing.draw, "image/svg+xml"),
    "graphml": Format(
        tables.graphml,
        "application/graphml+xml",
        "its edges are those of every way. Read a node's `requires` for the ways.",
    ),
    "csv": Format(tables.mentions, "text/csv", "it lists mentions, and no preconditions."),
    "pddl": Format(pddl.domain, "text/plain"),
    "pddl-problem": Format(pddl.problem, "text/plain"),
}


def export_graph(graph: TaskGraph, format: str) -> str:
    """The graph as markdown, mermaid, dot, svg, graphml, csv, pddl or pddl-problem."""
    return _find(format).write(graph)


def caveat(graph: TaskGraph, format: str) -> str | None:
    """What the reader of this export must be told."""
    has_or = any(len(step.requires) > 1 or step.alternatives for step in graph.steps)
    effect = _find(format).without_or
    said = [
        graph.draft and "This graph is a draft: its page and its notes say why.",
        has_or and effect and f"This graph has an OR, which {format} cannot say: {effect}",
    ]
    return " ".join(part for part in said if part) or None


def _find(format: str) -> Format:
    if format.lower() not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[format.lower()]
