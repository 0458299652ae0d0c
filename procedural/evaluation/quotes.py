"""A graph's steps, quotes, order and methods, against a reference of where steps are told."""

from collections import Counter
from collections.abc import Mapping

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from procedural.core.errors import InputError
from procedural.core.runs import count_orders
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Told
from procedural.evaluation.structure import Figures
from procedural.evaluation.videos import count_hits

_SLACK_S = 1.5  # A quote and a labelled line are cut at different words.
_FEWEST_HITS, _LEAST_HIT_RATE = 2, 0.25
_KEY_OF_TASK, _KEY_OF_METHOD, _FEWEST_TELLERS = 0.25, 0.5, 3
_MOSTLY_KEPT = 0.7


def quote_figures(found: Outline, told: Told) -> Figures:
    if unknown := found.mentions.keys() - told.spans.keys():
        raise InputError(f"The reference does not have the source {min(unknown)!r}.")
    hits, quoted = count_hits(found, told, _SLACK_S)
    hits[hits < np.maximum(_FEWEST_HITS, _LEAST_HIT_RATE * quoted)[:, None]] = 0
    pairs = np.transpose(linear_sum_assignment(hits, maximize=True)).tolist()
    match = {step: true for step, true in pairs if hits[step, true]}
    key, tellers = _key_steps(told), _tellers(told, list(told.spans))
    recall = len(key.intersection(match.values())) / max(len(key), 1)
    precision, right = len(match) / len(hits), sum(hits[pair] for pair in match.items())
    figures = {
        "step_f1": 2 * recall * precision / (recall + precision or 1),
        "steps_found": recall,
        "steps_precision": precision,
        "duplicates": (hits.any(axis=1).sum() - len(match)) / len(hits),
        "quote_precision": right / max(quoted[list(match)].sum(), 1),
        "quote_recall": right / max(tellers[list(match.values())].sum(), 1),
        **_order_figures(found, told, match, key),
        **_source_figures(found, told),
    }
    return {name: float(share) for name, share in figures.items()}


def _tellers(told: Told, sources: list[str]) -> NDArray[np.int64]:
    steps = [step for source in sources for step in told.run(source)]
    return np.bincount(np.array(steps, dtype=np.int64), minlength=len(told.labels))


def _key_steps(told: Told) -> set[int]:
    own = [method for method in range(len(told.methods)) if method not in told.beside]
    groups = [(own, _KEY_OF_TASK), *(([method], _KEY_OF_METHOD) for method in own)]
    key: set[int] = set()
    for methods, share in groups:
        sources = [source for source, method in told.method_of.items() if method in methods]
        needed = max(_FEWEST_TELLERS, share * len(sources))
        key.update(np.flatnonzero(_tellers(told, sources) >= needed).tolist())
    return key


def _order_figures(found: Outline, told: Told, match: Mapping[int, int], key: set[int]) -> Figures:
    closure = nx.transitive_closure_dag(found.order()).edges
    ordered = {(match[a], match[b]) for a, b in closure if a in match and b in match}
    must = set(nx.transitive_closure_dag(nx.DiGraph(told.must)).edges)
    before = count_orders([told.run(source) for source in told.spans], len(told.labels))
    usual = before >= np.maximum(2, _MOSTLY_KEPT * (before + before.T))
    sound = sum((a, b) in must or ((b, a) not in must and usual[a, b]) for a, b in ordered)
    wanted = {pair for pair in must if key.issuperset(pair)}
    recall = {"must_recall": len(wanted & ordered) / len(wanted)} if wanted else {}
    return {"order_precision": sound / max(len(ordered), 1), **recall}


def _source_figures(found: Outline, told: Told) -> Figures:
    """The sources that a graph leaves out, or gives no method, count as one more group."""
    judged = {id: m for id, m in told.method_of.items() if m not in told.beside}
    right = sum((id in found.methods) == (method is not None) for id, method in judged.items())
    figures = {"screen_accuracy": right / max(len(judged), 1)}
    if len(told.methods) == 1:
        sizes = Counter(found.methods.values())
        return figures | {"kept_whole": max(sizes.values(), default=0) / max(sizes.total(), 1)}
    true = {id: method for id, method in told.method_of.items() if method is not None}
    ours = [found.methods.get(id) or "" for id in true]
    return figures | {"method_ari": adjusted_rand_score(list(true.values()), ours)}
