"""Which steps come before which, from noisy runs, by sampling DAGs.

A run picks each next step with weight 1 if none of its ancestors in that run is still to come, and
otherwise with `noise * decay ** min(k - 1, 3)` for k waiting ancestors. A missing step so costs
nothing, and one swap does not undo an edge. A ready step that follows on from the one just done
weighs `momentum` times as much, since people finish one strand of work before they start another.

The prior charges for each last step and each edge, and less where the two labels are alike.
"""

import os
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincc

from procedural.core import progress
from procedural.core.hashing import digest
from procedural.core.runs import Pair, Run, count_orders, usual_order
from procedural.core.settings import Sampler
from procedural.stages.infer.metropolis import Matrix, Problem, run_chain

Weights = NDArray[np.floating]

# One run shows an order, but nothing of whether it is needed.
_LONE_RUN_CONFIDENCE = 0.5
_CHEAPEST_EDGE = 0.3
_SURE = 0.9
_MOST_VARIANTS = 200


def sample_edges(
    runs: Sequence[Run],
    likeness: Weights,
    rivals: Matrix,
    settings: Sampler,
    discounts: Weights | float = 0,
) -> dict[Pair, float]:
    """The edges of a reduced DAG, each with the share of sampled graphs that have it.

    `likeness[a, b]` is the cosine of two labels. No path joins two `rivals`. The prior charges
    `discounts[a, b]` less for an edge from a to b.
    """
    ordering = [run for run in runs if len(run) > 1]
    if len(ordering) <= 1:
        return {pair: _LONE_RUN_CONFIDENCE for run in ordering for pair in pairwise(run)}
    before = count_orders(ordering, len(likeness))
    allowed = ~rivals & ~_often_reversed(before, settings.max_disagreement)
    np.fill_diagonal(allowed, False)
    shares = _sample(ordering, allowed, _edge_costs(likeness, discounts, settings), settings)
    return _edges(shares, before, allowed, settings.min_confidence)


def _often_reversed(before: NDArray[np.int64], max_disagreement: float) -> Matrix:
    """`[a, b]` is whether b surely comes before a too often for that to be noise."""
    reversed_often: Matrix = betaincc(before.T + 1, before + 1, max_disagreement) >= _SURE
    return reversed_often


def _edge_costs(likeness: Weights, discounts: Weights | float, settings: Sampler) -> Weights:
    others = likeness[~np.eye(len(likeness), dtype=bool)]
    unusual = ((likeness - others.mean()) / max(others.std(), 1e-3)).clip(-2, 2)
    by_labels = (settings.edge_cost - settings.likeness_weight * unusual).clip(_CHEAPEST_EDGE)
    costs: Weights = (by_labels - discounts).clip(_CHEAPEST_EDGE)
    return costs.astype(np.float64).round(3)  # So that the last bits of a cosine decide nothing.


def _sample(runs: Sequence[Run], allowed: Matrix, costs: Weights, settings: Sampler) -> Weights:
    present = {step for run in runs for step in run}
    order = [step for step in usual_order(runs, len(costs)) if step in present]
    number, among = {step: at for at, step in enumerate(order)}, np.ix_(order, order)
    distinct = sorted(Counter(tuple(number[step] for step in run) for run in runs).items())
    distinct = _at_most(distinct, _MOST_VARIANTS)
    problem = _problem(distinct, allowed[among], costs[among], settings)
    seeds = [int(digest([distinct, chain])[:8], 16) for chain in range(settings.chains)]
    moves = settings.moves_per_step * len(order)
    shares = np.zeros(costs.shape)
    with (
        progress.bar(f"Ordering {len(costs)} steps", len(seeds)) as advance,
        ThreadPoolExecutor(_threads()) as pool,
    ):
        for chain in pool.map(lambda seed: run_chain(problem, moves, seed), seeds):
            shares[among] += chain / len(seeds)
            advance(1)
    return shares


def _at_most(distinct: list[tuple[Run, int]], most: int) -> list[tuple[Run, int]]:
    """A fair sample of the runs, since each distinct one costs time at every move."""
    if len(distinct) <= most:
        return distinct
    runs = [run for run, copies in distinct for _ in range(copies)]
    random.Random(len(runs)).shuffle(runs)
    sample = Counter[Run]()
    for run in runs:
        if len(sample) == most and run not in sample:
            break
        sample[run] += 1
    return sorted(sample.items())


def _threads() -> int | None:
    """Ray tells a worker its share of the cores in this variable."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return int(share) if share.isdecimal() and int(share) else os.cpu_count()


def _problem(
    distinct: list[tuple[Run, int]], allowed: Matrix, costs: Weights, settings: Sampler
) -> Problem:
    lengths = np.array([len(run) for run, _ in distinct])
    runs = np.zeros((len(distinct), lengths.max()), dtype=np.int64)
    places = np.full((len(costs), len(distinct)), -1)
    for index, (run, _) in enumerate(distinct):
        runs[index, : len(run)] = run
        places[run, index] = range(len(run))
    return Problem(
        runs,
        lengths,
        np.array([copies for _, copies in distinct]),
        places,
        np.ascontiguousarray(allowed.T),
        np.ascontiguousarray(costs.T, dtype=np.float64),
        **settings.model_dump(include=set(Problem._fields)),
    )


def _edges(
    shares: Weights, before: NDArray[np.int64], allowed: Matrix, min_confidence: float
) -> dict[Pair, float]:
    """The frequent edges that most runs back, without implied ones. The surest win in a conflict.

    Where samples split between several edges, none may be frequent. So a step left without a parent
    or a child gets its likeliest one that no run contradicts, with that low confidence.
    """
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(shares)))
    reaches = np.eye(len(shares), dtype=bool)
    backed = map(tuple, np.argwhere(before > before.T).tolist())
    for a, b in sorted(backed, key=lambda pair: -shares[pair]):
        stranded = not graph.out_degree(a) or not graph.in_degree(b)
        if shares[a, b] >= min_confidence or (stranded and not before[b, a]):
            joined = np.ix_(reaches[:, a], reaches[b])
            if allowed[joined].all():
                graph.add_edge(a, b)
                reaches[joined] = True
    return {(a, b): float(shares[a, b]) for a, b in sorted(nx.transitive_reduction(graph).edges)}
