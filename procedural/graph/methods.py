"""The ways to do a task, whether the graph names them or only has steps that are alternatives."""

from procedural.core.errors import InputError
from procedural.core.text import normal_form
from procedural.graph import plans
from procedural.graph.ids import new_id
from procedural.graph.model import Method, TaskGraph
from procedural.graph.precedence import Ids, Precedence


def methods_of(graph: TaskGraph) -> tuple[Method, ...]:
    """At least one, the commonest first. Every step is in one of them."""
    precedence = Precedence(graph.steps)
    if graph.methods:
        return _covering(graph.methods, precedence)
    routes = _routes(precedence)
    if len(routes) < 2:
        return (Method(id=new_id(graph.task, ()), label=graph.task, steps=tuple(precedence.steps)),)
    methods: list[Method] = []
    for route in routes:
        label = _what_sets_apart(route, routes, precedence)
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


def _what_sets_apart(route: Ids, routes: list[Ids], precedence: Precedence) -> str:
    """The label of its step that the fewest other routes have."""

    def commonness(id: str) -> tuple[int, bool]:
        return sum(id in other for other in routes), precedence.steps[id].optional

    return min(precedence.in_order(route), key=lambda step: commonness(step.id)).label
