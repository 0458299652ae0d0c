"""Steps that wait for either of two others, in runs that do both.

Each of the two often comes later, so a DAG leaves the step free of both, or ties it to one and
calls the rest noise. What gives it away is that it is seldom picked while both are still to do.
"""

from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr

from procedural.core.runs import Run, count_orders

_MIN_RUNS, _MOST_RUNS = 25, 2000
_CHANCE = 1e-4
_MAX_EXCEPTIONS = 0.1  # Of the times that a free step would have been picked.
_EITHER_WAY = 0.1


def either_parents(
    runs: Sequence[Run], order: "nx.DiGraph[int]"
) -> Iterator[tuple[int, int, int, float]]:
    """A step, its two parents, and the share of its chances to go before both that it let pass."""
    if len(runs) < _MIN_RUNS:
        return
    steps, runs = len(order), sorted(runs)[:: -(-len(runs) // _MOST_RUNS)]
    ordered = nx.to_numpy_array(nx.transitive_closure_dag(order), range(steps), dtype=bool)
    before = count_orders(runs, steps)
    either_way = np.minimum(before, before.T) > _EITHER_WAY * (before + before.T)
    reaches = ordered & ~(either_way & nx.to_numpy_array(order, range(steps), dtype=bool))
    free = either_way & ~reaches.T & ~ordered
    places = np.full((len(runs), steps), -1)
    for row, run in enumerate(runs):
        places[row, list(run)] = range(len(run))
    due = _picks_due(runs, reaches)
    for step in range(steps):
        others = np.flatnonzero(free[step])
        expected, found = np.zeros((2, len(others), len(others)))
        for row in np.flatnonzero(places[:, step] >= 0).tolist():
            first = np.minimum.outer(places[row, others], places[row, others])
            expected += np.where(first >= 0, due[row, step, first], 0)
            found += first > places[row, step]
        chance = np.where(found <= _MAX_EXCEPTIONS * expected, pdtr(found, expected), 1)
        if len(others) and chance.min() < _CHANCE:
            a, b = np.unravel_index(chance.argmin(), chance.shape)
            if a != b and not ordered[others[[a, b]], step].all():
                passed = 1 - (found[a, b] + 1) / (expected[a, b] + 2)
                yield step, int(others[a]), int(others[b]), float(passed)


def _picks_due(runs: Sequence[Run], reaches: NDArray[np.bool_]) -> NDArray[np.float32]:
    """`[r, s, t]` sums step s's even share of each choice up to t in which it was ready."""
    due = np.zeros((len(runs), len(reaches), max(map(len, runs))), dtype=np.float32)
    for row, run in enumerate(runs):
        times = np.arange(len(run))
        parent_times = np.where(reaches[np.ix_(run, run)], times[:, None], -1)
        last_parent = parent_times.max(axis=0, initial=-1)
        ready = (last_parent[:, None] < times) & (times <= times[:, None])
        due[row, list(run), : len(run)] = (ready / ready.sum(axis=0).clip(1)).cumsum(axis=1)
    return due
