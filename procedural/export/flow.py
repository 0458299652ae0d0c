"""A graph as a flow of tasks and gateways, in which every choice and every fork is closed again.

The steps are cut into blocks, as the Inductive Miner does: those that exclude each other, that
follow each other, or that are free of each other. What no cut parts is joined edge by edge.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, count, pairwise
from typing import NamedTuple

import networkx as nx

from procedural.graph.model import Loop, TaskGraph
from procedural.graph.precedence import Precedence, as_network

START, END, TASK, EITHER, BOTH = (
    "startEvent",
    "endEvent",
    "task",
    "exclusiveGateway",
    "parallelGateway",
)


class _Block(NamedTuple):
    """Both of its ends are exclusive gateways, so that a loop can leave or enter there."""

    steps: frozenset[str]
    first: int
    last: int
    is_fork: bool = False


class Flow:
    """A node of `network` has a `kind`, and a task its `step`. An arrow may have a `name`."""

    def __init__(self, graph: TaskGraph) -> None:
        self.network: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        self._order, self._numbers = Precedence(graph.steps), count()
        self._blocks: list[_Block] = []  # Inner ones first.
        self._before = self._certain_order()
        start, whole = self._node(START), self._block(list(self._order.steps))
        self._chain(start, whole.first)
        self._chain(whole.last, self._node(END))
        for loop in graph.loops:
            self._add_loop(loop)
        self._drop_idle_gateways()

    def _certain_order(self) -> "nx.DiGraph[str]":
        """Without the ways of an OR that are all done in the end, of which none has to be first."""
        order, network = self._order, as_network(self._order.steps)
        for a, b in list(network.edges):
            is_one_way = len(order.steps[b].requires) > 1 and a not in order.preceding[b]
            has_choice = any(order.rivals[other] for other in order.steps[b].predecessors)
            if is_one_way and not has_choice:
                network.remove_edge(a, b)
        network.add_edges_from((a, b) for b in order.steps for a in order.preceding[b])
        return nx.transitive_closure_dag(network)

    def _block(self, ids: Sequence[str], *, may_skip: bool = False) -> _Block:
        first, last, is_fork = self._node(EITHER), self._node(EITHER), False

        def is_ordered(a: str, b: str) -> bool:
            return bool(self._before.has_edge(a, b) or self._before.has_edge(b, a))

        def are_rivals(a: str, b: str) -> bool:
            return b in self._order.rivals[a]

        if len(ids) == 1:
            self._chain(first, self._node(TASK, step=ids[0]), last)
            if may_skip or self._order.steps[ids[0]].optional:
                self.network.add_edge(first, last, name="skip")
        elif len(parts := _parts(ids, lambda a, b: not are_rivals(a, b))) > 1:
            for block in map(self._block, parts):
                self._chain(first, block.first)
                self._chain(block.last, last)
        elif len(parts := _parts(ids, lambda a, b: not is_ordered(a, b))) != 1:
            ends = [first, *(end for block in map(self._block, parts) for end in block[1:3]), last]
            self.network.add_edges_from(zip(ends[::2], ends[1::2], strict=True))
        else:
            is_fork = True
            self._fork(first, last, _parts(ids, lambda a, b: is_ordered(a, b) or are_rivals(a, b)))
        self._blocks.append(block := _Block(frozenset(ids), first, last, is_fork))
        return block

    def _fork(self, first: int, last: int, parts: list[list[str]]) -> None:
        """Side by side. If there is only one part, its steps wait for each other edge by edge."""
        if len(parts) > 1:
            blocks = {part[0]: self._block(part) for part in parts}
        else:
            own = set(parts[0])
            blocks = {
                id: self._block([id], may_skip=bool(self._order.rivals[id] & own))
                for id in parts[0]
            }
        order = nx.transitive_reduction(self._before.subgraph(blocks))
        split, join = self._node(BOTH), self._node(BOTH)
        gates = {id: (self._node(BOTH), self._node(BOTH)) for id in blocks}
        self._chain(first, split)
        self._chain(join, last)
        for id, block in blocks.items():
            self._chain(gates[id][0], block.first)
            self._chain(block.last, gates[id][1])
            for tail in [gates[other][1] for other in sorted(order.pred[id])] or [split]:
                self._chain(tail, gates[id][0])
            if not order.succ[id]:
                self._chain(gates[id][1], join)

    def _add_loop(self, loop: Loop) -> None:
        for origin, target in loop.returns:
            tail, head = self._around(origin, target), self._around(target, origin)
            source = tail.last
            if len(tail.steps) == 1:  # Only those who did the step go back from it.
                source = self._after_task(origin, must_return=origin in loop.rework)
            if not self.network.has_edge(source, head.first):
                self.network.add_edge(source, head.first, name="again", is_back=True)

    def _around(self, id: str, other: str) -> _Block:
        """A step's block, or the whole of a fork that it is in alone, which no arrow may cross."""
        own = [block for block in self._blocks if id in block.steps]
        return [own[0], *(b for b in own if b.is_fork and other not in b.steps)][-1]

    def _after_task(self, id: str, *, must_return: bool) -> int:
        nodes = self.network.nodes
        task = next(node for node, step in nodes(data="step") if step == id)
        [after] = self.network.succ[task]
        if nodes[after].get("returns"):
            return int(after)
        self.network.remove_edge(task, after)
        self._chain(task, gate := self._node(EITHER, returns=True))
        if not (must_return and self.network.in_degree(after)):
            self._chain(gate, after)
        return gate

    def _drop_idle_gateways(self) -> None:
        network = self.network
        for node, kind in list(network.nodes(data="kind")):
            if kind in (EITHER, BOTH) and network.in_degree(node) == network.out_degree(node) == 1:
                [(tail, _, before)] = network.in_edges(node, data=True)
                [(_, head, after)] = network.out_edges(node, data=True)
                network.remove_node(node)
                network.add_edge(tail, head, **before | after)

    def _node(self, kind: str, **attributes: object) -> int:
        self.network.add_node(number := next(self._numbers), kind=kind, **attributes)
        return number

    def _chain(self, *nodes: int) -> None:
        self.network.add_edges_from(pairwise(nodes))


def _parts(ids: Sequence[str], are_tied: Callable[[str, str], bool]) -> list[list[str]]:
    """The groups that no tie joins, in the order of their first steps."""
    ties: Iterator[tuple[str, str]] = (pair for pair in combinations(ids, 2) if are_tied(*pair))
    network = nx.empty_graph(ids)
    network.add_edges_from(ties)
    return [[id for id in ids if id in part] for part in nx.connected_components(network)]
