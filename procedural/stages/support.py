"""How well a stretch of a transcript backs a wording."""

from collections.abc import Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.core.english import stems
from procedural.stages.passages import Document

_RAREST = 3  # Windows overlap, so a word that is said once is in about this many.
_LEAST_SAID = 0.15  # A transcript with fewer of the texts' words is in another language.
_UNRELATED = 0.1  # The mean of both measures runs about this far below the cosine.


def support(
    windows: Document, texts: Sequence[str], vectors: Vectors, verb_weight: float = 1
) -> Vectors:
    """`[w, t]` is the mean of two measures of window w against text t.

    One is their cosine, which knows synonyms but finds any talk of tires like any other. The other
    is the share of the text's words that the window has, weighted by their rarity here.
    A text's first word, its verb, weighs `verb_weight` times as much. Between two languages,
    only the cosine can speak.
    """
    wanted = [stems(text) for text in texts]
    columns = {stem: at for at, stem in enumerate(sorted(set().union(*wanted)))}
    said = _presence([stems(text) for text in windows.texts], columns)
    if windows.multilingual and said.any(axis=0).sum() < _LEAST_SAID * len(columns):
        return windows.vectors @ vectors.T - _UNRELATED
    rarity = np.log1p(len(said) / np.maximum(said.sum(axis=0), _RAREST))
    verbs = _presence([row[:1] for row in wanted], columns)
    weights = (_presence(wanted, columns) + (verb_weight - 1) * verbs) * rarity
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    scores: Vectors = (windows.vectors @ vectors.T + said @ weights.T) / 2
    return scores


def _presence(rows: Sequence[list[str]], columns: dict[str, int]) -> Vectors:
    present = np.zeros((len(rows), len(columns)), dtype=np.float32)
    for row, said in enumerate(rows):
        present[row, [columns[stem] for stem in said if stem in columns]] = 1
    return present
