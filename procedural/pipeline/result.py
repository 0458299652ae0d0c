"""What a method finds, before it is put together as a graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from procedural.backends.models import Role
from procedural.backends.outputs import ModelOutputs
from procedural.core.runs import Pair, Preconditions
from procedural.graph.loops import Cycle
from procedural.graph.model import ModelUse, SummaryReport
from procedural.stages.align.contradictions import Contradiction
from procedural.stages.cluster.methods import Method
from procedural.stages.infer.dependencies import Verdict
from procedural.stages.screen.selection import Selection
from procedural.stages.tagging import Tagging

_LANGUAGE_MODELS = ("llm", "ranker")


@dataclass(frozen=True)
class Found:
    """The steps that an effort proposes, and what each source that it uses says of them."""

    selection: Selection
    tagging: Tagging
    methods: Mapping[str, str] = field(default_factory=dict)  # The label that each source claims.
    reports: Mapping[str, SummaryReport] = field(default_factory=dict)
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()
    from_log: bool = False

    @property
    def used(self) -> Tagging:
        return self.tagging.of(source.id for source in self.selection.used)


@dataclass(frozen=True)
class Result:
    """Steps are known by their index in `tagging`, which may also have unused sources."""

    selection: Selection
    tagging: Tagging
    preconditions: Preconditions
    methods: Sequence[Method] = ()
    repeated: frozenset[int] = frozenset()
    loops: Mapping[Cycle[int], int] = field(default_factory=dict)  # With their support.
    from_log: bool = False
    sections: Mapping[int, str] = field(default_factory=dict)
    verdicts: Mapping[Pair, Verdict] = field(default_factory=dict)
    contradictions: Sequence[Contradiction] = ()
    reports: Mapping[str, SummaryReport] = field(default_factory=dict)
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()  # Reasons to call it a draft that only the method knows.
    published: Mapping[Role, str] = field(default_factory=dict)  # The models that a paper used.

    @cached_property
    def used(self) -> Tagging:
        return self.tagging.of(source.id for source in self.selection.used)


def models_used(outputs: ModelOutputs, published: Mapping[Role, str]) -> dict[str, ModelUse]:
    used: dict[str, ModelUse] = {}
    for role, tokens in sorted(outputs.tokens.items()):
        name, theirs = outputs.models.name(role), published.get(role)
        used[role] = ModelUse(
            name=name,
            stands_in_for=None if theirs == name else theirs,
            tokens=tokens if role in _LANGUAGE_MODELS else None,
        )
    return used
