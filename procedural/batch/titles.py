"""`batch --group`: which titles are of one task."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from procedural.backends.models import Models
from procedural.backends.neighbours import unit
from procedural.batch.plan import Plan
from procedural.batch.retry import Attempts
from procedural.core.english import directions, verb
from procedural.core.errors import InputError
from procedural.core.text import normal_form
from procedural.stages.cluster.neighbour_graph import group_alike

_COST_PER_LETTER = 0.003  # Of two titles that are about as typical, the shorter names the task.


def group_titles(
    plan: Plan, counts: Mapping[str, int], attempts: Attempts
) -> Iterator[tuple[str, str]]:
    """Each title with the most typical of its group. `counts` has the sources of each."""
    pairs: list[tuple[str, str]] = []
    if cause := attempts.run(lambda: pairs.extend(_grouped(plan, counts))):
        raise InputError(f"The titles could not be grouped. {cause}")
    return iter(pairs)


def _grouped(plan: Plan, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    spellings = defaultdict(list)
    for title in sorted(counts):
        spellings[_gist(title)].append(title)
    gists = list(spellings)
    vectors = unit(Models(plan.settings).encoder.encode(gists))
    verbs = set(map(verb, gists))
    ways = [directions(gist, verbs) for gist in gists]
    for group in group_alike(vectors, plan.settings.cluster.title_similarity, ways):
        weights = [sum(map(counts.__getitem__, spellings[gists[at]])) for at in group]
        merits = vectors[group] @ np.average(vectors[group], axis=0, weights=weights)
        merits -= _COST_PER_LETTER * np.array([len(gists[at]) for at in group])
        name = min(spellings[gists[group[int(merits.round(5).argmax())]]], key=len)
        yield from ((title, name) for at in group for title in spellings[gists[at]])


def _gist(title: str) -> str:
    """All titles that say "how to" would look a little alike."""
    form = normal_form(title)
    return re.sub(r"^.*?\bhow (to|do (i|you)) ", "", form) or form
