"""One Metropolis chain over DAGs, compiled. `sampler.py` describes the model.

Steps are numbered in their usual order. `parents[b, a]` is the edge from a to b, and
`ancestors[b, a]` a path. A move changes the ancestors of few steps, so only their share of each
run's normalisers is counted again.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Matrix = NDArray[np.bool_]

# Weights are whole multiples of 1 / _UNIT, so adding and taking them away never drifts.
_UNIT = 1 << 20
_BURN_IN = 0.25
_THINNING = 20


class Problem(NamedTuple):
    runs: NDArray[np.int64]  # Distinct runs, padded on the right.
    lengths: NDArray[np.int64]
    copies: NDArray[np.int64]
    places: NDArray[np.int64]  # [step, run]: where the step is in the run, or -1.
    allowed: Matrix  # [b, a]: whether a may be an ancestor of b.
    edge_costs: NDArray[np.float64]  # [b, a]
    decay: float
    momentum: float
    min_noise: float
    max_noise: float
    sink_cost: float


@njit(cache=True, nogil=True)
def run_chain(problem: Problem, moves: int, seed: int) -> NDArray[np.float64]:
    """`[a, b]` is the share of samples that have the edge from a to b."""
    np.random.seed(seed)
    steps = len(problem.places)
    weights = np.zeros(steps + 1, np.int64)
    for waiting in range(1, steps + 1):
        weights[waiting] = max(1, round(_UNIT * problem.decay ** min(waiting - 1, 3)))
    parents, ancestors = _usual_chain(problem.allowed)
    tallies = np.zeros((len(problem.runs), problem.runs.shape[1], 4), np.int64)
    for step in range(steps):
        _tally(problem, weights, ancestors, step, 1, tallies)
    noise = np.sqrt(problem.min_noise * problem.max_noise)
    fit, prior = _log_likelihood(problem, tallies, noise), _log_prior(problem, parents)

    new_parents, new_ancestors, new_tallies = parents.copy(), ancestors.copy(), tallies.copy()
    seen, samples = np.zeros((steps, steps)), 0
    for move in range(moves):
        if move % _THINNING == 0:
            new_noise = noise * np.exp(0.5 * np.random.standard_normal())
            if problem.min_noise <= new_noise <= problem.max_noise:
                new_fit = _log_likelihood(problem, tallies, new_noise)
                if np.log(np.random.random()) < new_fit - fit:
                    noise, fit = new_noise, new_fit
        _copy(parents, new_parents)
        if _propose(new_parents) and _close(new_parents, new_ancestors, problem.allowed):
            changed = False
            for step in range(steps):
                if _differs(ancestors[step], new_ancestors[step]):
                    if not changed:
                        _copy(tallies, new_tallies)
                        changed = True
                    _tally(problem, weights, ancestors, step, -1, new_tallies)
                    _tally(problem, weights, new_ancestors, step, 1, new_tallies)
            new_fit = _log_likelihood(problem, new_tallies, noise) if changed else fit
            new_prior = _log_prior(problem, new_parents)
            if np.log(np.random.random()) < new_fit + new_prior - fit - prior:
                parents, new_parents = new_parents, parents
                ancestors, new_ancestors = new_ancestors, ancestors
                if changed:
                    tallies, new_tallies = new_tallies, tallies
                fit, prior = new_fit, new_prior
        if move >= int(_BURN_IN * moves) and (moves - 1 - move) % _THINNING == 0:
            samples += 1
            for step in range(steps):
                for other in range(steps):
                    seen[other, step] += parents[step, other]
    return seen / samples


@njit(cache=True)
def _usual_chain(allowed: Matrix) -> tuple[Matrix, Matrix]:
    """The parents and ancestors of as much of the usual order as is allowed."""
    parents, ancestors = np.zeros_like(allowed), np.zeros_like(allowed)
    for step in range(len(allowed)):
        for other in range(step - 1, -1, -1):
            fits = allowed[step, other] and not _exceeds(ancestors[other], allowed[step])
            if fits and not ancestors[step, other]:
                parents[step, other] = ancestors[step, other] = True
                for earlier in range(other):
                    ancestors[step, earlier] |= ancestors[other, earlier]
    return parents, ancestors


@njit(cache=True)
def _propose(parents: Matrix) -> bool:
    """Change the graph by a move that is as likely as its reverse. False if none applies."""
    steps = len(parents)
    a, b = np.random.randint(steps), np.random.randint(steps)
    kind = np.random.random()
    if kind < 0.4:  # Toggle an edge.
        parents[b, a] = not parents[b, a]
        return True
    tail, head = _random_edge(parents)
    if tail < 0:
        return False
    if kind < 0.6:  # Swap two neighbours: each takes the other's edges.
        for other in range(steps):
            parents[tail, other], parents[head, other] = parents[head, other], parents[tail, other]
        for other in range(steps):
            parents[other, tail], parents[other, head] = parents[other, head], parents[other, tail]
        return True
    a, b = (a, head) if kind < 0.8 else (tail, b)  # Move one end of an edge.
    if parents[b, a]:
        return False
    parents[head, tail], parents[b, a] = False, True
    return True


@njit(cache=True)
def _random_edge(parents: Matrix) -> tuple[int, int]:
    flat = parents.ravel()
    left = np.random.randint(max(1, _count(flat)))
    for at in range(len(flat)):
        left -= flat[at]
        if left < 0:
            return at % len(parents), at // len(parents)
    return -1, -1


@njit(cache=True)
def _close(parents: Matrix, ancestors: Matrix, allowed: Matrix) -> bool:
    """Fill in the ancestors. False if one is not allowed, as a step's own self is not."""
    steps = len(parents)
    if _exceeds(parents.ravel(), allowed.ravel()):
        return False
    _copy(parents, ancestors)
    for via in range(steps):
        for step in range(steps):
            if ancestors[step, via]:
                if step == via:
                    return False
                for other in range(steps):
                    ancestors[step, other] |= ancestors[via, other]
    return not _exceeds(ancestors.ravel(), allowed.ravel())


