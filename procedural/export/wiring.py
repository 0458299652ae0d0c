"""A graph as nodes and arrows, with gates for what arrows alone cannot say."""

from typing import NamedTuple

from procedural.graph.model import Edge, Step, TaskGraph

DOUBTFUL = 0.7  # An edge of less confidence is drawn apart.


class Node(NamedTuple):
    """A step, or an AND or OR gate in front of it."""

    step: Step
    gate: str | None = None


class Link(NamedTuple):
    tail: int
    head: int
    edge: Edge | None = None  # None for one that leaves a gate.
    needed: bool = True  # False from a step that comes first only if it is done.
    is_return: bool = False  # Of a loop.

    @property
    def is_doubtful(self) -> bool:
        return self.edge is not None and self.edge.confidence < DOUBTFUL


def wire(graph: TaskGraph, *, every_and: bool = False) -> tuple[list[Node], list[Link]]:
    """The steps come first, in order. Arrows that meet mean AND, so that gate may be left out."""
    nodes, links = [Node(step) for step in graph.steps], []
    numbers = {step.id: number for number, step in enumerate(graph.steps)}
    edges = {(edge.earlier, edge.later): edge for edge in graph.edges}

    def gate(word: str, inputs: int, target: int) -> int:
        if inputs < 2:
            return target
        nodes.append(Node(nodes[target].step, word))
        links.append(Link(len(nodes) - 1, target))
        return len(nodes) - 1

    for own, step in enumerate(graph.steps):
        either = gate("OR", len(step.requires), own)
        for term in step.requires:
            every = gate("AND", len(term), either) if every_and or either != own else own
            links += [Link(numbers[other], every, edges[other, step.id]) for other in term]
        links += [Link(numbers[other], own, edges[other, step.id], False) for other in step.after]
    returns = dict.fromkeys(pair for loop in graph.loops for pair in loop.returns)
    return nodes, links + [Link(numbers[a], numbers[b], is_return=True) for a, b in returns]
