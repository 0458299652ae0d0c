"""The graph as an SVG."""

import textwrap
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from procedural.export.layout import Point, lay_out
from procedural.export.text import one_line, render
from procedural.export.wiring import Link, Node, wire
from procedural.graph.model import Step, TaskGraph
from procedural.graph.timing import in_words

_LINE_HEIGHT = 18
_COLUMNS, _COLUMN_WIDTH = 26, 8.2
_CAPTION_SCALE = 0.75
_BROAD, _BROAD_COLUMNS, _CAPITAL_COLUMNS = "WMmw@%—ШЩЖЮМшщжю", 1.8, 1.35
_PADDING = 14
_GATE_SIZE = (44.0, 22.0)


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
    arrows = [(link.tail, link.head, link.is_return) for link in links]
    size, centres, curves = lay_out(sizes, arrows, nodesep=0.35, ranksep=0.42)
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
    takes = in_words(step.duration.median) if step.duration else None
    return " · ".join(filter(None, [kind, support, takes, person and f"{person} by a person"]))


def _size(lines: list[str], caption: str) -> Point:
    columns = max(16, _CAPTION_SCALE * len(caption), *map(_columns, lines))
    height = (len(lines) + 1) * _LINE_HEIGHT + _PADDING + 4
    return round(columns * _COLUMN_WIDTH) + 2 * _PADDING, height


def _columns(line: str) -> float:
    """Its width in a broad font. Which one the reader has is not known."""
    widths = (_BROAD_COLUMNS if c in _BROAD else _CAPITAL_COLUMNS * c.isupper() for c in line)
    return sum(max(width, cell_len(c)) for width, c in zip(widths, line, strict=True))
