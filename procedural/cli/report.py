"""What `procedural graph` prints at the end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from procedural.core.progress import printable
from procedural.graph.model import Method, Step, TaskGraph

_IDS_SHOWN, _FILES_SHOWN = 8, 20


def describe_graph(graph: TaskGraph, page: str) -> str:
    used = sum(source.used for source in graph.sources)
    numbers = {step.id: number for number, step in enumerate(graph.steps, 1)}
    lines = [
        f"{graph.task}: {len(graph.steps)} steps, from {used} of {len(graph.sources)} sources",
        "",
        "   #  sources  step",
        *_steps(graph, numbers),
    ]
    if graph.methods[1:]:
        lines += ["", "Methods:", *(_method(method, graph, numbers) for method in graph.methods)]
    if returns := [(numbers[a], numbers[b]) for loop in graph.loops for a, b in loop.returns]:
        lines += ["", f"Loops: {', '.join(f'from {a} back to {b}' for a, b in returns)}"]
    if graph.supplies:
        lines += ["", f"Tools and materials: {', '.join(one.name for one in graph.supplies)}"]
    if left_out := _left_out(graph):
        lines += ["", "Left out:", *left_out]
    if files := graph.passed_over:
        more = [f"  and {len(files) - _FILES_SHOWN} more, which graph.json lists"] * (
            len(files) > _FILES_SHOWN
        )
        lines += ["", "Not read, since they are files of other kinds:"]
        lines += [*(f"  {file}" for file in files[:_FILES_SHOWN]), *more]
    if graph.draft:
        lines += ["", "This graph is a draft.", *(f"  {reason}" for reason in graph.draft)]
    if notes := [note for note in graph.notes if note not in graph.draft]:
        lines += ["", *(f"Note: {note}" for note in notes)]
    return "\n".join(map(printable, [*lines, "", f"The page is at {page}"]))


def _steps(graph: TaskGraph, numbers: dict[str, int]) -> Iterator[str]:
    for section, own in groupby(graph.steps, lambda step: step.section):
        if section:
            yield f"{'':15}{section.upper()}"
        for step in own:
            options = f": {', '.join(step.options)}" if step.options else ""
            needs = _needs(step, _rivals(step, graph), numbers)
            yield f"{numbers[step.id]:4}  {step.support:7}  {step.label}{options}{needs}"


def _rivals(step: Step, graph: TaskGraph) -> list[str]:
    """Without the steps of other methods, which the list of methods shows."""
    beside = {
        other for method in graph.methods if step.id in method.steps for other in method.steps
    }
    return [other for other in step.alternatives if other in beside or not graph.methods]


def _method(method: Method, graph: TaskGraph, numbers: dict[str, int]) -> str:
    sources = sum(source.used and source.method == method.id for source in graph.sources)
    return (
        f"  {method.label} ({sources} sources): {' '.join(str(numbers[s]) for s in method.steps)}"
    )


def _needs(step: Step, rivals: list[str], numbers: dict[str, int]) -> str:
    def listed(steps: Iterable[str], word: str) -> str:
        return f" {word} ".join(str(numbers[other]) for other in steps)

    said = [
        step.optional and "optional",
        step.repeats and "repeated",
        step.by_person and "from a person",
        step.requires and "after " + ", or ".join(listed(term, "and") for term in step.requires),
        step.after and f"after {listed(step.after, 'and')} if done",
        rivals and f"instead of {listed(rivals, 'or')}",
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
