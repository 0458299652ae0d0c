"""Which steps are done again, and where a run returns to, from what directly follows what.

As in the Heuristics Miner (Weijters et al. 2006), a step leads to another if that often follows it
and seldom goes just before it. Steps that are free of each other are neighbours both ways round.
The cycles of this relation are the loops.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

import networkx as nx

from procedural.core.runs import Pair
from procedural.graph.loops import Cycle, cycle
from procedural.graph.tolerance import tolerated

Variants = Mapping[tuple[int, ...], int]  # Whole runs with their repeats, and how many are alike.

_END = -1
_FEW_GO_ON = 0.4  # For each run that goes back from a step. Those few have skipped a round.
_OFTEN_FIRST = 0.25  # Of the runs that have a step, those that enter its loop there.


def find_loops(variants: Variants, *, at_once: bool) -> list[Cycle[int]]:
    """The smallest first. Only with `at_once` can a step follow itself: a list may only go on."""
    leads = _leads_to(variants, at_once)
    found = list(_nested(leads, variants))
    leads.remove_edges_from(pair for _, returns, _ in found for pair in returns)
    loops = [cycle(*one, leads) for one in found]
    return sorted(loops, key=lambda loop: (len(loop.steps), sorted(loop.steps)))


def _leads_to(variants: Variants, at_once: bool) -> "nx.DiGraph[int]":
    follows, returns, having = Counter[Pair](), Counter[Pair](), Counter[int]()
    for run, copies in variants.items():
        having.update(dict.fromkeys([*run, _END], copies))
        follows.update(dict.fromkeys(pairwise([*run, _END]), copies))
        around = zip(run, run[1:], run[2:], strict=False)
        returns.update({(a, b): copies for a, b, again in around if a == again != b})
    leads: nx.DiGraph[int] = nx.empty_graph(sorted(having), nx.DiGraph)
    for (a, b), count in sorted(follows.items()):
        noise, back = max(1, tolerated(min(having[a], having[b]))), follows[b, a]
        is_short_loop = returns[a, b] + returns[b, a] > noise
        if count > noise and (
            at_once if a == b else is_short_loop or back <= tolerated(count + back)
        ):
            leads.add_edge(a, b, runs=count)
    return leads


def _nested(
    leads: "nx.DiGraph[int]", variants: Variants
) -> Iterator[tuple[set[int], list[Pair], set[int]]]:
    """Each loop's steps, its returns, and the steps from which the only way on is back."""
    forward = leads.copy()
    for step, _ in list(nx.selfloop_edges(forward)):
        forward.remove_edge(step, step)
        yield {step}, [(step, step)], set()
    while cyclic := [own for own in nx.strongly_connected_components(forward) if len(own) > 1]:
        for steps in cyclic:
            entries, repeats = _entries(forward.subgraph(steps), variants)
            returns = [(a, b) for a, b in forward.subgraph(steps).edges if b in entries]
            back, on = Counter[int](), Counter[int]()
            for tally, edges in ((back, returns), (on, nx.edge_boundary(forward, steps))):
                for a, b in edges:
                    tally[a] += forward[a][b]["runs"]
            forward.remove_edges_from(returns)
            exits = {step for step in on if on[step] > _FEW_GO_ON * back[step]}
            onward = exits.union(*(nx.ancestors(forward, step) for step in exits))
            if repeats > 1:  # Or it is only lists that disagree on an order.
                yield steps, returns, steps - onward if exits else set()


def _entries(steps: "nx.DiGraph[int]", variants: Variants) -> tuple[set[int], int]:
    """Where runs enter these steps, and how many runs come back there.

    Runs that start at what an entry leads to have only skipped that entry.
    """
    first, having, again = Counter[int](), Counter[int](), 0
    for run, copies in variants.items():
        if own := [step for step in run if step in steps]:
            first[own[0]] += copies
            having.update(dict.fromkeys(own, copies))
            again += copies * (own[0] in own[2:])
    entries: set[int] = set()
    for step in sorted(steps, key=lambda step: (-first[step], step)):
        is_often = first[step] > _OFTEN_FIRST * having[step]
        if not entries or (is_often and entries.isdisjoint(steps.pred[step])):
            entries.add(step)
    return entries, again
