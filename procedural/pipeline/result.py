"""What a method finds, before it is put together as a graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from procedural.backends.models import Models, Role
from procedural.core.records import Source
from procedural.core.runs import Preconditions, Run
from procedural.graph.model import ModelUse, SummaryReport
from procedural.stages.align.details import Remark
from procedural.stages.passages import KeyStep, Occurrence, as_run
from procedural.stages.screen.selection import Selection

Occurrences = Mapping[str, Sequence[Occurrence]]  # By source.


@dataclass(frozen=True)
class Result:
    selection: Selection
    steps: Sequence[KeyStep]
    occurrences: Occurrences
    preconditions: Preconditions
    remarks: Sequence[Remark]
    models: dict[str, ModelUse]
    reports: Mapping[str, SummaryReport] = field(default_factory=dict)
    repeated: frozenset[int] = frozenset()
    notes: Sequence[str] = ()

    @property
    def runs(self) -> list[Run]:
        return runs_of(self.selection.used, self.occurrences)


def runs_of(sources: Iterable[Source], occurrences: Occurrences) -> list[Run]:
    return [as_run(occurrences[source.id]) for source in sources]


def models_used(
    models: Models, tokens: Mapping[Role, int | None], published: Mapping[Role, str] | None = None
) -> dict[str, ModelUse]:
    """`tokens` has each role that took part, and `published` the models that a paper used."""
    used: dict[str, ModelUse] = {}
    for role, count in tokens.items():
        name, theirs = models.name(role), (published or {}).get(role)
        used[role] = ModelUse(
            name=name, stands_in_for=None if theirs == name else theirs, tokens=count
        )
    return used