@njit(cache=True)
def _tally(
    problem: Problem,
    weights: NDArray[np.int64],
    ancestors: Matrix,
    step: int,
    sign: int,
    tallies: NDArray[np.int64],
) -> None:
    """Add or remove one step's share of each choice that it was a candidate in.

    A choice's tally is the weight of its ready candidates and of its waiting ones, and then the
    same two for the chosen one alone.
    """
    boost = round(_UNIT * (problem.momentum - 1))
    runs, lengths, places = problem.runs, problem.lengths, problem.places
    for run in range(len(runs)):
        place = places[step, run]
        if place < 0:
            continue
        waiting = 0
        for at in range(place + 1, lengths[run]):
            waiting += ancestors[step, runs[run, at]]
        for at in range(place, -1, -1):
            waiting += ancestors[step, runs[run, at]]
            follows_on = at > 0 and ancestors[step, runs[run, at - 1]]
            ready = (waiting == 0) * (_UNIT + boost * follows_on)
            tallies[run, at, 0] += sign * ready
            tallies[run, at, 1] += sign * weights[waiting]
            if at == place:
                tallies[run, at, 2] += sign * ready
                tallies[run, at, 3] += sign * weights[waiting]


@njit(cache=True)
def _log_likelihood(problem: Problem, tallies: NDArray[np.int64], noise: float) -> float:
    total = 0.0
    for run in range(len(tallies)):
        chance = 1.0  # A logarithm for each choice would take most of the chain's time.
        for at in range(problem.lengths[run]):
            chosen = tallies[run, at, 2] + noise * tallies[run, at, 3]
            chance *= chosen / (tallies[run, at, 0] + noise * tallies[run, at, 1])
            if chance < 1e-200:
                total += problem.copies[run] * np.log(chance)
                chance = 1.0
        total += problem.copies[run] * np.log(chance)
    return total


@njit(cache=True)
def _log_prior(problem: Problem, parents: Matrix) -> float:
    cost = 0.0
    for step in range(len(parents)):
        children = 0
        for child in range(len(parents)):
            if parents[child, step]:
                children += 1
                cost += problem.edge_costs[child, step]
        cost += problem.sink_cost * (children == 0)
    return -cost


# Plain loops, because numba's array expressions allocate and are several times slower.


@njit(cache=True)
def _copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    old, new = source.ravel(), target.ravel()
    for at in range(len(old)):
        new[at] = old[at]


@njit(cache=True)
def _count(flags: Matrix) -> int:
    total = 0
    for at in range(len(flags)):
        total += flags[at]
    return total


@njit(cache=True)
def _exceeds(flags: Matrix, bounds: Matrix) -> bool:
    exceeded = False
    for at in range(len(flags)):
        exceeded |= flags[at] > bounds[at]
    return exceeded


@njit(cache=True)
def _differs(first: Matrix, second: Matrix) -> bool:
    different = False
    for at in range(len(first)):
        different |= first[at] != second[at]
    return different
