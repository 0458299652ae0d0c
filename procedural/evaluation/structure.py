"""How close one graph is to another."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from procedural.evaluation.outline import Outline, Terms

Figures = dict[str, float]  # Shares, from 0 to 1.

_ENUMERATED = 16  # Steps. Past that, as many completion vectors are drawn at random.


def structure_figures(found: Outline, true: Outline, match: Mapping[int, int]) -> Figures:
    """`match` takes a found step to its true one. The others are extra, and their edges wrong."""
    extra = (step for step in range(len(found.labels)) if step not in match)
    number = {**match, **{step: len(true.labels) + at for at, step in enumerate(extra)}}
    terms: list[Terms] = [[] for _ in range(len(true.labels) + len(number) - len(match))]
    for step, own in enumerate(found.terms):
        terms[number[step]] = [frozenset(number[other] for other in term) for term in own]
    ours, theirs = _framed(Outline(None, [""] * len(terms), terms).order()), _framed(true.order())
    return {
        "edge_f1": 2 * len(ours & theirs) / (len(ours) + len(theirs)),
        "precondition_accuracy": float(np.mean(list(map(_accuracy, terms, true.terms)))),
    }


def _framed(order: "nx.DiGraph[int]") -> set[tuple[int | None, int | None]]:
    """The edges that no others imply, with one from the start and to the end where none is."""
    reduced = nx.transitive_reduction(order)
    edges = {(earlier, step) for step in reduced for earlier in reduced.pred[step] or [None]}
    return edges | {(step, None) for step in reduced if not reduced.succ[step]}


def _accuracy(found: Terms, true: Terms) -> float:
    """Equation 2 of Logeswaran et al. 2023, over uniform completion vectors."""
    steps = sorted(frozenset().union(*found, *true))
    if len(steps) <= _ENUMERATED:
        done = np.arange(1 << len(steps))[:, None] >> np.arange(len(steps)) & 1
    else:
        done = np.random.default_rng(0).integers(2, size=(1 << _ENUMERATED, len(steps)), dtype="i1")

    def eligible(terms: Terms) -> NDArray[np.bool_]:
        met = [done[:, np.isin(steps, list(term))].all(axis=1) for term in terms or [frozenset()]]
        return np.asarray(np.any(met, axis=0))

    return float((eligible(found) == eligible(true)).mean())
