"""Given key steps, each with the other ways of saying it that the language model offered."""

from collections.abc import Sequence

import numpy as np

from procedural.core.text import normal_form
from procedural.stages.passages import Document, KeyStep

_MOST = 4
_MIN_SIMILARITY = 0.2  # A weak model rambles, or copies the prompt's example.


def reworded(labels: Document, offers: Sequence[Document]) -> list[KeyStep]:
    taken = set(map(normal_form, labels.texts))
    steps = []
    for label, vector, offered in zip(labels.texts, labels.vectors, offers, strict=True):
        kept = [
            (text, other)
            for text, other in zip(offered.texts, offered.vectors, strict=True)
            if normal_form(text) not in taken and other @ vector >= _MIN_SIMILARITY
        ]
        texts, vectors = zip((label, vector), *kept[:_MOST], strict=True)
        steps.append(KeyStep(texts, np.array(vectors)))
    return steps
