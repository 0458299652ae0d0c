"""From an order of steps to what each one needs: an OR of ANDs, and order without need."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise

import networkx as nx
import numpy as np

from procedural.core.runs import Choices, Pair, Preconditions, Run, presence
from procedural.stages.infer.disjunctions import either_parents

Steps = frozenset[int]

MAX_ROUTES = 64
_GOES_WITH = 0.9


def preconditions(
    edges: Mapping[Pair, float], choices: Choices, lists: Sequence[Run]
) -> Preconditions:
    """What each step needs, given the edges of a reduced DAG and the runs of the step lists."""
    count = len(choices.rivals)
    order: nx.DiGraph[int] = nx.DiGraph(list(edges))
    order.add_nodes_from(range(count))
    ancestors = [frozenset(nx.ancestors(order, step)) for step in range(count)]
    rivals = [frozenset(np.flatnonzero(row).tolist()) for row in choices.rivals]
    present = presence(lists, count)

    requires, after, confidence = [], {}, dict(edges)
    for step in range(count):
        needed = ancestors[step] - choices.optional
        if step in choices.optional and present[:, step].any():  # As stirring goes with sugar.
            usual = present[present[:, step]].mean(axis=0) >= _GOES_WITH
            needed |= {other for other in ancestors[step] if usual[other]}
        requires.append(_terms(needed, frozenset(range(count)) - rivals[step], rivals, ancestors))
        named = frozenset().union(*requires[step])
        after[step] = frozenset(order.pred[step]) - named
        for earlier in sorted(named - set(order.pred[step])):  # Past steps that may be skipped.
            path = nx.shortest_path(order, earlier, step)
            confidence[earlier, step] = min(edges[pair] for pair in pairwise(path))

    for step, a, b, sureness in list(either_parents(lists, order)):
        if not ({a, b} & (choices.optional | nx.descendants(order, step))):
            order.add_edges_from([(a, step), (b, step)])
            confidence[a, step] = confidence[b, step] = sureness
            terms = requires[step] or [frozenset()]
            requires[step] = [
                (term - {a, b} - ancestors[x]) | {x} for term in terms for x in (a, b)
            ]
            for implied in frozenset().union(*terms) - frozenset().union(*requires[step]):
                del confidence[implied, step]
    return Preconditions(requires, confidence, after, choices.optional, dict(enumerate(rivals)))


def _terms(
    needed: Steps, possible: Steps, rivals: list[Steps], ancestors: list[Steps]
) -> list[Steps]:
    """The last steps of each least route through the needed ones."""
    routes = list(islice(_routes(needed, possible, rivals, ancestors), MAX_ROUTES + 1))
    if len(routes) > MAX_ROUTES:
        routes = [frozenset(step for step in needed if not rivals[step])]
    terms = _least([_last(route, ancestors) for route in _least(routes)])
    return sorted(filter(None, terms), key=sorted)


def _routes(
    needed: Steps, possible: Steps, rivals: list[Steps], ancestors: list[Steps]
) -> Iterator[Steps]:
    """What is left of the needed steps under each choice of method that bears on the last ones."""
    left = needed & possible
    contested = [step for step in _last(left, ancestors) if rivals[step] & possible]
    if not contested:
        yield left
        return
    step = min(contested)
    for chosen in (step, *sorted(rivals[step] & possible)):
        yield from _routes(needed, possible - rivals[chosen], rivals, ancestors)


def _last(steps: Steps, ancestors: list[Steps]) -> Steps:
    return steps.difference(*(ancestors[step] for step in steps))


def _least(sets: list[Steps]) -> list[Steps]:
    return [one for one in set(sets) if not any(other < one for other in sets)]
