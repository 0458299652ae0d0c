"""`TaskGraph`, which is also the format of `graph.json`."""

from collections import Counter
from itertools import chain
from operator import not_
from typing import Any, Literal, Self

import networkx as nx
from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic_core import from_json

from procedural.core import storage
from procedural.core.errors import InputError, describe
from procedural.core.records import Chapter, Record

FORMAT = 1
MAX_GRAPH_BYTES = 1 << 30

Change = Literal["added", "renamed", "merged", "split", "optional", "required"]


class Stored(Record):
    """Keys that we do not know are kept, so that loading and saving loses nothing."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True)


class Citation(Stored):
    quote: str = Field(description="The source's own words.")
    source: str
    start: float | None = None
    end: float | None = None


class Detail(Stored):
    """What a source says of a step beyond the step itself."""

    kind: Literal["amount", "time", "warning"]
    quote: str = Field(description="The source's own words.")
    source: str
    start: float | None = None
    end: float | None = None
    contradicted_by: Citation | None = Field(
        default=None, exclude_if=not_, description="Another source's warning against this one."
    )
    by_person: bool = Field(
        default=False, exclude_if=not_, description="A person wrote it, so its source is empty."
    )


class Supply(Stored):
    """Something that the task is done with."""

    kind: Literal["tool", "material"]
    name: str
    support: int = Field(description="How many of the sources that were used name it.")
    quotes: tuple[Citation, ...]


class Method(Stored):
    """One of several ways to do the task."""

    id: str
    label: str
    steps: tuple[str, ...] = Field(description="Their ids, in this method's order.")
    required: tuple[str, ...] = Field(
        default=(), exclude_if=not_, description="Optional steps that this method cannot skip."
    )


class Loop(Stored):
    """Steps that may be done again."""

    steps: tuple[str, ...]
    returns: tuple[tuple[str, str], ...] = Field(
        description="After the first step of a pair, a run may go back to the second."
    )
    rework: tuple[str, ...] = Field(default=(), description="After these, a run must go back.")
    support: int = Field(description="How many of the sources that were used go back.")


class Spread(Stored):
    """Seconds. A tenth of the `count` values are below `low`, and a tenth above `high`."""

    median: float
    low: float
    high: float
    count: int


class Step(Stored):
    id: str
    label: str
    support: int = Field(description="How many of the sources that were used mention it.")
    optional: bool = False
    requires: tuple[tuple[str, ...], ...] = Field(
        default=(), description="An OR of ANDs of step ids."
    )
    after: tuple[str, ...] = Field(
        default=(), description="Steps that come first if they are done."
    )
    alternatives: tuple[str, ...] = Field(
        default=(), description="Steps of another method, not to be done beside this one."
    )
    repeats: bool = Field(default=False, description="Whether it is often done more than once.")
    details: tuple[Detail, ...] = ()
    options: tuple[str, ...] = Field(
        default=(), exclude_if=not_, description="Things that it can be done with."
    )
    section: str | None = Field(default=None, exclude_if=not_)
    duration: Spread | None = Field(default=None, exclude_if=not_)
    wordings: tuple[str, ...] = Field(
        default=(), exclude_if=not_, description="Words that mean this step, on a person's word."
    )
    by_person: tuple[Change, ...] = Field(
        default=(), exclude_if=not_, description="What a person did to it."
    )

    @property
    def warnings(self) -> list[Detail]:
        return [detail for detail in self.details if detail.kind == "warning"]

    @property
    def predecessors(self) -> list[str]:
        return list(
            dict.fromkeys([*(step for term in self.requires for step in term), *self.after])
        )


class Edge(Stored):
    earlier: str = Field(validation_alias="from", serialization_alias="from")
    later: str = Field(validation_alias="to", serialization_alias="to")
    confidence: float = Field(ge=0, le=1)
    agree: int = Field(description="Sources that have the two steps in this order.")
    disagree: int = Field(description="Sources that have them the other way round.")
    necessity: Literal["needed", "usual"] | None = Field(
        default=None, exclude_if=not_, description="In the language model's opinion."
    )
    reason: str | None = Field(default=None, exclude_if=not_, description="For that opinion.")
    wait: Spread | None = Field(default=None, exclude_if=not_)
    by_person: bool = Field(
        default=False, exclude_if=not_, description="Whether it rests on a person's word."
    )


class Mention(Stored):
    """A place where a source speaks of a step."""

    step: str | None = Field(description="The id of the key step, or null where none matched.")
    text: str = Field(description="The wording that was matched.")
    quote: str = Field(description="The source's own words.")
    start: float | None = None
    end: float | None = None


class SummaryReport(Stored):
    """What became of the language model's replies for one transcript."""

    parts: int = Field(description="The pieces that the transcript was split into.")
    truncated: int = Field(description="Replies that were cut off, whose last step was dropped.")
    failed: int = Field(description="Replies with no step in them.")
    steps: int = Field(description="Steps that count.")
    unsupported: tuple[str, ...] = Field(description="Steps that the transcript does not support.")


