"""What `procedural graph` prints at the end."""

from collections import defaultdict
from collections.abc import Iterable

from procedural.core.progress import printable
from procedural.graph.model import Step, TaskGraph

_IDS_SHOWN = 8


def describe_graph(graph: TaskGraph, page: str) -> str:
    used = sum(source.used for source in graph.sources)
    numbers = {step.id: number for number, step in enumerate(graph.steps, 1)}
    lines = [
        f"{graph.task}: {len(graph.steps)} steps, from {used} of {len(graph.sources)} sources",
        "",
        "   #  sources  step",
        *(f"{numbers[s.id]:4}  {s.support:7}  {s.label}{_needs(s, numbers)}" for s in graph.steps),
    ]
    if left_out := _left_out(graph):
        lines += ["", "Left out:", *left_out]
    if graph.notes:
        lines += ["", *(f"Note: {note}" for note in graph.notes)]
    return "\n".join(map(printable, [*lines, "", f"The page is at {page}"]))


def _needs(step: Step, numbers: dict[str, int]) -> str:
    def listed(steps: Iterable[str], word: str) -> str:
        return f" {word} ".join(str(numbers[other]) for other in steps)

    said = [
        step.optional and "optional",
        step.repeats and "repeated",
        step.by_person and "from a person",
        step.requires and "after " + ", or ".join(listed(term, "and") for term in step.requires),
        step.after and f"after {listed(step.after, 'and')} if done",
        step.alternatives and f"instead of {listed(step.alternatives, 'or')}",
    ]
    return f"  ({'; '.join(part for part in said if part)})" if any(said) else ""


def _left_out(graph: TaskGraph) -> list[str]:
    by_reason = defaultdict(list)
    for source in graph.sources:
        if not source.used:
            by_reason[source.reason].append(source.id)
    lines = []
    for reason, ids in by_reason.items():
        more = f" and {len(ids) - _IDS_SHOWN} more" if len(ids) > _IDS_SHOWN else ""
        lines.append(f"  {', '.join(ids[:_IDS_SHOWN])}{more}: {reason}")
    return lines
