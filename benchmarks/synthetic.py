"""Seeded random AND/OR graphs, and runs through them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import networkx as nx
import numpy as np

from procedural.core.runs import Preconditions, Run
from procedural.core.settings import Sampler
from procedural.evaluation.outline import Outline, Terms
from procedural.stages.infer.choices import choices_in_lists
from procedural.stages.infer.preconditions import preconditions
from procedural.stages.infer.sampler import sample_edges

T = TypeVar("T")

_REACH = 4  # A step's parents are among this many before it.
_VERBS = "wash cut sand paint weigh fold label stack oil measure dry sort".split()  # noqa: SIM905
_THINGS = "board pipe cloth frame lid wheel rope tile panel hinge jar cable".split()  # noqa: SIM905


@dataclass(frozen=True)
class RandomTask:
    """Each run does every step, but only one of each pair of `rivals`."""

    terms: list[Terms]
    rivals: list[tuple[int, int]]

    @classmethod
    def draw(cls, steps: int, choices: int, rng: random.Random) -> "RandomTask":
        """A DAG in which `choices` steps have a twin, which serves wherever they do."""
        plain = steps - choices
        order = nx.transitive_reduction(
            nx.DiGraph(
                (parent, step)
                for step in range(1, plain)
                for parent in rng.choices(range(max(0, step - _REACH), step), k=2)
            )
        )
        terms = [[frozenset(order.pred[step])] if step else [] for step in range(plain)]
        twinned = rng.sample([step for step in range(plain) if order.succ[step]], choices)
        rivals = [(step, plain + at) for at, step in enumerate(twinned)]
        for step, twin in rivals:
            terms.append(terms[step])
            terms = [own + [t - {step} | {twin} for t in own if step in t] for own in terms]
        return cls(terms, rivals)

    def run(self, rng: random.Random) -> Run:
        left = set(range(len(self.terms))) - {rng.choice(pair) for pair in self.rivals}
        done: list[int] = []
        while left:
            ready = (s for s in left if any(t <= set(done) for t in self.terms[s] or [frozenset()]))
            done.append(rng.choice(sorted(ready)))
            left.remove(done[-1])
        return tuple(done)


def random_labels(steps: int, rng: random.Random) -> list[str]:
    verbs, things = rng.sample(_VERBS, steps), rng.sample(_THINGS, steps)
    return [f"{verb} the {thing}" for verb, thing in zip(verbs, things, strict=True)]


def corrupted(
    run: Sequence[T], dropped: float, swapped: float, rng: random.Random
) -> tuple[T, ...]:
    kept = [step for step in run if rng.random() >= dropped]
    for at in range(len(kept) - 1):
        if rng.random() < swapped:
            kept[at], kept[at + 1] = kept[at + 1], kept[at]
    return tuple(kept)


def infer(runs: Sequence[Run], steps: int) -> Preconditions:
    """The default inference, on step lists whose labels tell nothing."""
    choices = choices_in_lists(runs, steps)
    edges = sample_edges(runs, np.zeros((steps, steps)), choices.rivals, Sampler())
    return preconditions(edges, choices, runs)


def outline(terms: list[Terms], after: dict[int, frozenset[int]] | None = None) -> Outline:
    whole = [
        [term | (after or {}).get(step, frozenset()) for term in own or [frozenset()]]
        for step, own in enumerate(terms)
    ]
    return Outline(None, list(map(str, range(len(terms)))), whole)
