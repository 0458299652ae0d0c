"""The record that step models learn from and are asked about."""

import re
from typing import Self

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from procedural.core.records import MAX_KEY_STEPS, ListedStep, Record

NO_ORDER = 0.5


class Procedure(Record):
    """One list of steps for one task, such as a section of an article.

    The list's order is taken as true, unless `edges` gives a partial order or `ordered` is false.
    """

    id: str
    task: str = ""
    section: str | None = None
    steps: tuple[ListedStep, ...]
    edges: tuple[tuple[int, int], ...] | None = None
    ordered: bool | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        count = len(self.steps)
        if count > MAX_KEY_STEPS:
            raise ValueError(f"it has {count:,} steps, and the limit is {MAX_KEY_STEPS}")
        if any(not 0 <= step < count for edge in self.edges or () for step in edge):
            raise ValueError(f"an edge names a step that is not among its {count}, counted from 0")
        if self.edges and not nx.is_directed_acyclic_graph(nx.DiGraph(self.edges)):
            raise ValueError("its edges have a cycle")
        return self

    @property
    def topic(self) -> str:
        """The task in one spelling. The sections of an article share it."""
        return re.sub(r"^how to ", "", " ".join(self.task.casefold().split()))

    @property
    def is_explained(self) -> bool:
        return any(step.explanation for step in self.steps)

    def without_explanations(self) -> Self:
        return self.model_copy(update={"steps": tuple(ListedStep(gist=s.gist) for s in self.steps)})

    def shuffled(self, rng: np.random.Generator) -> Self:
        """The same steps in a random order, with their true one as `edges`."""
        order = rng.permutation(len(self.steps))
        edges = np.argwhere(self.precedence()[np.ix_(order, order)] == 1).tolist()
        steps = tuple(self.steps[at] for at in order)
        return self.model_copy(update={"steps": steps, "edges": tuple(map(tuple, edges))})

    def precedence(self) -> NDArray[np.float32]:
        """`[a, b]` is 1 if step a comes before step b, 0 if after, and else `NO_ORDER`."""
        count = len(self.steps)
        before = np.zeros((count, count), dtype=np.float32)
        if self.edges is not None:
            for a, b in nx.transitive_closure_dag(nx.DiGraph(self.edges)).edges:
                before[a, b] = 1
        elif self.ordered is not False:
            before[np.triu_indices(count, 1)] = 1
        return (NO_ORDER + (before - before.T) / 2).astype(np.float32)
