"""Which steps to do: to reach one step, or to finish the task by one method."""

from collections.abc import Set

from procedural.graph.precedence import Ids, Precedence

# Choosing among ORs that exclude each other is NP-hard. Learned graphs need a few hundred tries.
_TRIES = 20_000


def route(precedence: Precedence, goal: str, done: Set[str]) -> Ids | None:
    """The fewest steps that end with the goal and mix no methods. None if none were found."""
    steps, rivals = precedence.steps, precedence.rivals
    if goal in done:
        return frozenset()
    best: Ids | None = None
    partial = [] if rivals[goal] & done else [(frozenset([goal]), [goal])]
    for _ in range(_TRIES + len(steps)):
        if not partial:
            break
        chosen, unmet = partial.pop()
        if best is not None and len(chosen) >= len(best):
            continue
        if not unmet:
            best = chosen
            continue
        ways = [frozenset(term) - done - chosen for term in steps[unmet[0]].requires or [()]]
        ways.sort(key=lambda way: (len(way), -sum(steps[id].support for id in way)))
        for way in reversed(ways if ways[0] else ways[:1]):
            taken = chosen | way | done
            if not any(rivals[id] & taken for id in way):
                partial.append((chosen | way, [*unmet[1:], *sorted(way)]))
    return best


def remainder(precedence: Precedence, done: Set[str], *, optional: bool = False) -> Ids:
    """What is left of the task, by the best supported method that goes with what is done."""

    def priority(id: str) -> tuple[bool, bool, int]:
        step = precedence.steps[id]
        return step.optional, not precedence.rivals[id], -step.support

    chosen = frozenset(done)
    for id in sorted(precedence.steps, key=priority):
        if optional or not precedence.steps[id].optional:
            chosen |= route(precedence, id, chosen) or frozenset()
    return chosen - done


def left(precedence: Precedence, done: Set[str], passed: Set[str]) -> Ids:
    """What it takes to finish, even if methods were mixed or it is not known which was taken."""
    return remainder(precedence, precedence.one_method(done)) - done - passed
