"""What loops mean for a run: each return starts a new pass over the loop's steps."""

from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import networkx as nx

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Cycle(Generic[T]):
    """A loop, over step ids or indices. The first of its `beyond` steps ends it."""

    steps: frozenset[T]
    returns: frozenset[tuple[T, T]]
    rework: frozenset[T]
    beyond: frozenset[T]

    def restarts_at(self, step: T, done: Set[T]) -> bool:
        origins = {origin for origin, target in self.returns if target == step} & done
        is_again = step in done or origins & self.rework
        return bool(origins and is_again and self.beyond.isdisjoint(done))


class Unrolled(NamedTuple):
    """Each list has places in the run.

    A pass has the steps that stood as done when the run returned, or at its end. `first` is the run
    without its second and later rounds, and `repeated` has the repeats that no loop allows.
    """

    passes: list[list[int]]
    first: list[int]
    repeated: list[int]


def cycle(
    steps: Iterable[T], returns: Iterable[tuple[T, T]], rework: Iterable[T], order: "nx.DiGraph[T]"
) -> Cycle[T]:
    own = frozenset(steps)
    later = frozenset(other for step in own for other in nx.descendants(order, step))
    return Cycle(own, frozenset(returns), frozenset(rework), later - own)


def unroll(run: Sequence[T | None], cycles: Sequence[Cycle[T]]) -> Unrolled:
    """Of loops that return to the same step, the first given is taken."""
    found = Unrolled([], [], [])
    done: dict[T, int] = {}
    behind: set[T] = set()
    for at, step in enumerate(run):
        if step is None:
            continue
        if taken := next((one for one in cycles if one.restarts_at(step, done.keys())), None):
            found.passes.append(list(done.values()))
            done = {other: place for other, place in done.items() if other not in taken.steps}
            behind |= taken.steps
        if step in done:
            found.repeated.append(at)
            continue
        done[step] = at
        if step not in behind:
            found.first.append(at)
    found.passes.append(list(done.values()))
    return found
