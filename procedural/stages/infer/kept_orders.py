"""A graph from the orders that the sources keep, pair by pair.

A transcript tells a few of the steps, so most pairs are seen in only a few sources. The surest
are taken first. A less sure one is refused if it would imply an order that the sources do not back.
"""

from collections.abc import Collection

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincc

from procedural.core.runs import Pair

Counts = NDArray[np.int64]
Matrix = NDArray[np.bool_]

_USUAL = 0.7  # The share of sources that makes an order usual.
_SURE = 0.9  # The chance of that from which an order is taken whatever it implies: 6 to 0, 10 to 1.
_NEED_BONUS = 0.3
_FAR_APART = 0.5


def kept_orders(
    before: Counts,
    rivals: Matrix,
    needed: Collection[Pair] = (),
    precautions: Collection[int] = (),
    *,
    sparse: bool = False,
) -> dict[Pair, float]:
    """The edges of a reduced DAG, each with the share of sources that keep it, by Laplace's rule.

    Args:
        before: `[a, b]` counts the sources that tell a before b.
        rivals: the pairs that nobody does both of.
        needed: orders that a model holds necessary, for which a majority of any size is enough.
        precautions: speakers name these whenever they think of them, so only need places them.
        sparse: the counts miss most tellers, so steps that stand far apart need only a majority.
    """
    chance = betaincc(before + 1, before.T + 1, _USUAL).round(6)  # From a uniform prior.
    usual = before >= np.maximum(min(2, before.max()), _USUAL * (before + before.T)).clip(1)
    backed = usual.copy()
    if sparse:
        apart = _far_apart(before)
        usual = (usual & ~apart.T) | (apart & (before > before.T))
        backed |= apart & (before >= before.T)
    for a, b in nx.transitive_closure(nx.DiGraph(list(needed))).edges:
        backed[a, b] |= before[a, b] + (a in precautions) > before[b, a]
    pairs = [
        (a, b)
        for a, b in np.argwhere(backed & ~rivals).tolist()
        if (a, b) in needed or (usual[a, b] and b not in precautions)
    ]
    pairs.sort(key=lambda p: (chance[p] < _SURE, -chance[p] - _NEED_BONUS * (p in needed)))

    order = _Order(backed | rivals)
    for pair in pairs:
        order.add(*pair, least_backed=0 if chance[pair] >= _SURE else 1)
    for a, b in pairs:  # Or a late step that few tell could be done first.
        if not order.graph.in_degree(b):
            order.add(a, b, least_backed=0.5)
    share = (before + 1) / (before + before.T + 2)
    return {pair: float(share[pair]) for pair in sorted(nx.transitive_reduction(order.graph).edges)}


def _far_apart(before: Counts) -> Matrix:
    """On one line, where least squares puts the later step of each counted pair 1 further on."""
    both = before + before.T
    laplacian = np.diag(both.sum(axis=1) + 1) - both
    places = np.linalg.solve(laplacian, (before.T - before).sum(axis=1))
    apart: Matrix = (places - places[:, None]).round(6) >= _FAR_APART
    return apart


class _Order:
    def __init__(self, backed: Matrix) -> None:
        self.graph: nx.DiGraph[int] = nx.empty_graph(len(backed), nx.DiGraph)
        self._backed, self._reaches = backed, np.eye(len(backed), dtype=bool)

    def add(self, a: int, b: int, least_backed: float) -> None:
        """Unless it is implied, closes a cycle, or too few of the pairs that it adds are backed."""
        if self._reaches[a, b] or self._reaches[b, a]:
            return
        joined = np.ix_(self._reaches[:, a], self._reaches[b])
        if self._backed[joined][~self._reaches[joined]].mean() >= least_backed:
            self.graph.add_edge(a, b)
            self._reaches[joined] = True
