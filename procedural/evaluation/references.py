"""What a graph is scored against: a true graph, times in sources, or a grouping of lines."""

from collections.abc import Callable
from typing import Self, TypeVar

import networkx as nx
from pydantic import Field, ValidationError, model_validator
from pydantic_core import from_json

from procedural.core import storage
from procedural.core.errors import InputError, describe
from procedural.core.records import Record
from procedural.core.runs import Run
from procedural.evaluation.outline import MAX_SCORED_STEPS, Outline
from procedural.sources.decoding import read_text

T = TypeVar("T")


class Videos(Record):
    """For each source, a step's index with the seconds in which it is shown."""

    task: str | None = None
    labels: list[str] = Field(validation_alias="steps", min_length=1, max_length=MAX_SCORED_STEPS)
    spans: dict[str, list[tuple[int, float, float]]]

    @model_validator(mode="after")
    def _steps_exist(self) -> Self:
        for source, spans in self.spans.items():
            if not all(0 <= step < len(self.labels) for step, _, _ in spans):
                raise ValueError(f"a span of {source!r} is of a step that is not in the list")
        return self

    def run(self, source: str) -> Run:
        in_time = sorted(self.spans[source], key=lambda span: span[1])
        return tuple(dict.fromkeys(step for step, _, _ in in_time))


class Told(Videos):
    """For each source, where it tells each step, and its method, or None if it is off the task."""

    spans: dict[str, list[tuple[int, float, float]]] = Field(validation_alias="told")
    methods: list[str] = Field(min_length=1)
    beside: list[int] = Field(default_factory=list)  # Methods that are neighbouring jobs.
    method_of: dict[str, int | None]
    must: list[tuple[int, int]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if odd := self.method_of.keys() ^ self.spans.keys():
            raise ValueError(f'the source {min(odd)!r} is in only one of "told" and "method_of"')
        if not nx.is_directed_acyclic_graph(nx.DiGraph(self.must)):
            raise ValueError('the pairs in "must" form a cycle')
        return self


class Grouping(Record):
    """For each step list, the name of the step that each line means."""

    task: str | None = None
    clusters: dict[str, list[str]] = Field(min_length=1)


Reference = Outline | Videos | Grouping


def load_reference(location: str) -> Reference:
    def parse(content: object) -> Reference:
        keys = content if isinstance(content, dict) else {}
        if "told" in keys:
            return Told.model_validate(content)
        if "spans" in keys:
            return Videos.model_validate(content)
        return Grouping.model_validate(content) if "clusters" in keys else Outline.parse(content)

    return _load(location, parse, "reference")


def load_outline(location: str) -> Outline:
    return _load(location, Outline.parse, "graph")


def _load(location: str, parse: Callable[[object], T], kind: str) -> T:
    if storage.is_folder(location):
        location = storage.join(location, "graph.json")
    try:
        return parse(from_json(read_text(location)))
    except ValueError as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(
            f"{location} is not a {kind}: {cause}. docs/evaluating.md shows the formats."
        ) from error
