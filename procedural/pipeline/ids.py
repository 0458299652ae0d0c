"""Keeping the ids of steps from one build to the next."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from procedural.core.text import normal_form
from procedural.graph.ids import new_id
from procedural.graph.model import TaskGraph
from procedural.stages.passages import KeyStep

_LEAST_SHARED = 0.3  # Of the wordings of the one that has fewer.


def step_ids(steps: Sequence[KeyStep], previous: TaskGraph | None = None) -> list[str]:
    """A distinct id for each step. No id of the previous graph goes to a different step."""
    kept = _inherited(steps, previous) if previous else {}
    taken = {step.id for step in previous.steps} if previous else set()
    ids = []
    for at, step in enumerate(steps):
        ids.append(kept.get(at) or new_id(step.label, taken))
        taken.add(ids[-1])
    return ids


def _inherited(steps: Sequence[KeyStep], previous: TaskGraph) -> dict[int, str]:
    """One to one, by the wordings that a step shares with one of the previous graph."""
    forms = defaultdict(set, {old.id: {normal_form(old.label)} for old in previous.steps})
    for source in previous.sources:
        for mention in source.mentions:
            forms[mention.step or ""].add(normal_form(mention.text))
    shared = np.zeros((len(steps), len(previous.steps)))
    for row, step in enumerate(steps):
        for column, old in enumerate(previous.steps):
            fewer = min(len(step.forms), len(forms[old.id]))
            same_label = step.label == old.label
            shared[row, column] = len(step.forms & forms[old.id]) / fewer + same_label
    pairs = np.transpose(linear_sum_assignment(shared, maximize=True)).tolist()
    return {at: previous.steps[old].id for at, old in pairs if shared[at, old] >= _LEAST_SHARED}
