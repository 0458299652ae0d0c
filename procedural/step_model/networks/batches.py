"""Texts, and the questions that a network is asked about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from procedural.core.procedures import Procedure

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]

MAX_TRAINING_STEPS = 24  # Of one list in one batch. It bounds the memory of an update.
_BATCH_STEPS = 200


@dataclass(frozen=True)
class Questions:
    """Pairs of indices, each with the probability that would be the right answer."""

    first: Indices
    second: Indices
    truth: Floats


@dataclass(frozen=True)
class Batch:
    """Steps are numbered through all the procedures.

    `relevance` pairs a procedure's task with a step. `order` pairs two steps of one procedure.
    """

    procedures: Sequence[Procedure]
    relevance: Questions
    order: Questions

    @cached_property
    def owners(self) -> Indices:
        """The procedure of each step."""
        return _owners(self.procedures)

    def both_ways(self) -> Indices:
        """For each question of order, the one that asks the reverse."""
        return np.lexsort((self.order.first, self.order.second))


def in_groups(procedures: Sequence[Procedure]) -> Iterator[list[Procedure]]:
    """Runs of procedures that are small enough for one batch."""
    group: list[Procedure] = []
    size = 0
    for procedure in procedures:
        group.append(procedure)
        size += 1 + len(procedure.steps)
        if size >= _BATCH_STEPS:
            yield group
            group, size = [], 0
    if group:
        yield group


def asking(procedures: Sequence[Procedure], rng: np.random.Generator | None = None) -> Batch:
    """Every pair of steps, and each step with its own task. With `rng`, with another one too."""
    owners = _owners(procedures)
    steps = np.arange(len(owners))
    tasks, others = _one_other_task(procedures, steps, rng) if rng else (steps[:0], steps[:0])
    relevance = _relevance((owners, steps), (tasks, others))
    return Batch(
        procedures, relevance, _all_pairs(procedures, [p.precedence() for p in procedures])
    )


def whole_lists(
    procedures: Sequence[Procedure], rng: np.random.Generator, bare_share: float = 0
) -> Batch:
    """To train on every pair of steps, and on each step with every task of the batch.

    A `bare_share` of the lists are shown without explanations.
    """
    shown = [p.without_explanations() if rng.random() < bare_share else p for p in procedures]
    shown, truths = _samples(shown, MAX_TRAINING_STEPS, rng)
    owners = _owners(shown)
    tasks, others = _differ(shown)[:, owners].nonzero()
    relevance = _relevance((owners, np.arange(len(owners))), (tasks, others))
    return Batch(shown, relevance, _all_pairs(shown, truths))


def _samples(
    procedures: Sequence[Procedure], most: int, rng: np.random.Generator
) -> tuple[list[Procedure], list[Floats]]:
    """Some steps of each procedure in a random order, and their true precedence."""
    samples, truths = [], []
    for procedure in procedures:
        chosen = rng.permutation(len(procedure.steps))[:most]
        steps = tuple(procedure.steps[at] for at in chosen)
        samples.append(procedure.model_copy(update={"steps": steps, "edges": None}))
        truths.append(procedure.precedence()[np.ix_(chosen, chosen)])
    return samples, truths


def _all_pairs(procedures: Sequence[Procedure], truths: Sequence[Floats]) -> Questions:
    owners = _owners(procedures)
    first, second = ((owners[:, None] == owners) & ~np.eye(len(owners), dtype=bool)).nonzero()
    truth = np.concatenate([matrix[~np.eye(len(matrix), dtype=bool)] for matrix in truths])
    return Questions(first, second, truth)


def _relevance(right: tuple[Indices, Indices], wrong: tuple[Indices, Indices]) -> Questions:
    tasks, steps = (np.concatenate(both) for both in zip(right, wrong, strict=True))
    return Questions(tasks, steps, (np.arange(len(steps)) < len(right[1])).astype(np.float32))


def _one_other_task(
    procedures: Sequence[Procedure], steps: Indices, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    eligible = _differ(procedures)[_owners(procedures)[steps]]
    drawn = (eligible * (1 + rng.random(eligible.shape))).argmax(axis=1)
    found = eligible.any(axis=1)
    return drawn[found], steps[found]


def _differ(procedures: Sequence[Procedure]) -> NDArray[np.bool_]:
    topics = [procedure.topic for procedure in procedures]
    return np.array([[a != b for a in topics] for b in topics])


def _owners(procedures: Sequence[Procedure]) -> Indices:
    return np.repeat(np.arange(len(procedures)), [len(p.steps) for p in procedures])
