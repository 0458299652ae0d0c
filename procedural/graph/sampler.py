"""Preconditions from noisy runs, by sampling DAGs.

A run picks each next step with weight 1 if none of its ancestors in that run is still to come, and
otherwise with `noise * decay ** min(k - 1, 3)` for k waiting ancestors. A missing step so costs
nothing, and one swap does not undo an edge. The prior charges for each edge and each last step.
"""

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from procedural import progress
from procedural.digests import digest
from procedural.graph.metropolis import Problem, run_chain
from procedural.runs import Pair, Preconditions, Run, count_orders, usual_order
from procedural.settings import Sampler

# One run shows an order, but nothing of whether it is needed.
_LONE_RUN_CONFIDENCE = 0.5


def infer_by_sampling(runs: Sequence[Run], steps: int, settings: Sampler) -> Preconditions:
    """An edge's confidence is the share of sampled graphs that have it."""
    ordering = [run for run in runs if len(run) > 1]
    if len(ordering) <= 1:
        confidence = {pair: _LONE_RUN_CONFIDENCE for run in ordering for pair in pairwise(run)}
    else:
        shares = _sample(ordering, steps, settings)
        confidence = _edges(shares, count_orders(ordering, steps), settings.min_confidence)
    parents = [frozenset(a for a, b in confidence if b == step) for step in range(steps)]
    return Preconditions([[term] if term else [] for term in parents], confidence)


def _sample(runs: Sequence[Run], steps: int, settings: Sampler) -> NDArray[np.float64]:
    present = {step for run in runs for step in run}
    order = [step for step in usual_order(runs, steps) if step in present]
    number = {step: at for at, step in enumerate(order)}
    distinct = sorted(Counter(tuple(number[step] for step in run) for run in runs).items())
    problem = _problem(distinct, len(order), settings)
    seeds = [int(digest([distinct, chain])[:8], 16) for chain in range(settings.chains)]
    shares = np.zeros((steps, steps))
    with (
        progress.bar(f"Ordering {steps} steps", len(seeds)) as advance,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        for chain in pool.map(lambda seed: run_chain(problem, settings.moves, seed), seeds):
            shares[np.ix_(order, order)] += chain / len(seeds)
            advance(1)
    return shares


def _problem(distinct: list[tuple[Run, int]], steps: int, settings: Sampler) -> Problem:
    lengths = np.array([len(run) for run, _ in distinct])
    runs = np.zeros((len(distinct), lengths.max()), dtype=np.int64)
    places = np.full((steps, len(distinct)), -1)
    for index, (run, _) in enumerate(distinct):
        runs[index, : len(run)] = run
        places[run, index] = range(len(run))
    return Problem(
        runs,
        lengths,
        np.array([copies for _, copies in distinct]),
        places,
        **settings.model_dump(include=set(Problem._fields)),
    )


def _edges(
    shares: NDArray[np.float64], before: NDArray[np.int64], min_confidence: float
) -> dict[Pair, float]:
    """The frequent edges that most runs back, without implied ones. The surest win in a cycle.

    Where samples split between several edges, none may be frequent. So a step left without a parent
    or a child gets its likeliest one that no run contradicts, with that low confidence.
    """
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(shares)))
    backed = map(tuple, np.argwhere(before > before.T).tolist())
    for a, b in sorted(backed, key=lambda pair: -shares[pair]):
        stranded = not graph.out_degree(a) or not graph.in_degree(b)
        wanted = shares[a, b] >= min_confidence or (stranded and not before[b, a])
        if wanted and not nx.has_path(graph, b, a):
            graph.add_edge(a, b)
    return {(a, b): float(shares[a, b]) for a, b in sorted(nx.transitive_reduction(graph).edges)}
