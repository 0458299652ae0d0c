"""What is scored of a graph, whether it is ours, another system's or a person's reference."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
from pydantic import AliasChoices, Field, StrictInt, model_validator

from procedural.core.records import Record
from procedural.core.runs import Pair

MAX_SCORED_STEPS = 1000

Terms = list[frozenset[int]]


@dataclass(frozen=True)
class Outline:
    """Steps are known by their index. A step's `after` is part of each of its terms."""

    task: str | None
    labels: list[str]
    terms: list[Terms]
    # For each source, each mention's step and the second at its middle.
    mentions: Mapping[str, list[tuple[int | None, float | None]]] = field(default_factory=dict)
    methods: Mapping[str, str | None] = field(default_factory=dict)  # Of each source that is used.

    @classmethod
    def of_edges(cls, task: str | None, labels: list[str], edges: Iterable[Pair]) -> "Outline":
        """Each step needs all its parents, but for those that another one implies."""
        reduced = nx.transitive_reduction(_dag(len(labels), edges))
        parents = (frozenset(reduced.pred[step]) for step in range(len(labels)))
        return cls(task, labels, [[term] if term else [] for term in parents])

    @classmethod
    def parse(cls, content: object) -> "Outline":
        """From JSON, in which `requires` or else `edges` give the preconditions.

        Raises:
            ValueError: it is no graph, names a step that it lacks, or has a cycle.
        """
        return _Graph.model_validate(content).outline()

    def order(self) -> "nx.DiGraph[int]":
        edges = ((a, b) for b, terms in enumerate(self.terms) for term in terms for a in term)
        return _dag(len(self.labels), edges)


def _dag(steps: int, edges: Iterable[Pair]) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph(edges)
    graph.add_nodes_from(range(steps))
    if not nx.is_directed_acyclic_graph(graph):
        raise ValueError("its preconditions form a cycle")
    return graph


Name = StrictInt | str  # A step's id or label, or its place in the list, from 0.


class _Step(Record):
    label: str = Field(validation_alias=AliasChoices("label", "name", "id"))
    id: str | None = None
    requires: list[list[Name]] | None = None
    after: list[Name] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, value: Any) -> Any:
        return {"label": value} if isinstance(value, str) else value


class _Edge(Record):
    earlier: Name = Field(validation_alias=AliasChoices("from", "source"))
    later: Name = Field(validation_alias=AliasChoices("to", "target"))

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        is_pair = isinstance(value, list) and len(value) == 2
        return {"from": value[0], "to": value[1]} if is_pair else value


class _Mention(Record):
    step: Name | None
    start: float | None = None
    end: float | None = None

    @property
    def middle(self) -> float | None:
        return None if self.start is None else (self.start + (self.end or self.start)) / 2


class _Source(Record):
    id: str
    used: bool = True
    method: str | None = None
    mentions: list[_Mention] = Field(default_factory=list)


class _Graph(Record):
    task: str | None = None
    steps: list[_Step] = Field(
        validation_alias=AliasChoices("steps", "nodes"), min_length=1, max_length=MAX_SCORED_STEPS
    )
    edges: list[_Edge] | None = Field(None, validation_alias=AliasChoices("edges", "links"))
    sources: list[_Source] = Field(default_factory=list)

    def outline(self) -> Outline:
        labels = [step.label for step in self.steps]
        ids = [step.id or step.label for step in self.steps]
        if repeated := [id for id, count in Counter(ids).items() if count > 1]:
            raise ValueError(f"two steps are named {repeated[0]!r}")
        # A number is a place in the list only if it is no step's id.
        places = (
            [] if any(step.id and step.id.isdigit() for step in self.steps) else range(len(ids))
        )
        numbers = {
            str(name): at for names in (places, labels, ids) for at, name in enumerate(names)
        }

        def number(name: Name) -> int:
            if str(name) not in numbers:
                raise ValueError(f"it has no step {name!r}")
            return numbers[str(name)]

        if any(step.requires is not None or step.after for step in self.steps):
            terms = [
                [frozenset(map(number, term + step.after)) for term in step.requires or [[]]]
                for step in self.steps
            ]
        elif self.edges is None:
            raise ValueError('it needs "edges", or "requires" on its steps')
        else:
            edges = [(number(edge.earlier), number(edge.later)) for edge in self.edges]
            terms = Outline.of_edges(self.task, labels, edges).terms
        mentions = {
            source.id: [
                (m.step if m.step is None else number(m.step), m.middle) for m in source.mentions
            ]
            for source in self.sources
        }
        methods = {source.id: source.method for source in self.sources if source.used}
        outline = Outline(self.task, labels, terms, mentions, methods)
        outline.order()
        return outline
