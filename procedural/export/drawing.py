"""Where each box and arrow of a graph goes.

Graphviz is given only the sizes of the boxes. It never sees a label, so none can be taken for its
markup.
"""

import textwrap
import threading
from dataclasses import dataclass

import pygraphviz
from rich.cells import cell_len, chop_cells

from procedural.export.text import one_line, render
from procedural.export.wiring import Link, Node, wire
from procedural.graph.model import Step, TaskGraph

_LINE_HEIGHT = 18
_COLUMNS, _COLUMN_WIDTH = 26, 8.2
_CAPTION_SCALE = 0.75
_BROAD, _BROAD_COLUMNS, _CAPITAL_COLUMNS = "WMmw@%—ШЩЖЮМшщжю", 1.8, 1.35
_PADDING = 14
_GATE_SIZE = (44.0, 22.0)
_POINTS_PER_INCH = 72
_MANY_LINKS = 300

_graphviz = threading.Lock()  # It keeps its state in globals.

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    node: Node
    lines: list[str]
    caption: str
    size: Point
    centre: Point


@dataclass(frozen=True)
class Arrow:
    link: Link
    path: str
    middle: Point


def draw(graph: TaskGraph, *, interactive: bool = False) -> str:
    """An SVG of the graph, from top to bottom."""
    nodes, links = wire(graph, every_and=True)
    used = sum(source.used for source in graph.sources)
    texts = [([n.gate], "") if n.gate else (_wrap(n.step), _caption(n.step, used)) for n in nodes]
    sizes = [_size(lines, caption) if caption else _GATE_SIZE for lines, caption in texts]
    with _graphviz:
        size, centres, curves = _lay_out(sizes, links)
    return render(
        "drawing.svg",
        graph=graph,
        used=used,
        size=size,
        boxes=[Box(node, *texts[at], sizes[at], centres[at]) for at, node in enumerate(nodes)],
        arrows=[_arrow(link, curve) for link, curve in zip(links, curves, strict=True)],
        edge_numbers={(edge.earlier, edge.later): at for at, edge in enumerate(graph.edges)},
        line_height=_LINE_HEIGHT,
        interactive=interactive,
    )


def _lay_out(sizes: list[Point], links: list[Link]) -> tuple[Point, list[Point], list[list[Point]]]:
    # Among many long arrows, the search for the straightest would take minutes.
    effort = {"nslimit": 1, "mclimit": 0.2} if len(links) > _MANY_LINKS else {}
    dot = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.35, ranksep=0.42, **effort)
    for node, size in enumerate(sizes):
        width, height = (points / _POINTS_PER_INCH for points in size)
        dot.add_node(node, label="", shape="box", fixedsize=True, width=width, height=height)
    for key, link in enumerate(links):
        dot.add_edge(link.tail, link.head, key=str(key), arrowhead="none")
    dot.layout("dot")
    _, _, width, height = map(float, dot.graph_attr["bb"].split(","))

    def points(position: str) -> list[Point]:
        pairs = (point.split(",") for point in position.split())
        return [(float(x), round(height - float(y), 2)) for x, y in pairs]

    centres = [points(dot.get_node(node).attr["pos"])[0] for node in range(len(sizes))]
    edges = (dot.get_edge(link.tail, link.head, str(key)) for key, link in enumerate(links))
    return (width, height), centres, [points(edge.attr["pos"]) for edge in edges]


def _arrow(link: Link, curve: list[Point]) -> Arrow:
    start, *rest = (f"{x},{y}" for x, y in curve)
    (x, y), (u, v) = curve[(len(curve) - 1) // 2], curve[len(curve) // 2]
    middle = round((x + u) / 2, 1), round((y + v) / 2, 1)
    return Arrow(link, f"M{start}C{' '.join(rest)}", middle)


def _wrap(step: Step) -> list[str]:
    """Lines that join to give the label again."""
    lines = textwrap.wrap(one_line(step.label), _COLUMNS, drop_whitespace=False)
    # textwrap counts characters, and a Chinese or Japanese one is two columns wide.
    return [part for line in lines for part in chop_cells(line, _COLUMNS)]


def _caption(step: Step, used: int) -> str:
    kind = "one way" if step.alternatives else "optional" if step.optional else None
    person = "added" if "added" in step.by_person else "edited" if step.by_person else None
    support = f"{step.support} of {used} sources" if step.support or person != "added" else None
    return " · ".join(filter(None, [kind, support, person and f"{person} by a person"]))


def _size(lines: list[str], caption: str) -> Point:
    columns = max(16, _CAPTION_SCALE * len(caption), *map(_columns, lines))
    height = (len(lines) + 1) * _LINE_HEIGHT + _PADDING + 4
    return round(columns * _COLUMN_WIDTH) + 2 * _PADDING, height


def _columns(line: str) -> float:
    """Its width in a broad font. Which one the reader has is not known."""
    widths = (_BROAD_COLUMNS if c in _BROAD else _CAPITAL_COLUMNS * c.isupper() for c in line)
    return sum(max(width, cell_len(c)) for width, c in zip(widths, line, strict=True))
