"""Which of the proposed steps the sources' quotes bear out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from procedural.core.english import stems
from procedural.core.records import Source
from procedural.stages.tagging import Tagging

_FEWEST_FOR_THREE = 8  # Sources. Among so many, two can agree on a quirk.


def sources_needed(sources: int, share: float = 0, *, searched: bool = False) -> int:
    """How many of so many sources make a step. Of one or two, none can be called an outlier.

    A search finds under half of the quotes that a reader would, so it takes more sources to ask 3.
    """
    floor = 1 if sources <= 2 else 2 if sources < _FEWEST_FOR_THREE * (1 + searched) else 3
    return max(floor, math.ceil(share * sources))


def prune(tagging: Tagging, groups: Iterable[Sequence[str]], share: float) -> Tagging:
    """Keep the steps that enough sources of some group tell, such as those of one method.

    A safety step needs only two sources, and a given step none.
    """
    support, kept = tagging.support(), set[int]()
    for ids in groups:
        needed = sources_needed(len(ids), share, searched=tagging.is_searched)
        kept.update(step for step, count in tagging.support(ids).items() if count >= needed)
    kept.update(
        at for at, s in enumerate(tagging.steps) if s.given or (s.safety and support[at] > 1)
    )
    return tagging.keeping(kept)


def with_spoken_options(tagging: Tagging, sources: Iterable[Source]) -> Tagging:
    """An option stays only if some source has all its words."""
    if not any(step.options for step in tagging.steps):
        return tagging
    texts = (" ".join([s.transcript, *(line.gist for line in s.steps or ())]) for s in sources)
    said = [set(stems(text)) for text in texts]
    steps = []
    for step in tagging.steps:
        options = tuple(o for o in step.options if any(own.issuperset(stems(o)) for own in said))
        steps.append(replace(step, options=options if len(options) > 1 else ()))
    return replace(tagging, steps=steps)


def merge_pairs(tagging: Tagging, pairs: Iterable[tuple[int, int]]) -> Tagging:
    """The given or else the better supported step keeps its label. Two given ones stay two."""
    steps, support, joined = (
        tagging.steps,
        tagging.support(),
        DisjointSet(range(len(tagging.steps))),
    )
    for a, b in pairs:
        if sum(steps[member].given for member in joined.subset(a) | joined.subset(b)) <= 1:
            joined.merge(a, b)
    return tagging.regrouped(
        [
            sorted(group, key=lambda step: (not steps[step].given, -support[step], step))
            for group in sorted(joined.subsets(), key=min)
        ]
    )
