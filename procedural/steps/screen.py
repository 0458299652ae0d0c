"""Finding the sources that are not about the task.

The task's own words are the judge, and not the other sources, since strays can be the majority.
"""

from collections.abc import Collection, Mapping

import numpy as np

from procedural.backends.neighbours import unit
from procedural.backends.protocols import Vectors
from procedural.settings import Screen
from procedural.steps.accounts import Account
from procedural.steps.words import stems, verb

_BEST_STATEMENTS = 3
_TELLING_CLOSENESS = 0.4  # A title that no source comes this close to says nothing of any.
_SMALLEST_SIDE = 3


def far_from_task(task: Account, accounts: Mapping[str, Account], settings: Screen) -> set[str]:
    """The accounts that come nowhere near as close to the task's title as the best ones do."""
    closeness = {
        id: np.sort(account.vectors @ task.vectors[0])[-_BEST_STATEMENTS:].mean()
        for id, account in accounts.items()
    }
    best = np.quantile([0, *closeness.values()], 0.9, method="higher")
    if best < _TELLING_CLOSENESS:
        return set()
    return {id for id, value in closeness.items() if value < settings.min_closeness * best}


def doing_otherwise(
    task: Account, transcripts: Mapping[str, Account], settings: Screen
) -> set[str]:
    """The transcripts that do something else with the task's object: they trim, and it says plant.

    Those that say the task's verb and those that do not are usually alike. Where they form two
    camps, each transcript goes to the nearer one, whatever it says itself.
    """
    action, ids = verb(task.texts[0]), list(transcripts)
    says = np.array([_says(action, transcripts[id].texts) for id in ids], dtype=bool)
    if min(says.sum(), (~says).sum()) < _SMALLEST_SIDE:
        return set()
    topics = unit(np.array([transcripts[id].vectors.mean(axis=0) for id in ids]))
    leaning = _likeness(topics, says) - _likeness(topics, ~says)
    ours, theirs = leaning[says].mean(), leaning[~says].mean()
    if ours - theirs < settings.min_gap:
        return set()
    return {id for id, value in zip(ids, leaning, strict=True) if value < (ours + theirs) / 2}


def _says(stem: str, texts: Collection[str]) -> bool:
    return any(stem in stems(text) for text in texts)


def _likeness(topics: Vectors, camp: np.ndarray) -> Vectors:
    """Each topic's cosine to the centre of the camp's other members."""
    centres = unit(topics[camp].sum(axis=0) - topics * camp[:, None])
    cosines: Vectors = (topics * centres).sum(axis=1)
    return cosines
