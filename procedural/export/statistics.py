"""What a log's page says of its cases: their time and their deviations."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from procedural.graph.conformance import Conformance
from procedural.graph.model import SourceReport, Step, TaskGraph
from procedural.graph.timing import time_spent


class TimeShare(NamedTuple):
    """Of the time of all cases."""

    step: Step
    waiting: float
    working: float


class Deviation(NamedTuple):
    kind: str
    subject: str
    cases: list[str]


def time_shares(graph: TaskGraph) -> list[TimeShare]:
    """The largest first."""
    spent = time_spent(graph)
    if not (total := sum(map(sum, spent.values()))):
        return []
    shares = (
        TimeShare(s, *(part / total for part in spent[s.id])) for s in graph.steps if s.id in spent
    )
    return sorted(shares, key=lambda share: -share.waiting - share.working)


def deviations(graph: TaskGraph) -> list[Deviation]:
    """What a strict check finds in the graph's own cases, the commonest first."""
    conformance, labels = Conformance(graph), {step.id: step.label for step in graph.steps}

    def faults(case: SourceReport) -> Iterator[tuple[str, str]]:
        run = tuple(said.step for said in case.mentions)
        found = conformance.check(run)
        yield from (("Missed", labels[id]) for id in found.missed)
        early = (at for at, awaited in found.early if not found.missed.issuperset(awaited))
        yield from (("Too early", labels[str(run[at])]) for at in early)
        yield from (("Of two routes", f"{labels[a]}, {labels[b]}") for a, b in found.mixed[:1])
        yield from (("Does not belong", case.mentions[at].text) for at in found.foreign)
        yield from (("Repeated", labels[str(run[at])]) for at in found.repeated)
        yield from (("Not done again", labels[id]) for id in found.not_redone)

    cases = defaultdict(list)
    for case in graph.sources:
        for fault in set(faults(case)) if case.used else ():
            cases[fault].append(case.id)
    listed = (Deviation(*fault, ids) for fault, ids in cases.items())
    return sorted(listed, key=lambda one: (-len(one.cases), one.kind, one.subject))
