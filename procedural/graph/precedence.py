"""What a graph's preconditions mean for someone who is doing the task."""

from collections.abc import Iterable, Mapping, Sequence, Set

import networkx as nx

from procedural.graph.model import Step

Ids = frozenset[str]


class Precedence:
    """Every mapping is by step id.

    Attributes:
        steps: each after all that it waits for, and otherwise in the order given.
        rivals: the steps of other methods.
        needed: the steps on every way to it.
        possible: the steps on some way to it.
        preceding: the steps that come first if they are done at all, whichever way is taken.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        given, places = {s.id: s for s in steps}, {s.id: at for at, s in enumerate(steps)}
        order = nx.lexicographical_topological_sort(as_network(given), key=places.get)
        self.steps: dict[str, Step] = {id: given[id] for id in order}
        self.rivals = {step.id: set(step.alternatives) for step in steps}
        self.needed: dict[str, Ids] = {}
        self.possible: dict[str, Ids] = {}
        self.preceding: dict[str, Ids] = {}
        for id, step in self.steps.items():
            for other in step.alternatives:
                self.rivals[other].add(id)
            terms = step.requires or [()]
            self.needed[id] = _common(_closure(term, self.needed) for term in terms)
            self.possible[id] = _closure([s for term in terms for s in term], self.possible)
            self.preceding[id] = _common(
                _closure([*term, *step.after], self.preceding) for term in terms
            )

    def in_order(self, ids: Set[str]) -> list[Step]:
        return [step for id, step in self.steps.items() if id in ids]

    def closed_by(self, id: str) -> set[str]:
        """What doing a step rules out: other methods, and optional steps whose turn has passed."""
        passed = {other for other in self.preceding[id] if self.steps[other].optional}
        return self.rivals[id] | passed

    def ready(self, done: Set[str], passed: Set[str] = frozenset()) -> list[Step]:
        """Steps that are `passed` may or may not have been done, and none waits for them."""
        closed = set(done).union(passed, *map(self.closed_by, self.one_method(done)))
        behind = done | passed
        return [s for id, s in self.steps.items() if id not in closed and is_met(s, behind)]

    def mixed(self, done: Set[str]) -> tuple[tuple[str, str], ...]:
        """The pairs of steps that no one method has."""
        return tuple(sorted((a, b) for a in done for b in self.rivals[a] & done if a < b))

    def one_method(self, done: Set[str]) -> set[str]:
        """Of steps that mix methods, those of the method that has come furthest."""
        kept: set[str] = set()
        for step in sorted(self.in_order(done), key=lambda s: len(self.rivals[s.id] & done)):
            if not self.rivals[step.id] & kept:
                kept.add(step.id)
        return kept

    def implied(self, done: Set[str]) -> Ids:
        """The other steps that must have been done before these, whichever way was taken."""
        barred = set().union(*(self.rivals[id] for id in done)) - done
        needed: dict[str, Ids] = {}
        for id, step in self.steps.items():
            sure = [o for o in step.after if not (self.steps[o].optional or self.rivals[o])]
            ways = [term for term in step.requires if barred.isdisjoint(term)] or [()]
            needed[id] = _common(_closure([*way, *sure], needed) for way in ways)
        return frozenset().union(*(needed[id] for id in done)) - done

    def passed(self, done: Set[str]) -> set[str]:
        """The choices that lie behind these steps, whether or not they were taken."""
        network = as_network(self.steps)
        earlier = {other for id in done for other in nx.ancestors(network, id)} - done
        earlier = {id for id in earlier if not self.rivals[id] & done}
        return {id for id in earlier if self.rivals[id] or self.steps[id].optional}


def is_met(step: Step, done: Set[str]) -> bool:
    return not step.requires or any(set(term) <= done for term in step.requires)


def as_network(steps: Mapping[str, Step]) -> "nx.DiGraph[str]":
    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_nodes_from(steps)
    network.add_edges_from((other, id) for id, s in steps.items() for other in s.predecessors)
    return network


def _closure(ids: Sequence[str], earlier: Mapping[str, Ids]) -> Ids:
    return frozenset(ids).union(*(earlier[id] for id in ids))


def _common(sets: Iterable[Ids]) -> Ids:
    return frozenset.intersection(*sets)
