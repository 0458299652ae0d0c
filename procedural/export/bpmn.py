"""The graph as a BPMN 2.0 process, with its diagram."""

from math import ceil

from procedural.export.flow import BOTH, EITHER, END, START, TASK, Flow
from procedural.export.layout import Point, lay_out
from procedural.export.text import render
from procedural.graph.model import TaskGraph

_SIZES: dict[str, Point] = {START: (36, 36), END: (36, 36), EITHER: (50, 50), BOTH: (50, 50)}
_SHAPES = {START: "circle", END: "circle", EITHER: "diamond", BOTH: "diamond"}
_TASK_WIDTH, _TASK_HEIGHT, _LETTERS_A_LINE, _LINE_HEIGHT = 120, 80, 15, 15
_MARGIN = 40


def bpmn(graph: TaskGraph) -> str:
    network, steps = Flow(graph).network, {step.id: step for step in graph.steps}
    numbers = {node: number for number, node in enumerate(network)}
    nodes = [
        {"kind": own["kind"], "step": steps.get(own.get("step"))} for own in network.nodes.values()
    ]
    flows = [(numbers[a], numbers[b], own) for a, b, own in network.edges(data=True)]
    sizes = [_task_size(n["step"].label) if n["kind"] == TASK else _SIZES[n["kind"]] for n in nodes]
    arrows = [(a, b, bool(own.get("is_back"))) for a, b, own in flows]
    shapes = [_SHAPES.get(node["kind"], "box") for node in nodes]
    _, centres, curves = lay_out(
        sizes, arrows, shapes, rankdir="LR", splines="polyline", nodesep=0.5
    )
    return render(
        "process.bpmn",
        graph=graph,
        nodes=nodes,
        flows=flows,
        bounds=[
            (x - width / 2 + _MARGIN, y - height / 2 + _MARGIN, width, height)
            for (x, y), (width, height) in zip(centres, sizes, strict=True)
        ],
        waypoints=[[(x + _MARGIN, y + _MARGIN) for x, y in curve[::3]] for curve in curves],
    )


def _task_size(label: str) -> Point:
    return _TASK_WIDTH, max(_TASK_HEIGHT, (ceil(len(label) / _LETTERS_A_LINE) + 1) * _LINE_HEIGHT)
