"""The routes that step lists take through a task, and what each requires."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set

import numpy as np

from procedural.core.runs import Preconditions, Run, presence
from procedural.graph.methods import name_routes
from procedural.graph.tolerance import tolerated
from procedural.stages.cluster.methods import Method

Steps = frozenset[int]

MAX_ROUTES = 12
_FEWEST_RUNS = 3


def find_routes(
    runs: Mapping[str, Run], found: Preconditions, looped: Set[int], labels: Mapping[int, str]
) -> list[Method]:
    """The commonest first, or none if all take one. `labels` are in the order of the steps."""
    rivals = [found.alternatives.get(step, frozenset()) for step in range(len(labels))]
    contested = {step for step in labels if rivals[step] and step not in found.optional}
    deciding = contested | _in_blocks(list(runs.values()), found.optional - looped, len(labels))
    choices = {id: frozenset(deciding.intersection(run)) for id, run in runs.items()}

    def is_whole(choice: Steps) -> bool:
        return all((step in choice) != bool(rivals[step] & choice) for step in contested)

    ranked = sorted(Counter(choices.values()).items(), key=lambda one: (-one[1], sorted(one[0])))
    routes: list[Steps] = []
    for choice, count in ranked:
        like = [n for other, n in ranked if other in routes and len(other ^ choice) == 1]
        if count > max([1, *(tolerated(count + n) for n in like)]) and is_whole(choice):
            routes.append(choice)
    if not 1 < len(routes) <= MAX_ROUTES:
        return []
    nearest = {
        choice: min(routes, key=lambda route: (len(route ^ choice), len(choice - route)))
        for choice, _ in ranked
    }
    names = name_routes(routes, labels)
    methods = []
    for route, name in zip(routes, names, strict=True):
        ids = sorted(id for id, choice in choices.items() if nearest[choice] == route)
        having = Counter(step for id in ids for step in runs[id])
        steps = route | {s for s in labels if s not in deciding and not rivals[s] & route}
        usual = {s for s in steps if len(ids) - having[s] <= tolerated(len(ids))}
        required = (usual if len(ids) >= _FEWEST_RUNS else route) & found.optional
        methods.append(Method(name, ids, steps, frozenset(required)))
    return sorted(methods, key=lambda method: -len(method.sources))


def _in_blocks(runs: Sequence[Run], optional: Set[int], steps: int) -> set[int]:
    """Optional steps that are done together or not at all make a route, with no rival."""
    present = presence(runs, steps)[:, (own := sorted(optional))].astype(np.int64)
    both = present.T @ present
    either = both.diagonal()[:, None] + both.diagonal() - both
    tied = (either - both <= np.vectorize(tolerated, otypes=[float])(either)) & (
        both >= _FEWEST_RUNS
    )
    return {step for step, row in zip(own, tied, strict=True) if row.sum() > 1}
