"""How long steps take and how long cases wait, from the times in a log."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from procedural.graph.model import Mention, Spread, TaskGraph

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def with_times(graph: TaskGraph) -> TaskGraph:
    """An edge's wait runs from the earlier step's latest end to the later one's first start."""
    if not any(source.began for source in graph.sources):
        return graph
    parents = {step.id: step.predecessors for step in graph.steps}
    durations, waits = defaultdict(list), defaultdict(list)
    for mentions in _timed(graph):
        ended: dict[str, float] = {}
        for said in mentions:
            if said.step and said.start is not None:
                for parent in () if said.step in ended else ended.keys() & parents[said.step]:
                    waits[parent, said.step].append(max(0.0, said.start - ended[parent]))
                ended[said.step] = said.start if said.end is None else said.end
                if said.end is not None:
                    durations[said.step].append(said.end - said.start)
    steps = (s.model_copy(update={"duration": _spread(durations[s.id])}) for s in graph.steps)
    edges = (e.model_copy(update={"wait": _spread(waits[e.earlier, e.later])}) for e in graph.edges)
    return graph.model_copy(update={"steps": tuple(steps), "edges": tuple(edges)})


def time_spent(graph: TaskGraph) -> dict[str, tuple[float, float]]:
    """For each step, the seconds that all cases spent waiting for it, and doing it."""
    waited, worked = defaultdict[str, float](float), defaultdict[str, float](float)
    for mentions in _timed(graph):
        busy_until = 0.0
        for said in mentions:
            start = max(busy_until, said.start or 0)
            if said.step:
                waited[said.step] += start - busy_until
                worked[said.step] += max(start, said.end or 0) - start
            busy_until = max(start, said.end or 0)
    return {id: (waited[id], worked[id]) for id in waited}


def in_words(seconds: float) -> str:
    unit, size = next((one for one in _UNITS if seconds >= 1.5 * one[1]), _UNITS[-1])
    return f"{round(seconds / size, 1 if seconds < 10 * size else 0):g} {unit}"


def spread_in_words(spread: Spread) -> str:
    low, high = in_words(spread.low), in_words(spread.high)
    return in_words(spread.median) + (f" (mostly {low} to {high})" if low != high else "")


def _timed(graph: TaskGraph) -> Iterator[Sequence[Mention]]:
    return (source.mentions for source in graph.sources if source.used and source.began)


def _spread(seconds: Sequence[float]) -> Spread | None:
    if not seconds:
        return None
    low, median, high = np.quantile(seconds, [0.1, 0.5, 0.9]).round(3).tolist()
    return Spread(median=median, low=low, high=high, count=len(seconds))
