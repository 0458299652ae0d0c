"""What one run did wrong, by step ids alone."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from procedural.graph import plans
from procedural.graph.loops import cycle, unroll
from procedural.graph.methods import on_route
from procedural.graph.model import Edge, TaskGraph
from procedural.graph.precedence import Ids, Precedence, as_network, is_met

Run = tuple[str | None, ...]  # None for a line that is no step.
Early = tuple[int, tuple[str, ...]]  # A place in the run, and the steps that were not yet done.

_VARIANTS_HELD = 4096


@dataclass(frozen=True)
class Findings:
    """Only a strict check holds the last three against a run. Numbers are places in it."""

    missed: Ids
    early: tuple[Early, ...]
    unusual: tuple[Early, ...]
    mixed: tuple[tuple[str, str], ...]
    foreign: tuple[int, ...]
    repeated: tuple[int, ...]
    not_redone: Ids


class Conformance:
    def __init__(self, graph: TaskGraph) -> None:
        self._graph, self.order = graph, Precedence(graph.steps)
        self._binding = {(edge.earlier, edge.later) for edge in graph.edges if _binds(edge)}
        network = as_network(self.order.steps)
        loops = sorted(graph.loops, key=lambda loop: len(loop.steps))
        self._cycles = [cycle(one.steps, one.returns, one.rework, network) for one in loops]
        self._origins = {origin for one in self._cycles for origin, _ in one.returns}
        self._requiring = lru_cache(_VARIANTS_HELD)(self._with_required)
        self.check = lru_cache(_VARIANTS_HELD)(self._check)

    def precedence(self, done: Set[str]) -> Precedence:
        """With the steps required that are required on every route which fits these best."""
        methods = self._graph.methods
        if not any(method.required for method in methods):
            return self.order
        fits = [sum(id in done for id in method.steps) for method in methods]
        best = (
            frozenset(m.required) for m, fit in zip(methods, fits, strict=True) if fit == max(fits)
        )
        return self._requiring(frozenset.intersection(*best))

    def undone(self, run: Sequence[str]) -> set[str]:
        """The steps of a loop that are to be done again, since the run has come to its rework."""
        last = {run[at] for at in unroll(run, self._cycles).passes[-1]}
        due = [one for one in self._cycles if one.returns and one.rework & self._origins & last]
        return {step for one in due for step in one.steps} | (set(run) - last)

    def _with_required(self, required: Ids) -> Precedence:
        return Precedence(on_route(self._graph.steps, required))

    def _check(self, run: Run) -> Findings:
        done, unrolled = {id for id in run if id}, unroll(run, self._cycles)
        order = self.precedence(done)
        passes = [[(at, str(run[at])) for at in places] for places in unrolled.passes]
        sets = [{id for _, id in one} for one in passes]
        early: dict[int, tuple[str, ...]] = {}
        not_redone = set[str]()
        for at, awaited in (found for one in passes for found in _early(one, order)):
            again = set(awaited).intersection(run[:at])
            not_redone |= {id for id in again if (id, run[at]) in self._binding}
            if others := tuple(id for id in awaited if id not in again):
                early[at] = others
        left = plans.remainder(order, sets[-1])
        for one in self._cycles:
            if one.rework & sets[-1]:
                not_redone |= {target for _, target in one.returns} & sets[-1]
        binding = {
            at for at, ids in early.items() if any((id, run[at]) in self._binding for id in ids)
        }
        return Findings(
            missed=left - done,
            early=tuple(sorted(one for one in early.items() if one[0] in binding)),
            unusual=tuple(sorted(one for one in early.items() if one[0] not in binding)),
            mixed=tuple(sorted({pair for own in sets for pair in order.mixed(own)})),
            foreign=tuple(at for at, id in enumerate(run) if id is None),
            repeated=tuple(unrolled.repeated),
            not_redone=frozenset(not_redone | (left & done)),
        )


def _early(events: Sequence[tuple[int, str]], order: Precedence) -> Iterator[Early]:
    done, so_far = {id for _, id in events}, set[str]()

    def distance(term: Sequence[str]) -> tuple[int, int, int]:
        never = set(term) - done
        return (
            sum(bool(order.rivals[id] & done) for id in never),
            len(never),
            len(set(term) - so_far),
        )

    for at, id in events:
        step = order.steps[id]
        nearest = () if is_met(step, so_far) else min(step.requires, key=distance)
        needed = dict.fromkeys([*nearest, *(other for other in step.after if other in done)])
        if awaited := tuple(other for other in needed if other not in so_far):
            yield at, awaited
        so_far.add(id)


def _binds(edge: Edge) -> bool:
    """Whether it is marked as needed, or else is likely both real and kept to by a run."""
    if edge.necessity and not edge.by_person:
        return edge.necessity == "needed"
    kept = edge.agree / (edge.agree + edge.disagree) if edge.disagree else 1
    return edge.by_person or edge.confidence * kept >= 0.5
