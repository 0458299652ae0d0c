"""The task's methods: which sources follow each, and which steps each has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from procedural.stages.cluster.pruning import sources_needed
from procedural.stages.tagging import Tagging

_SELDOM = 0.15  # A method lacks a step that so few of its sources tell.
_USUAL = 0.4
_FEWEST_OWN_STEPS = 2

Groups = dict[str, list[str]]  # Each method's label, with the ids of its sources.


@dataclass(frozen=True)
class Method:
    label: str
    sources: Sequence[str]
    steps: frozenset[int]
    required: frozenset[int] = frozenset()  # Though they are optional elsewhere.


def group_sources(tagging: Tagging, claimed: Mapping[str, str], task: str) -> Groups:
    """The methods that the quotes bear out, the largest first. One, if the task is whole.

    A method needs several sources, and steps that set it apart from each larger one. Any other
    source joins the method whose steps it shares most.
    """
    proposed = defaultdict(list)
    for id in tagging.tags:
        if id in claimed:
            proposed[claimed[id]].append(id)
    groups: Groups = {}
    for label, ids in sorted(proposed.items(), key=lambda item: (-len(item[1]), item[0])):
        is_large = len(ids) >= max(2, sources_needed(len(tagging.tags)))
        if is_large and all(_differ(tagging, ids, others) for others in groups.values()):
            groups[label] = ids
    if len(groups) < 2:
        return {next(iter(proposed)) if len(proposed) == 1 else task: list(tagging.tags)}
    rates = {label: _rates(tagging, ids) for label, ids in groups.items()}
    for id, tags in tagging.tags.items():
        if claimed.get(id) not in groups:
            groups[max(groups, key=lambda label: rates[label][list(tags.run)].sum())].append(id)
    return groups


def with_steps(tagging: Tagging, groups: Groups) -> list[Method]:
    """A step is of each method that does not seldom tell it, and at least of its commonest."""
    rates = np.array([_rates(tagging, ids) for ids in groups.values()])
    has = (rates > _SELDOM) | (rates == rates.max(axis=0))
    return [
        Method(label, sorted(ids), frozenset(np.flatnonzero(own).tolist()))
        for (label, ids), own in zip(groups.items(), has, strict=True)
    ]


def rival_steps(methods: Sequence[Method], steps: int) -> NDArray[np.bool_]:
    """`[a, b]` is whether no method has both steps."""
    has = np.array([[step in method.steps for step in range(steps)] for method in methods])
    rivals: NDArray[np.bool_] = ~(has.T @ has)
    return rivals


def _rates(tagging: Tagging, ids: Sequence[str]) -> NDArray[np.float64]:
    support = tagging.support(ids)
    return np.array([support[step] / len(ids) for step in range(len(tagging.steps))])


def _differ(tagging: Tagging, ours: Sequence[str], theirs: Sequence[str]) -> bool:
    a, b = _rates(tagging, ours), _rates(tagging, theirs)
    apart = (np.maximum(a, b) >= _USUAL) & (np.minimum(a, b) <= _SELDOM)
    return bool(apart.sum() >= _FEWEST_OWN_STEPS)
