"""The formats that a graph can be exported in, and what each cannot say."""

from collections.abc import Callable
from typing import Literal, NamedTuple, overload

from procedural.core.errors import InputError
from procedural.export import bpmn, diagrams, drawing, howto, markdown, pddl, tables, word
from procedural.export.handout import Handout
from procedural.graph.methods import methods_of
from procedural.graph.model import TaskGraph


class Format(NamedTuple):
    write: Callable[[TaskGraph], str]
    media_type: str
    without_or: str | None = None


class GuideFormat(NamedTuple):
    write: Callable[[Handout], str | bytes]
    media_type: str


_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

FORMATS: dict[str, Format | GuideFormat] = {
    "markdown": GuideFormat(markdown.checklist, "text/markdown"),
    "docx": GuideFormat(word.word, _WORD),
    "howto": GuideFormat(howto.howto, "application/ld+json"),
    "skill": GuideFormat(markdown.skill, "text/markdown"),
    "mermaid": Format(diagrams.mermaid, "text/plain"),
    "dot": Format(diagrams.dot, "text/vnd.graphviz"),
    "svg": Format(drawing.draw, "image/svg+xml"),
    "bpmn": Format(bpmn.bpmn, "application/xml"),
    "graphml": Format(
        tables.graphml,
        "application/graphml+xml",
        "its edges are those of every way. Read a node's `requires` for the ways.",
    ),
    "csv": Format(tables.mentions, "text/csv", "it lists mentions, and no preconditions."),
    "pddl": Format(pddl.domain, "text/plain"),
    "pddl-problem": Format(pddl.problem, "text/plain"),
}


@overload
def export_graph(  # type: ignore[overload-overlap]
    graph: TaskGraph, format: Literal["docx"], *, method: str | None = None, quotes: bool = True
) -> bytes: ...
@overload
def export_graph(
    graph: TaskGraph, format: str, *, method: str | None = None, quotes: bool = True
) -> str: ...
def export_graph(
    graph: TaskGraph, format: str, *, method: str | None = None, quotes: bool = True
) -> str | bytes:
    """The graph in another format: as text, or as the bytes of a `docx` file.

    Args:
        graph: what to export.
        format: a guide (markdown, docx, howto or skill), or the whole graph (mermaid, dot, svg,
            bpmn, graphml, csv, pddl or pddl-problem).
        method: for a guide, the id of one method, or "all". The default is the commonest.
        quotes: whether a guide quotes and names its sources.
    """
    found = _find(format)
    if isinstance(found, GuideFormat):
        return found.write(Handout(graph, method, quotes))
    if method is not None or not quotes:
        guides = ", ".join(name for name, one in FORMATS.items() if isinstance(one, GuideFormat))
        raise InputError(
            f"{format} holds the whole graph. Only these can have one method, or leave out the"
            f" quotes: {guides}."
        )
    return found.write(graph)


def export_bytes(graph: TaskGraph, format: str, method: str | None, quotes: bool) -> bytes:
    exported: str | bytes = export_graph(graph, format, method=method, quotes=quotes)
    return exported.encode() if isinstance(exported, str) else exported


def caveat(graph: TaskGraph, format: str, method: str | None = None) -> str | None:
    """What the reader of this export must be told."""
    found = _find(format)
    said = ["This graph is a draft: its page and its notes say why."] if graph.draft else []
    if isinstance(found, GuideFormat):
        if method is None and len(methods := [one.id for one in methods_of(graph)]) > 1:
            said.append(
                f"This graph has {len(methods)} methods, and a guide of one cannot say the rest."
                f" Choose the method {', '.join(methods)} or all."
            )
    elif found.without_or and any(len(s.requires) > 1 or s.alternatives for s in graph.steps):
        said.append(f"This graph has an OR, which {format} cannot say: {found.without_or}")
    return " ".join(said) or None


def _find(format: str) -> Format | GuideFormat:
    if format.lower() not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[format.lower()]
