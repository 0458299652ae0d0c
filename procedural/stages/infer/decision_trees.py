"""AND/OR preconditions from Gini trees (Logeswaran et al. 2023, appendix A).

Read literally, the method learns nothing: its only labels are "eligible", which "always" fits. We
take the states before a step was done as its negative examples, and balance the two classes.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import networkx as nx
import numpy as np

from procedural.core.runs import Preconditions, Run, count_orders
from procedural.core.settings import Trees

Terms = list[frozenset[int]]


def infer_with_trees(runs: Sequence[Run], steps: int, settings: Trees) -> Preconditions:
    """An edge's confidence is the share of runs that agree with it, smoothed by Laplace's rule."""
    before = count_orders(runs, steps)
    share = (before + 1) / (before + before.T + 2)
    requires = [_precondition(step, runs, steps, settings) for step in range(steps)]
    while cycle := _find_cycle(requires):
        earlier, later = min(cycle, key=lambda pair: (share[pair], pair))
        requires[later] = _simplify([term - {earlier} for term in requires[later]])
    return Preconditions(requires, {pair: float(share[pair]) for pair in _pairs(requires)})


def _precondition(step: int, runs: Sequence[Run], steps: int, settings: Trees) -> Terms:
    from sklearn.tree import DecisionTreeClassifier

    completed, eligible = [], []
    for run in sorted(run for run in runs if step in run):
        state = np.zeros(steps, dtype=bool)
        for done in run[: run.index(step) + 1]:
            completed.append(state.copy())
            eligible.append(done == step)
            state[done] = True
    if all(eligible):
        return []
    tree = DecisionTreeClassifier(
        criterion="gini",
        class_weight="balanced",
        max_depth=settings.max_depth,
        min_impurity_decrease=settings.min_impurity_decrease,
        random_state=0,
    ).fit(completed, eligible)
    return _simplify(list(_eligible_paths(tree.tree_, 0, frozenset())))


def _eligible_paths(tree: Any, node: int, done: frozenset[int]) -> Iterator[frozenset[int]]:
    """The steps that are done on each path to an eligible leaf. "Not done" is no precondition."""
    if tree.children_left[node] < 0:
        if tree.value[node, 0, 1] > tree.value[node, 0, 0]:
            yield done
    else:
        yield from _eligible_paths(tree, tree.children_left[node], done)
        yield from _eligible_paths(
            tree, tree.children_right[node], done | {int(tree.feature[node])}
        )


def _simplify(terms: Terms) -> Terms:
    """Drop each term that holds another. An empty term holds always, which is no precondition."""
    minimal = {term for term in terms if not any(other < term for other in terms)}
    return sorted(filter(None, minimal), key=sorted)


def _pairs(requires: list[Terms]) -> list[tuple[int, int]]:
    return sorted({(a, b) for b, terms in enumerate(requires) for term in terms for a in term})


def _find_cycle(requires: list[Terms]) -> list[Any]:
    try:
        return list(nx.find_cycle(nx.DiGraph(_pairs(requires))))
    except nx.NetworkXNoCycle:
        return []
