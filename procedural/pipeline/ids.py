"""Keeping the ids of steps from one build to the next."""

from collections import defaultdict
from collections.abc import Set

import numpy as np
from scipy.optimize import linear_sum_assignment

from procedural.core.text import normal_form
from procedural.graph.ids import new_id
from procedural.graph.model import TaskGraph
from procedural.stages.tagging import Tagging

_LEAST_SHARED = 0.3  # Of those of the one that has fewer.


def step_ids(tagging: Tagging, previous: TaskGraph | None = None) -> list[str]:
    """A distinct id for each step. No id of the previous graph goes to a different step."""
    kept = _inherited(tagging, previous) if previous else {}
    taken = {step.id for step in previous.steps} if previous else set()
    ids, labels = {}, tagging.labels
    # Of "A" and "a", the second must have the id "a", or that name would mean both.
    for at in sorted(range(len(labels)), key=lambda at: labels[at] != new_id(labels[at], ())):
        ids[at] = kept.get(at) or new_id(labels[at], taken)
        taken.add(ids[at])
    return [ids[at] for at in range(len(labels))]


def _inherited(tagging: Tagging, previous: TaskGraph) -> dict[int, str]:
    """One to one, by the wordings or else the quotes that a step shares with an earlier one."""
    forms = defaultdict(set, {old.id: {normal_form(old.label)} for old in previous.steps})
    quotes: dict[object, set[tuple[str, str]]] = defaultdict(set)  # By old id and by new index.
    for source in previous.sources:
        for mention in source.mentions:
            forms[mention.step or ""].add(normal_form(mention.text))
            quotes[mention.step].add((source.id, mention.quote))
    for id, tags in tagging.tags.items():
        for one in tags.occurrences:
            quotes[one.step].add((id, one.passage.quote))
    shared = np.zeros((len(tagging.steps), len(previous.steps)))
    for row, step in enumerate(tagging.steps):
        for column, old in enumerate(previous.steps):
            alike = max(_overlap(step.forms, forms[old.id]), _overlap(quotes[row], quotes[old.id]))
            shared[row, column] = alike + (step.label == old.label)
    pairs = np.transpose(linear_sum_assignment(shared, maximize=True)).tolist()
    return {at: previous.steps[old].id for at, old in pairs if shared[at, old] >= _LEAST_SHARED}


def _overlap(ours: Set[object], theirs: Set[object]) -> float:
    return len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
