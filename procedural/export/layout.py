"""Where the boxes and arrows of a diagram go.

Graphviz is given only the sizes of the boxes. It never sees a label, so none can be taken for its
markup.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import pygraphviz

Point = tuple[float, float]

_POINTS_PER_INCH = 72
_MANY_ARROWS = 300

_graphviz = threading.Lock()  # It keeps its state in globals.


class Layout(NamedTuple):
    size: Point
    centres: list[Point]
    curves: list[list[Point]]  # The control points of cubic Bézier curves.


def lay_out(
    sizes: Sequence[Point],
    arrows: Sequence[tuple[int, int, bool]],
    shapes: Sequence[str] = (),
    **style: object,
) -> Layout:
    """An arrow is its tail, its head, and whether it runs back."""
    # Among many long arrows, the search for the straightest would take minutes.
    effort = {"nslimit": 1, "mclimit": 0.2} if len(arrows) > _MANY_ARROWS else {}
    forward = [(b, a) if is_back else (a, b) for a, b, is_back in arrows]
    with _graphviz:
        dot = pygraphviz.AGraph(directed=True, strict=False, **effort, **style)
        for node, size in enumerate(sizes):
            width, height = (points / _POINTS_PER_INCH for points in size)
            shape = shapes[node] if shapes else "box"
            dot.add_node(node, label="", shape=shape, fixedsize=True, width=width, height=height)
        for key, pair in enumerate(forward):
            dot.add_edge(*pair, key=str(key), arrowhead="none")
        dot.layout("dot")
        _, _, width, height = map(float, dot.graph_attr["bb"].split(","))
        nodes = [dot.get_node(node).attr["pos"] for node in range(len(sizes))]
        edges = [dot.get_edge(*pair, str(key)).attr["pos"] for key, pair in enumerate(forward)]

    def points(position: str) -> list[Point]:
        pairs = (point.split(",") for point in position.split())
        return [(float(x), round(height - float(y), 2)) for x, y in pairs]

    curves = [
        points(edge)[:: -1 if arrow[2] else 1] for edge, arrow in zip(edges, arrows, strict=True)
    ]
    return Layout((width, height), [points(node)[0] for node in nodes], curves)
