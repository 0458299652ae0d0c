"""The task for a planner, in the STRIPS subset of PDDL, which every planner reads.

STRIPS has no OR and no NOT. So a step has an action for each way to it, and a fact `todo` that
holds while it may still be done. A step is `settled` once it, or one of another method, is done.
"""

import re
import unicodedata
from collections.abc import Iterable

from procedural.export.text import one_line, title
from procedural.graph.model import TaskGraph
from procedural.graph.plans import remainder
from procedural.graph.precedence import Precedence

_FACTS = ("todo", "done", "settled")


def domain(graph: TaskGraph) -> str:
    order, names = Precedence(graph.steps), _names(graph)

    def facts(kind: str, ids: Iterable[str]) -> list[str]:
        return [f"({kind}-{name})" for name in sorted(names[id] for id in ids)]

    lines = [
        f"; {one_line(title(graph))}",
        *(f"; {one_line(reason)}" for reason in graph.draft),
        f"(define (domain {_task(graph)})",
        "  (:requirements :strips)",
        "  (:predicates",
        *("    " + " ".join(f"({kind}-{name})" for kind in _FACTS) for name in names.values()),
        "  )",
    ]
    for id, step in order.steps.items():
        past = facts("todo", {id, *order.preceding[id], *step.after, *order.rivals[id]})
        effects = [*facts("done", [id]), *facts("settled", {id, *order.rivals[id]})]
        for way, term in enumerate(step.requires or [()], 1):
            lines += [
                "",
                f"  ; {one_line(step.label)}",
                f"  (:action do-{names[id]}{f'_{way}' if len(step.requires) > 1 else ''}",
                "    :parameters ()",
                f"    :precondition {_all([*facts('todo', [id]), *facts('done', term)])}",
                f"    :effect {_all([*effects, *(f'(not {fact})' for fact in past)])})",
            ]
    return "\n".join([*lines, ")", ""])


def problem(graph: TaskGraph) -> str:
    """From nothing done to the whole task, by any one method."""
    order, names = Precedence(graph.steps), _names(graph)
    method = remainder(order, set())
    due = [id for id in names if id in method or order.rivals[id] & method]
    goals = [f"(settled-{names[id]})" for id in due if not order.steps[id].optional]
    return (
        f"(define (problem whole-{_task(graph)})\n"
        f"  (:domain {_task(graph)})\n"
        f"  (:init {' '.join(f'(todo-{name})' for name in names.values())})\n"
        f"  (:goal {_all(goals)}))\n"
    )


def _names(graph: TaskGraph) -> dict[str, str]:
    """A step's id, if PDDL allows it. Two hyphens and its number keep any other apart."""
    names = {}
    for number, step in enumerate(graph.steps, 1):
        name = _name(step.id) or "step"
        names[step.id] = name if name == step.id else f"{name}--{number}"
    return names


def _task(graph: TaskGraph) -> str:
    return _name(f"task {graph.task}")


def _name(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))


def _all(facts: Iterable[str]) -> str:
    return f"(and {' '.join(facts)})"
