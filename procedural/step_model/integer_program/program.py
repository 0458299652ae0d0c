"""The integer program of Zhou et al. 2019, section 3.5.

    maximise    the sum of x[i, j] * log P(i before j)
    subject to  x[i, j] + x[j, i] <= 1
                x[i, j] + x[j, k] - x[i, k] <= 1
                the sum of x >= D

The constraints of transitivity grow with the cube of the steps, and few of them bind. So each is
added only once a solution breaks it. The first solution that breaks none is optimal.
"""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations
from typing import Literal

import numpy as np
import pyomo.environ as pyo
from numpy.typing import NDArray

from procedural.core.settings import Ordering
from procedural.step_model.integer_program.greedy import Relation, Weights, greedy_order
from procedural.step_model.integer_program.solvers import find_solver

Status = Literal["optimal", "timed_out"]

_LEAST_CHANCE = 1e-9
_MAX_ADDED = 20_000  # In one round, so that building the model cannot outlast the time limit.


@dataclass(frozen=True)
class PartialOrder:
    """`pairs` is transitive. `order` has every step once, and agrees with it."""

    order: list[int]
    pairs: list[tuple[int, int]]
    status: Status


def pairs_to_decide(steps: int, ambiguous: float) -> int:
    """The paper's D. In floating point, (1 - 0.7) * 10 would round up to 4."""
    return math.ceil((1 - Fraction(str(ambiguous))) * math.comb(steps, 2))


def solve(before: NDArray[np.floating], pairs: int, settings: Ordering) -> PartialOrder:
    """The likeliest partial order that decides `pairs` pairs. `before[i, j]` is P(i before j)."""
    solver, deadline = find_solver(settings.solver), time.monotonic() + settings.time_limit_s
    weights = log_weights(before)
    chosen = _likeliest_pairs(weights, pairs)  # The optimum without transitivity needs no solver.
    model = None
    while len(broken := _broken_triples(chosen)):
        if model is None:
            model = formulate(weights, pairs)
        require_transitivity(model, broken.tolist())
        seconds = deadline - time.monotonic()
        if seconds <= 0 or not solver(model, seconds):
            return _result(greedy_order(weights, pairs, chosen), before, "timed_out")
        for pair, variable in model.x.items():
            chosen[pair] = variable.value > 0.5
    return _result(chosen, before, "optimal")


def log_weights(before: NDArray[np.floating]) -> Weights:
    weights: Weights = np.log(before.astype(np.float64).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
    return weights


def formulate(weights: Weights, pairs: int) -> pyo.ConcreteModel:
    """The program without transitivity."""
    steps, model = range(len(weights)), pyo.ConcreteModel()
    model.x = x = pyo.Var(list(permutations(steps, 2)), domain=pyo.Binary)
    model.likelihood = pyo.Objective(
        expr=pyo.quicksum(float(weights[pair]) * x[pair] for pair in x), sense=pyo.maximize
    )
    model.one_way = pyo.Constraint(
        list(combinations(steps, 2)), rule=lambda _, i, j: x[i, j] + x[j, i] <= 1
    )
    model.decided = pyo.Constraint(expr=pyo.quicksum(x.values()) >= pairs)
    model.transitive = pyo.ConstraintList()
    return model


def require_transitivity(model: pyo.ConcreteModel, triples: Iterable[Iterable[int]]) -> None:
    x = model.x
    for i, j, k in triples:
        model.transitive.add(x[i, j] + x[j, k] - x[i, k] <= 1)


def _likeliest_pairs(weights: Weights, pairs: int) -> Relation:
    """Ties go by one ranking of the steps, so that they make no cycle."""
    ranking = np.argsort(weights.sum(0) - weights.sum(1), kind="stable")
    upper, lower = np.triu_indices(len(weights), 1)
    i, j = ranking[upper], ranking[lower]
    i, j = np.where(weights[i, j] >= weights[j, i], (i, j), (j, i))
    best = np.lexsort((upper - lower, -weights[i, j]))[:pairs]
    chosen = np.zeros(weights.shape, dtype=bool)
    chosen[i[best], j[best]] = True
    return chosen


def _broken_triples(chosen: Relation) -> NDArray[np.intp]:
    """Each i, j and k with i before j and j before k, but not i before k."""
    return np.argwhere(chosen[:, :, None] & chosen & ~chosen[:, None, :])[:_MAX_ADDED]


def _result(chosen: Relation, before: NDArray[np.floating], status: Status) -> PartialOrder:
    """Of the steps that may come next, the likeliest to be before the rest does."""
    order: list[int] = []
    left = np.ones(len(chosen), dtype=bool)
    while left.any():
        ready = left & ~chosen[left].any(axis=0)
        order.append(int(np.where(ready, before[:, left].sum(axis=1), -np.inf).argmax()))
        left[order[-1]] = False
    return PartialOrder(order, [(i, j) for i, j in np.argwhere(chosen).tolist()], status)
