"""Finding the sources that are not about the task.

The task's own words are the judge, and not the other sources, since strays can be the majority.
"""

from collections.abc import Collection, Mapping
from itertools import compress

import numpy as np

from procedural.backends.neighbours import unit
from procedural.backends.protocols import Vectors
from procedural.core.english import keywords, stems
from procedural.core.settings import Screen
from procedural.stages.passages import Document

_BEST_PASSAGES = 3
_TELLING_CLOSENESS = 0.4  # A title that no source comes this close to says nothing of any.
_SMALLEST_SIDE = 3


def far_from_task(task: Document, documents: Mapping[str, Document], settings: Screen) -> set[str]:
    """The documents that come nowhere near as close to the task's title as the best ones do."""
    closeness = {
        id: np.sort(document.vectors @ task.vectors[0])[-_BEST_PASSAGES:].mean()
        for id, document in documents.items()
    }
    best = np.quantile([0, *closeness.values()], 0.9, method="higher")
    if best < _TELLING_CLOSENESS:
        return set()
    return {id for id, value in closeness.items() if value < settings.min_closeness * best}


def doing_otherwise(
    task: Document, transcripts: Mapping[str, Document], settings: Screen
) -> set[str]:
    """The transcripts that share only a part of the task: they trim the tree, and it says plant.

    Those that say a word of the title and those that do not are usually alike. Where they form two
    camps, a transcript is a stray if it lacks the word and is nearer to the others that do.
    """
    kept = dict(transcripts)
    for word in keywords(task.texts[0]):
        says = np.array([_says(word, document.texts) for document in kept.values()], dtype=bool)
        if min(says.sum(), (~says).sum()) < _SMALLEST_SIDE:
            continue
        topics = unit(np.array([document.vectors.mean(axis=0) for document in kept.values()]))
        leaning = _likeness(topics, says) - _likeness(topics, ~says)
        ours, theirs = leaning[says].mean(), leaning[~says].mean()
        if ours - theirs >= settings.min_gap:
            kept = dict(compress(kept.items(), says | (leaning >= (ours + theirs) / 2)))
    return transcripts.keys() - kept.keys()


def _says(stem: str, texts: Collection[str]) -> bool:
    return any(stem in stems(text) for text in texts)


def _likeness(topics: Vectors, camp: np.ndarray) -> Vectors:
    """Each topic's cosine to the centre of the camp's other members."""
    centres = unit(topics[camp].sum(axis=0) - topics * camp[:, None])
    cosines: Vectors = (topics * centres).sum(axis=1)
    return cosines
