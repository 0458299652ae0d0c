"""Where each box and arrow of a graph goes.

Graphviz is given only the sizes of the boxes. It never sees a label, so none can be taken for its
markup.
"""

import textwrap
from dataclasses import dataclass

import pygraphviz
from rich.cells import cell_len, chop_cells

from procedural.graph.model import Step, TaskGraph

LINE_HEIGHT = 18
_COLUMNS = 26
_COLUMN_WIDTH = 8.2
_PADDING = 14
_GATE_SIZE = (44.0, 22.0)
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Box:
    """A step, or without one an AND or OR gate. `x` and `y` are its centre."""

    step: Step | None
    lines: list[str]
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Arrow:
    path: str
    confidence: float | None  # None for one that leaves a gate.
    needed: bool  # False for one from a step that comes first only if it is done.


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def draw(graph: TaskGraph) -> Drawing:
    """Lay the graph out from top to bottom. A gate with one input is left out."""
    contents, links = _boxes_and_links(graph)
    dot = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.3, ranksep=0.4)
    sizes = [_size(lines) if step else _GATE_SIZE for step, lines in contents]
    for node, size in enumerate(sizes):
        width, height = (points / _POINTS_PER_INCH for points in size)
        dot.add_node(node, label="", shape="box", fixedsize=True, width=width, height=height)
    for key, (tail, head, *_) in enumerate(links):
        dot.add_edge(tail, head, key=str(key), arrowhead="none")
    dot.layout("dot")
    _, _, width, height = map(float, dot.graph_attr["bb"].split(","))

    def points(position: str) -> list[tuple[float, float]]:
        pairs = (point.split(",") for point in position.split())
        return [(float(x), round(height - float(y), 2)) for x, y in pairs]

    boxes = [
        Box(*content, *points(dot.get_node(node).attr["pos"])[0], *sizes[node])
        for node, content in enumerate(contents)
    ]
    arrows = []
    for key, (tail, head, confidence, needed) in enumerate(links):
        start, *curve = (
            f"{x},{y}" for x, y in points(dot.get_edge(tail, head, str(key)).attr["pos"])
        )
        arrows.append(Arrow(f"M{start}C{' '.join(curve)}", confidence, needed))
    return Drawing(width, height, boxes, arrows)


Content = tuple[Step | None, list[str]]
Link = tuple[int, int, float | None, bool]


def _boxes_and_links(graph: TaskGraph) -> tuple[list[Content], list[Link]]:
    contents: list[Content] = [(step, _wrap(step.label)) for step in graph.steps]
    nodes = {step.id: node for node, step in enumerate(graph.steps)}
    confidence = {(edge.earlier, edge.later): edge.confidence for edge in graph.edges}
    links: list[Link] = []

    def gate(word: str, inputs: int, target: int) -> int:
        if inputs < 2:
            return target
        contents.append((None, [word]))
        links.append((len(contents) - 1, target, None, True))
        return len(contents) - 1

    for step in graph.steps:
        either = gate("OR", len(step.requires), nodes[step.id])
        for term in step.requires:
            every = gate("AND", len(term), either)
            links += [(nodes[other], every, confidence[other, step.id], True) for other in term]
        links += [(nodes[o], nodes[step.id], confidence[o, step.id], False) for o in step.after]
    return contents, links


def _wrap(label: str) -> list[str]:
    # textwrap counts characters, and a Chinese or Japanese one is two columns wide.
    return [part for line in textwrap.wrap(label, _COLUMNS) for part in chop_cells(line, _COLUMNS)]


def _size(lines: list[str]) -> tuple[float, float]:
    columns = max(18, *map(cell_len, lines))
    return round(columns * _COLUMN_WIDTH) + 2 * _PADDING, (len(lines) + 1) * LINE_HEIGHT + _PADDING
