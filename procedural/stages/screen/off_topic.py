"""Finding the sources that are not about the task.

The task's own words are the judge, and not the other sources, since strays can be the majority.
"""

from collections.abc import Mapping

import numpy as np

from procedural.core.settings import Screen
from procedural.stages.passages import Document

_BEST_PASSAGES = 3
_TELLING_CLOSENESS = 0.4  # A title that no source comes this close to says nothing of any.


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
