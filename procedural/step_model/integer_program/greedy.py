"""A good partial order at once, for when the solver runs out of time."""

import numpy as np
from numpy.typing import NDArray

Relation = NDArray[np.bool_]  # [i, j]: step i comes before step j.
Weights = NDArray[np.float64]


def greedy_order(weights: Weights, pairs: int, hint: Relation) -> Relation:
    """A transitive relation of exactly `pairs` pairs, near to `hint`, which need not be one."""
    start = np.lexsort((weights.sum(0) - weights.sum(1), hint.sum(0) - hint.sum(1)))
    places = np.argsort(_improved(start.tolist(), weights - weights.T))
    return _thinned(places[:, None] < places, weights, pairs)


def _improved(order: list[int], gains: Weights) -> list[int]:
    """Move one step at a time to its best place. Each move gains, so this ends."""
    moved = True
    while moved:
        moved = False
        for step in list(order):
            at = order.index(step)
            del order[at]
            losses = np.cumsum([0, *gains[step, order]])
            best = int(losses.argmin())
            improves = bool(losses[best] < losses[at] - 1e-9)
            order.insert(best if improves else at, step)
            moved |= improves
    return order


def _thinned(before: Relation, weights: Weights, pairs: int) -> Relation:
    """Drop the least likely pairs. Only one with no step between can go and keep it transitive."""
    between = before.astype(np.int64) @ before
    for _ in range(before.sum() - pairs):
        cheapest = np.where(before & (between == 0), weights, np.inf).argmin()
        i, j = divmod(int(cheapest), len(before))
        before[i, j] = False
        between[i] -= before[j]
        between[:, j] -= before[:, i]
    return before
