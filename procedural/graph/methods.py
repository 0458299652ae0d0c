"""The ways to do a task, whether the graph names them or only has steps that are alternatives."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import TypeVar

from procedural.core.errors import InputError
from procedural.core.text import normal_form
from procedural.graph import plans
from procedural.graph.ids import new_id
from procedural.graph.model import Method, Step, TaskGraph
from procedural.graph.precedence import Ids, Precedence

T = TypeVar("T")


def methods_of(graph: TaskGraph) -> tuple[Method, ...]:
    """At least one, the commonest first. Every step is in one of them."""
    precedence = Precedence(graph.steps)
    if graph.methods:
        return _covering(graph.methods, precedence)
    routes = _routes(precedence)
    if len(routes) < 2:
        return (Method(id=new_id(graph.task, ()), label=graph.task, steps=tuple(precedence.steps)),)
    methods: list[Method] = []
    labels = {id: step.label for id, step in precedence.steps.items()}
    for route, label in zip(routes, name_routes(routes, labels), strict=True):
        steps = tuple(step.id for step in precedence.in_order(route))
        methods.append(Method(id=new_id(label, {m.id for m in methods}), label=label, steps=steps))
    return tuple(methods)


def find_method(methods: tuple[Method, ...], name: str) -> Method:
    """By its id or its label."""
    for method in methods:
        if normal_form(name) in (method.id, normal_form(method.label)):
            return method
    known = ", ".join(method.id for method in methods)
    raise InputError(f'There is no method "{name}". Choose from {known}.')


def _covering(methods: tuple[Method, ...], precedence: Precedence) -> tuple[Method, ...]:
    """A step that no method lists goes to the first, so that no guide hides it."""
    first, *others = methods
    unlisted = precedence.steps.keys() - {id for method in methods for id in method.steps}
    if not unlisted:
        return methods
    steps = tuple(step.id for step in precedence.in_order(unlisted | set(first.steps)))
    return first.model_copy(update={"steps": steps}), *others


def _routes(precedence: Precedence) -> list[Ids]:
    """Enough to hold every step. All the mixtures of several choices would be far too many."""
    routes = [plans.remainder(precedence, set(), optional=True)]
    for step in sorted(precedence.steps.values(), key=lambda step: -step.support):
        if not any(step.id in route for route in routes):
            begun = plans.route(precedence, step.id, set()) or frozenset([step.id])
            routes.append(begun | plans.remainder(precedence, begun, optional=True))
    return routes


def name_routes(routes: Sequence[Set[T]], labels: Mapping[T, str]) -> list[str]:
    """Each by its first steps that set it apart from the others. `labels` are in order."""
    names = []
    for route in routes:
        others, parts = [other for other in routes if other != route], []
        for step in sorted(labels, key=lambda step: step not in route):
            alike = [other for other in others if (step in other) == (step in route)]
            if len(alike) < len(others):
                parts.append(labels[step] if step in route else f"without {labels[step]}")
                others = alike
        name = ", ".join(parts)
        names.append(name[:1].upper() + name[1:] if name.startswith("without") else name)
    return names


def on_route(steps: Sequence[Step], required: Collection[str]) -> list[Step]:
    """The steps as they are where some optional ones cannot be skipped."""

    def changed(step: Step) -> Step:
        due = tuple(other for other in step.after if other in required)
        fields = {
            "optional": step.optional and step.id not in required,
            "requires": tuple((*term, *due) for term in step.requires or [()] * bool(due)),
            "after": tuple(other for other in step.after if other not in due),
        }
        return step.model_copy(update=fields)

    return list(map(changed, steps))
