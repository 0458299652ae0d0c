"""Learning from the corpus itself how its speakers talk while they do each step.

A ridge regression maps a window, with those around it, to where the steps were first placed. Each
transcript is scored by a model of the others alone, or it would only be told its own guesses.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.linalg import solve
from scipy.ndimage import gaussian_filter1d
from sklearn.feature_extraction.text import TfidfVectorizer

from procedural.backends.protocols import Vectors
from procedural.core.english import stems
from procedural.core.hashing import digest
from procedural.stages.passages import Document

_FOLDS = 4
_TERMS = 600
_CONTEXT_WINDOWS = 2
_RIDGE_PER_WINDOW = 0.03


def learned_scores(
    transcripts: Mapping[str, Document], placed: Mapping[str, Vectors]
) -> dict[str, Vectors]:
    """`[w, s]` is how far window w stands out for step s, in standard deviations."""
    terms = TfidfVectorizer(analyzer=_terms, max_features=_TERMS, dtype=np.float32)
    terms.fit(text for document in transcripts.values() for text in document.texts)
    ids = sorted(transcripts, key=digest)
    folds = [ids[start::_FOLDS] for start in range(_FOLDS)]

    def sums(fold: list[str]) -> tuple[Vectors, Vectors]:
        gram: Any = 0
        cross: Any = 0
        for id in fold:
            features = _features(transcripts[id], terms)
            gram += features.T @ features
            cross += features.T @ placed[id]
        return np.asarray(gram), np.asarray(cross)

    grams, crosses = (np.array(parts) for parts in zip(*map(sums, folds), strict=True))
    ridge = _RIDGE_PER_WINDOW * sum(map(len, placed.values())) * np.eye(grams.shape[1], dtype="f")
    scores: dict[str, Vectors] = {}
    for fold, gram, cross in zip(folds, grams, crosses, strict=True):
        weights = solve(grams.sum(0) - gram + ridge, crosses.sum(0) - cross, assume_a="pos")
        scores |= {id: _features(transcripts[id], terms) @ weights for id in fold}
    deviation = np.concatenate(list(scores.values())).std(axis=0).clip(1e-9)
    return {id: scores[id] / deviation for id in transcripts}


def _terms(text: str) -> list[str]:
    single = stems(text)
    return ["", *single, *map(" ".join, pairwise(single))]  # The vocabulary may not be empty.


def _features(document: Document, terms: TfidfVectorizer) -> Vectors:
    own = np.hstack([document.vectors, terms.transform(document.texts).toarray()])
    own -= own.mean(axis=0)  # What a speaker always says tells nothing of the step.
    return np.hstack([own, gaussian_filter1d(own, _CONTEXT_WINDOWS, axis=0)])
