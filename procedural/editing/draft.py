"""A graph in mid-correction. Its edges and counts are worked out again at the end."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product
from typing import Any

import networkx as nx

from procedural.core.errors import InputError
from procedural.core.records import MAX_KEY_STEPS
from procedural.graph.evidence import Evidence
from procedural.graph.model import Change, Edge, Loop, Mention, Method, Step, TaskGraph
from procedural.graph.precedence import Precedence, as_network
from procedural.graph.timing import with_times

Terms = Sequence[Sequence[str]]


class RefusedError(InputError):
    """An edit cannot be made to this graph."""


class Draft:
    """`origins` has, for a merged or split step, the steps of the graph that it came from."""

    def __init__(self, graph: TaskGraph) -> None:
        self.graph, self.sources = graph, list(graph.sources)
        self.steps = {step.id: step for step in graph.steps}
        self.methods = list(graph.methods)
        self.origins: dict[str, Sequence[str]] = {}
        self.vouched: set[tuple[str, str]] = set()
        self.recounted: set[str] = set()

    def change(self, id: str, **fields: Any) -> None:
        self.steps[id] = self.steps[id].model_copy(update=fields)

    def mark(self, id: str, change: Change, undoes: Change | None = None) -> None:
        kept = [old for old in self.steps[id].by_person if old not in (change, undoes)]
        self.change(id, by_person=(*kept, change))

    def wait(self, id: str, terms: Terms, after: Iterable[str]) -> None:
        """Set what a step waits for. A way that holds another whole is never the one needed."""
        ways = [tuple(dict.fromkeys(term)) for term in terms]
        distinct = {frozenset(way): way for way in ways}
        least = [way for ids, way in distinct.items() if not any(o < ids for o in distinct)]
        always = frozenset.intersection(*map(frozenset, least or [()]))
        unneeded = tuple(other for other in dict.fromkeys(after) if other not in always)
        self.change(id, requires=tuple(filter(None, least)), after=unneeded)

    def waiting_for(self, id: str) -> list[Step]:
        return [step for step in self.steps.values() if id in step.predecessors]

    def reassign(self, ids: Sequence[str], step_of: Callable[[Mention], str | None]) -> None:
        """Give the mentions of these steps to others."""
        for at, source in enumerate(self.sources):
            if any(mention.step in ids for mention in source.mentions):
                mentions = tuple(
                    m.model_copy(update={"step": step_of(m)}) if m.step in ids else m
                    for m in source.mentions
                )
                self.sources[at] = source.model_copy(update={"mentions": mentions})

    def path(self, ids: Iterable[str]) -> str:
        return " → ".join(f'"{self.steps[id].label}"' for id in ids)

    def finished(self) -> TaskGraph:
        if len(self.steps) > max(MAX_KEY_STEPS, len(self.graph.steps)):
            raise RefusedError(f"The graph would pass the limit of {MAX_KEY_STEPS} steps.")
        if not nx.is_directed_acyclic_graph(network := as_network(self.steps)):
            cycle = [earlier for earlier, _ in nx.find_cycle(network)]
            raise RefusedError(
                f"It would make a cycle: {self.path([*cycle, cycle[0]])}."
                " Forbid one of those edges first."
            )
        old, evidence = self.graph.to_networkx(), Evidence(self.sources)
        self._drop_implied(old)
        for id in self.recounted & self.steps.keys():
            self.change(id, support=len(evidence.mentions(id)))
        self._place_new_steps()
        steps = tuple(Precedence(list(self.steps.values())).steps.values())
        known = {(edge.earlier, edge.later): edge for edge in self.graph.edges}
        pairs = [(other, step.id) for step in steps for other in step.predecessors]
        edges = tuple(self._edge(pair, known.get(pair), old, evidence) for pair in pairs)
        parts: dict[str, Any] = {"steps": steps, "edges": edges, "sources": tuple(self.sources)}
        parts["methods"] = tuple(self._method(method, network) for method in self.methods)
        parts["loops"] = tuple(filter(None, (self._loop(one, network) for one in self.graph.loops)))
        return with_times(TaskGraph.model_validate(dict(self.graph) | parts))

    def _heirs(self, ids: Iterable[str]) -> tuple[str, ...]:
        """The steps that stand for these steps of the old graph."""
        wanted = set(ids)
        return tuple(id for id in self.steps if wanted.intersection(self.origins.get(id, [id])))

    def _loop(self, loop: Loop, network: "nx.DiGraph[str]") -> Loop | None:
        """Where a step at one of its ends was dropped, its neighbour in the loop takes over."""
        old, own = self.graph.to_networkx().subgraph(loop.steps), set(self._heirs(loop.steps))
        pairs = (
            (
                self._heirs([a])[-1:] or self._heirs(old.pred[a]),
                self._heirs([b])[:1] or self._heirs(old[b]),
            )
            for a, b in loop.returns
        )
        returns = tuple(dict.fromkeys(pair for ends in pairs for pair in product(*ends)))
        for step in self.steps.keys() - {step.id for step in self.graph.steps}:
            if own & nx.ancestors(network, step) and own & nx.descendants(network, step):
                own.add(step)
        rework = tuple(id for id in self._heirs(loop.rework) if self.steps[id].optional)
        fields = {
            "steps": tuple(id for id in self.steps if id in own),
            "returns": returns,
            "rework": rework,
        }
        return loop.model_copy(update=fields) if returns else None

    def _place_new_steps(self) -> None:
        """A new step is listed beside a step that it is tied to, and in that one's section."""
        old = {step.id for step in self.graph.steps}
        for id in [id for id in self.steps if id not in old and id not in self.origins]:
            ids = [other for other in self.steps if other != id]
            earlier = [ids.index(other) for other in self.steps[id].predecessors]
            later = [ids.index(step.id) for step in self.waiting_for(id)]
            if ids:
                beside = max(earlier) if earlier else min(later, default=len(ids) - 1)
                self.change(id, section=self.steps[ids[beside]].section)
                ids.insert(beside + bool(earlier or not later), id)
                self.steps = {other: self.steps[other] for other in ids}

    def _method(self, method: Method, network: "nx.DiGraph[str]") -> Method:
        """A step that a person added or made required is of every method without a rival."""
        places, old = (
            {id: at for at, id in enumerate(method.steps)},
            {s.id: s for s in self.graph.steps},
        )
        own = {id for id in self.steps if places.keys() & self.origins.get(id, [id])}
        for id, step in self.steps.items():
            is_new = id not in old and id not in self.origins
            if (is_new or "required" in step.by_person) and not own.intersection(step.alternatives):
                own.add(id)

        def place(id: str) -> int:
            if known := [places[o] for o in self.origins.get(id, [id]) if o in places]:
                return min(known)
            if id in old or network.pred[id]:
                return -1  # As soon as it can be.
            return min((places.get(later, -1) for later in network[id]), default=len(places))

        order = nx.lexicographical_topological_sort(network, key=place)
        required = tuple(id for id in self._heirs(method.required) if self.steps[id].optional)
        steps = tuple(id for id in order if id in own)
        return method.model_copy(update={"steps": steps, "required": required})

    def _drop_implied(self, old: "nx.DiGraph[str]") -> None:
        """Of the edges that this edit made in passing, those that others imply."""
        order = Precedence(list(self.steps.values()))

        def kept(id: str, ids: Sequence[str], implied: frozenset[str]) -> list[str]:
            stays = (o for o in ids if old.has_edge(o, id) or (o, id) in self.vouched)
            dropped = implied.difference(stays)
            return [other for other in ids if other not in dropped]

        for id, step in list(self.steps.items()):
            if step.predecessors == list(old.pred.get(id, ())):
                continue
            terms = [
                kept(id, term, frozenset().union(*(order.needed[other] for other in term)))
                for term in step.requires
            ]
            certain = frozenset().union(*(order.preceding[other] for other in order.needed[id]))
            self.wait(id, terms, kept(id, step.after, certain))

    def _edge(
        self, pair: tuple[str, str], known: Edge | None, old: "nx.DiGraph[str]", evidence: Evidence
    ) -> Edge:
        a, b = pair
        fields = dict(known) if known else self._inherited(a, b, old)
        if pair in self.vouched:
            fields |= {"confidence": 1.0, "by_person": True, "necessity": None, "reason": None}
        if not known or self.recounted & {a, b}:
            fields["agree"] = len(evidence.witnesses(a, b))
            fields["disagree"] = len(evidence.witnesses(b, a))
        return Edge.model_validate(fields | {"earlier": a, "later": b})

    def _inherited(self, a: str, b: str, old: "nx.DiGraph[str]") -> dict[str, Any]:
        """A new edge is as sure as the path that it stands for. Without one it is the person's."""
        ends = product(self.origins.get(a, [a]), self.origins.get(b, [b]))
        joined = [(x, y) for x, y in ends if x != y and {x, y} <= {*old} and nx.has_path(old, x, y)]
        paths = [[old.edges[e] for e in pairwise(nx.shortest_path(old, *end))] for end in joined]
        confidence, by_person = max(
            ((min(e["confidence"] for e in p), any(e.get("by_person") for e in p)) for p in paths),
            default=(1.0, True),
        )
        return {"confidence": confidence, "by_person": by_person}