class SourceReport(Stored):
    id: str
    title: str | None = Field(default=None, exclude_if=not_)
    url: str | None = None
    chapters: tuple[Chapter, ...] = Field(default=(), exclude_if=not_)
    used: bool
    reason: str | None = None
    method: str | None = Field(default=None, exclude_if=not_, description="The id of its method.")
    read: bool = Field(
        default=False, exclude_if=not_, description="Whether the language model cited its lines."
    )
    began: str | None = Field(
        default=None,
        exclude_if=not_,
        description="Of a case. Its mentions count seconds from then.",
    )
    mentions: tuple[Mention, ...] = ()
    summary: SummaryReport | None = None


class ModelUse(Stored):
    name: str
    stands_in_for: str | None = Field(
        default=None, description="The paper's model, if this is another."
    )
    tokens: int | None = Field(default=None, description="Read and written, cached or not.")


class EditReport(Stored):
    """What became of one of a person's corrections."""

    edit: str
    applied: bool
    note: str | None = Field(default=None, description="Why not, or how it was understood.")


class TaskGraph(Stored):
    """A task's key steps, what must come before what, and the evidence for both."""

    format: Literal[1] = 1
    task: str
    steps: tuple[Step, ...]
    edges: tuple[Edge, ...]
    methods: tuple[Method, ...] = Field(default=(), exclude_if=not_)
    loops: tuple[Loop, ...] = Field(default=(), exclude_if=not_)
    from_log: bool = Field(
        default=False, exclude_if=not_, description="Whether its labels are a log's exact names."
    )
    supplies: tuple[Supply, ...] = Field(default=(), exclude_if=not_)
    draft: tuple[str, ...] = Field(
        default=(), exclude_if=not_, description="The notes that make it only a draft."
    )
    notes: tuple[str, ...] = Field(
        default=(), description="What a reader should know before trusting it."
    )
    passed_over: tuple[str, ...] = Field(
        default=(), exclude_if=not_, description="Files in its folders of a kind that is not read."
    )
    edits: tuple[EditReport, ...] = Field(default=(), exclude_if=not_)
    models: dict[str, ModelUse] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    sources: tuple[SourceReport, ...]

    @classmethod
    def load(cls, location: storage.Location) -> Self:
        """Read a `graph.json`, or the one in a folder.

        Raises:
            InputError: the file is missing, is not a valid graph, or has a newer format.
        """
        if storage.is_folder(location):
            location = storage.join(location, "graph.json")
        try:
            content = from_json(
                storage.read(location, MAX_GRAPH_BYTES).removeprefix(b"\xef\xbb\xbf")
            )
            version = content.get("format") if isinstance(content, dict) else None
            if isinstance(version, int) and version > FORMAT:
                raise InputError(f"{location} has the newer format {version}. Upgrade procedural.")
            return cls.model_validate(content)
        except ValueError as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{location} is not a task graph: {cause}.") from error

    def save(self, location: storage.Location) -> None:
        """Write the graph as JSON, whole or not at all. Equal graphs give equal bytes."""
        storage.write(location, self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of `graph.json`."""
        return self.model_dump_json(indent=1).encode() + b"\n"

    def to_networkx(self) -> "nx.DiGraph[str]":
        """A node a step and an edge a precondition, each with its fields as attributes.

        Edges alone cannot say OR: read a node's `requires` for that.
        """
        graph: nx.DiGraph[str] = nx.DiGraph(task=self.task)
        graph.add_nodes_from((step.id, step.model_dump(exclude={"id"})) for step in self.steps)
        for edge in self.edges:
            graph.add_edge(
                edge.earlier, edge.later, **edge.model_dump(exclude={"earlier", "later"})
            )
        return graph

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = Counter(step.id for step in self.steps)
        if repeated := [step for step, count in ids.items() if count > 1]:
            raise ValueError(f"two steps have the id {repeated[0]!r}")
        pairs = {(earlier, step.id) for step in self.steps for earlier in step.predecessors}
        cited = {mention.step for source in self.sources for mention in source.mentions}
        named = {earlier for earlier, _ in pairs} | {step for step in cited if step is not None}
        named.update(other for step in self.steps for other in step.alternatives)
        named.update(step for method in self.methods for step in (*method.steps, *method.required))
        named.update(
            s for loop in self.loops for s in chain(loop.steps, loop.rework, *loop.returns)
        )
        if unknown := named - set(ids):
            raise ValueError(f"no step has the id {min(unknown)!r}")
        if odd := pairs ^ {(edge.earlier, edge.later) for edge in self.edges}:
            raise ValueError(f"the edges and the preconditions disagree on {min(odd)}")
        if not nx.is_directed_acyclic_graph(self.to_networkx()):
            raise ValueError("the preconditions form a cycle")
        return self
