"""How well a stretch of a transcript backs a wording."""

import re
from collections.abc import Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.steps.accounts import Account
from procedural.steps.windows import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_ARTICLES = ("a", "an", "the")  # No longer list: "on", "off" and "up" are what steps differ in.
_STEM_LETTERS = 4
_RAREST = 3  # Windows overlap, so a word that is said once is in about this many.


def support(
    windows: Account, texts: Sequence[str], vectors: Vectors, verb_weight: float = 1
) -> Vectors:
    """`[w, t]` is the mean of two measures of window w against text t.

    One is their cosine, which knows synonyms but finds any talk of tires like any other. The other
    is the share of the text's words that the window has, weighted by their rarity here.
    A text's first word, its verb, weighs `verb_weight` times as much.
    """
    wanted = [_stems(text) for text in texts]
    columns = {stem: at for at, stem in enumerate(sorted(set().union(*wanted)))}
    said = _presence([_stems(text) for text in windows.texts], columns)
    rarity = np.log1p(len(said) / np.maximum(said.sum(axis=0), _RAREST))
    verbs = _presence([stems[:1] for stems in wanted], columns)
    weights = (_presence(wanted, columns) + (verb_weight - 1) * verbs) * rarity
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    scores: Vectors = (windows.vectors @ vectors.T + said @ weights.T) / 2
    return scores


def _stems(text: str) -> list[str]:
    words = _WORD.findall(text.casefold())
    return [word[:_STEM_LETTERS] for word in words if word not in _ARTICLES]


def _presence(rows: Sequence[list[str]], columns: dict[str, int]) -> Vectors:
    present = np.zeros((len(rows), len(columns)), dtype=np.float32)
    for row, stems in enumerate(rows):
        present[row, [columns[stem] for stem in stems if stem in columns]] = 1
    return present
