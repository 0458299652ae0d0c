"""Speech recognisers get stuck, and write one phrase many times. People stop at about three."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from procedural.core.languages import UNSPACED

_TOKEN = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)\s*")
_PUNCTUATION = ".,!?;:…\"' "
_LONGEST_PHRASE = 60
_LOOP_REPEATS = {1: 8, 2: 5}  # By the words of a phrase. Of a longer one, 4.


def without_loops(texts: Sequence[str]) -> list[str]:
    """Of a loop, which may run through many texts, only the first round stays."""
    tokens = [(at, token) for at, text in enumerate(texts) for token in _TOKEN.findall(text)]
    numbers: dict[str, int] = {}
    forms = (token.casefold().strip(_PUNCTUATION) for _, token in tokens)
    words = np.array([numbers.setdefault(form, len(numbers)) for form in forms])
    kept = np.arange(len(words))
    for period in range(1, _LONGEST_PHRASE + 1):
        kept = kept[~_echoes(words[kept], period)]
    parts: list[list[str]] = [[] for _ in texts]
    for at, token in (tokens[number] for number in kept):
        parts[at].append(token)
    return ["".join(own).strip() for own in parts]


def _echoes(words: NDArray[np.int64], period: int) -> NDArray[np.bool_]:
    repeats = np.concatenate([[False], words[period:] == words[:-period], [False]])
    runs = np.flatnonzero(np.diff(repeats)).reshape(-1, 2)
    least = (_LOOP_REPEATS.get(period, 4) - 1) * period
    echoes = np.zeros(len(words), dtype=bool)
    for begin, stop in runs[runs[:, 1] - runs[:, 0] >= least]:
        echoes[begin + period + (stop - begin) % period : stop + period] = True
    return echoes
