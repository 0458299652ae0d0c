"""A graph as a person follows it: numbered steps by one method. Every guide is made from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import networkx as nx

from procedural.core.text import normal_form
from procedural.graph.evidence import Evidence, cite, link
from procedural.graph.methods import find_method, methods_of, on_route
from procedural.graph.model import Citation, Detail, Mention, Method, Step, Supply, TaskGraph
from procedural.graph.precedence import as_network
from procedural.graph.timing import in_words

ALL = "all"
SUPPLY_HEADINGS = {"tool": "Tools", "material": "Materials"}
_MOST_OF_A_KIND = 2  # Amounts or times. No warning is left out.


class Said(NamedTuple):
    words: str
    place: str | None = None  # None if a person wrote it, or if quotes are left out.
    link: str | None = None


class Note(NamedTuple):
    kind: str
    said: Said
    against: Said | None = None


@dataclass(frozen=True)
class Entry:
    step: Step
    number: int
    remarks: list[str]
    order: str  # What it waits for, by number. Empty if that is only the step before.
    freedom: str  # Whether it and the next may be swapped, and where to go back to.
    notes: list[Note]
    quote: Said | None


@dataclass(frozen=True)
class Route:
    method: Method
    supplies: list[Supply]
    entries: list[Entry]
    start: str

    @property
    def sections(self) -> list[tuple[str | None, list[Entry]]]:
        return [(name, list(own)) for name, own in groupby(self.entries, lambda e: e.step.section)]

    @property
    def needs(self) -> dict[str, list[Supply]]:
        kinds = SUPPLY_HEADINGS.items()
        found = {heading: [s for s in self.supplies if s.kind == kind] for kind, heading in kinds}
        return {heading: own for heading, own in found.items() if own}


class Handout:
    """`method` is an id, a label or `ALL`. Without one, the commonest is taken."""

    def __init__(self, graph: TaskGraph, method: str | None = None, quotes: bool = True) -> None:
        self.graph, self.methods, self._quotes = graph, methods_of(graph), quotes
        self._steps = {step.id: step for step in graph.steps}
        self._sources = {source.id: source for source in graph.sources}
        self.evidence = Evidence(graph.sources)
        self._is_chosen = method is not None
        if method is not None and normal_form(method) == ALL:
            self._chosen = self.methods
        else:
            self._chosen = (
                self.methods[0] if method is None else find_method(self.methods, method),
            )

    @cached_property
    def routes(self) -> list[Route]:
        return [self._route(method) for method in self._chosen]

    @property
    def has_choice(self) -> bool:
        return len(self.methods) > 1

    @property
    def others(self) -> str:
        """That there are other methods, unless the reader has chosen or is shown them all."""
        if self._is_chosen or not self.has_choice:
            return ""
        listed = _listed([f"“{method.label}”" for method in self.methods[1:]], "and")
        rest = "other is" if len(self.methods) == 2 else "others are"
        return f"This is one of {len(self.methods)} methods. The {rest} {listed}."

    @property
    def draft(self) -> str:
        return " ".join(["This is a draft.", *self.graph.draft]) if self.graph.draft else ""

    def said(self, source: str, said: Citation | Detail | Mention) -> Said:
        if not (source and self._quotes):
            return Said(said.quote)
        known = self._sources.get(source)
        place = cite((known and known.title) or source, said.start)
        return Said(said.quote, place, link(known.url, said.start) if known else None)

    def _route(self, method: Method) -> Route:
        steps = on_route([self._steps[id] for id in method.steps], method.required)
        numbers = {id: number for number, id in enumerate(method.steps, 1)}
        runs = list(self._free_runs(steps))
        freedoms = {run[0].id: self._freedom(len(run)) for run in runs}
        entries = [
            Entry(
                step,
                numbers[step.id],
                self._remarks(step, numbers),
                _order(step, numbers),
                " ".join(filter(None, [freedoms.get(step.id), *self._returns(step, numbers)])),
                list(self._notes(step)),
                self._best_quote(step),
            )
            for step in steps
        ]
        first = [f"“{step.label}”" for run in runs[:1] for step in run]
        start = f"Start with {_listed(first, 'or')}." if first else ""
        return Route(method, self._supplies(steps), entries, start)

    def _free_runs(self, steps: Sequence[Step]) -> Iterator[list[Step]]:
        """Neighbours in a section, of which none waits for another."""
        run: list[Step] = []
        for step in steps:
            tied = self._ancestors[step.id].union(step.alternatives)
            if any(other.id in tied or other.section != step.section for other in run):
                yield run
                run = []
            run.append(step)
        yield from [run] if run else []

    @cached_property
    def _ancestors(self) -> dict[str, set[str]]:
        network = as_network(self._steps)
        return {id: nx.ancestors(network, id) for id in network}

    def _freedom(self, count: int) -> str:
        if count < 2:
            return ""
        which = (
            "the next may be done in either"
            if count == 2
            else f"the next {count - 1} may be done in any"
        )
        doubt = ", as far as this draft knows" if self.graph.draft else ""
        return f"This step and {which} order{doubt}."

    def _returns(self, step: Step, numbers: dict[str, int]) -> Iterator[str]:
        for loop in self.graph.loops:
            targets = (b for a, b in loop.returns if a == step.id != b and b in numbers)
            if labels := [f"“{self._steps[id].label}”" for id in targets]:
                how = "Then" if step.id in loop.rework else "If need be,"
                yield f"{how} go back to {_listed(labels, 'or')}."

    def _remarks(self, step: Step, numbers: dict[str, int]) -> list[str]:
        rivals = [f"“{self._steps[id].label}”" for id in step.alternatives if id in numbers]
        said = {
            " or ".join(step.options): bool(step.options),
            f"instead of {_listed(rivals, 'or')}": bool(rivals),
            "optional": step.optional,
            "repeat as needed": step.repeats and not self._is_in_longer_loop(step),
            f"about {in_words(step.duration.median) if step.duration else ''}": bool(step.duration),
            "added by a person": "added" in step.by_person,
        }
        return [remark for remark, holds in said.items() if holds]

    def _is_in_longer_loop(self, step: Step) -> bool:
        own = [loop for loop in self.graph.loops if step.id in loop.steps]
        return bool(own) and all(loop.steps[1:] for loop in own)

    def _notes(self, step: Step) -> Iterator[Note]:
        for kind, most in (
            ("warning", None),
            ("amount", _MOST_OF_A_KIND),
            ("time", _MOST_OF_A_KIND),
        ):
            for detail in [detail for detail in step.details if detail.kind == kind][:most]:
                other = detail.contradicted_by
                against = self.said(other.source, other) if other else None
                yield Note(kind, self.said(detail.source, detail), against)

    def _best_quote(self, step: Step) -> Said | None:
        """One that only repeats the label or a note adds nothing."""
        known = {normal_form(text) for text in (step.label, *(d.quote for d in step.details))}
        for source, said in (
            self.evidence.clearest(step)[:1] if self._quotes and not self.graph.from_log else ()
        ):
            if normal_form(said.quote) not in known:
                return self.said(source.id, said)
        return None

    def _supplies(self, steps: Sequence[Step]) -> list[Supply]:
        """Without those that only the steps of other methods name."""

        def named(steps: Sequence[Step]) -> str:
            return normal_form(" ".join(text for s in steps for text in (s.label, *s.options)))

        ours, anywhere = named(steps), named(self.graph.steps)
        names = [(supply, normal_form(supply.name)) for supply in self.graph.supplies]
        return [supply for supply, name in names if name in ours or name not in anywhere]


def _order(step: Step, numbers: dict[str, int]) -> str:
    ways = [
        sorted(numbers[id] for id in term) for term in step.requires if numbers.keys() >= set(term)
    ]
    if ways in ([], [[numbers[step.id] - 1]]):
        return ""
    listed = (f"step{'s' * (len(way) > 1)} {_listed(list(map(str, way)), 'and')}" for way in ways)
    return f"After {', or after '.join(listed)}."


def _listed(items: Sequence[str], word: str) -> str:
    return f" {word} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
