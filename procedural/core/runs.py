"""Runs, which are what inference takes, and preconditions, which are what it gives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import networkx as nx
import numpy as np
from numpy.typing import NDArray

# The steps of one source by index, in the order that it first mentions them, each once.
Run = tuple[int, ...]
Pair = tuple[int, int]


@dataclass(frozen=True)
class Preconditions:
    """For each step an OR of ANDs of earlier steps. With `after`, they have no cycle."""

    requires: list[list[frozenset[int]]]
    confidence: dict[Pair, float]
    after: dict[int, frozenset[int]] = field(default_factory=dict)
    optional: frozenset[int] = frozenset()
    alternatives: dict[int, frozenset[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Choices:
    """What a person may leave out. `rivals[a, b]` says that a and b are of different methods."""

    optional: frozenset[int]
    rivals: NDArray[np.bool_]

    @classmethod
    def none(cls, steps: int) -> "Choices":
        return cls(frozenset(), np.zeros((steps, steps), dtype=bool))

    def __or__(self, other: "Choices") -> "Choices":
        return Choices(self.optional | other.optional, self.rivals | other.rivals)


def presence(runs: Sequence[Run], steps: int) -> NDArray[np.bool_]:
    """`[r, s]` is whether run r has step s."""
    present = np.zeros((len(runs), steps), dtype=bool)
    for row, run in enumerate(runs):
        present[row, list(run)] = True
    return present


def count_orders(runs: Sequence[Run], steps: int) -> NDArray[np.int64]:
    """`[a, b]` is the number of runs in which a comes before b."""
    before = np.zeros((steps, steps), dtype=np.int64)
    for run, copies in Counter(map(tuple, runs)).items():
        before[np.ix_(run, run)] += np.triu(np.full((len(run), len(run)), copies), 1)
    return before


def usual_order(runs: Sequence[Run], steps: int) -> list[int]:
    """An order that few pairs in the runs contradict. Steps in no run come last.

    Mean position is only the start, since it shifts with the steps that a run happens to skip.
    """
    places: list[list[float]] = [[] for _ in range(steps)]
    for run in runs:
        for at, step in enumerate(run):
            places[step].append((at + 0.5) / len(run))
    order = sorted(range(steps), key=lambda step: np.mean(sorted(places[step]) or [1.0]))
    before = count_orders(runs, steps)
    moved = True
    while moved:  # Each move lowers the count of contradictions, so this ends.
        moved = False
        for step in list(order):
            at = order.index(step)
            order.remove(step)
            contradictions = np.cumsum([0, *(before[step, order] - before[order, step])])
            best = int(contradictions.argmin())
            improves = bool(contradictions[best] < contradictions[at])
            order.insert(best if improves else at, step)
            moved |= improves
    return order


def reading_order(runs: Sequence[Run], preconditions: Preconditions) -> list[int]:
    """The usual order, as far as every step can follow its preconditions."""
    usual = usual_order(runs, len(preconditions.requires))
    graph = nx.DiGraph(list(preconditions.confidence))
    graph.add_nodes_from(usual)
    return list(nx.lexicographical_topological_sort(graph, key=usual.index))
