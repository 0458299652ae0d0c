"""How likely a person's own words are to mean each step.

A logistic model weighs several measures, and the benchmark `matching_weights` fits it. An encoder
puts "tighten the nuts" as close to "loosen the nuts" as a true rewording, and cannot tell 2 cups
from 3. So words must also agree with the step in their action, direction and numbers.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer

from procedural.backends.protocols import Vectors
from procedural.core.english import OPPOSITES, directions, negations, stems, verb, words

Table = NDArray[np.float64]  # `[text, step]`

_INTERCEPT = -3.8
_WEIGHTS = {"closest": -3.2, "mean": 3.9, "vote": 4.2, "lead": 5.2, "action": 2.6, "other": -2.2}
# Labels alone give lower chances than many wordings do, at the same rate of mistakes.
_SURE_BY_WORDINGS, _SURE_BY_LABELS = 0.84, 0.64
_UNRELATED, _SAME_ACTION, _CONTRARY = 0.3, 0.6, 0.2
_RIDGE, _WORD_WEIGHT = 0.5, 0.5
_NOT_DONE = re.compile(r"\b(?:(?:did|have|has)(?:n['’]?t| not)|forgot|skip(?:ped)?)\b", re.I)
_WORD_COUNTS = HashingVectorizer(analyzer=stems, binary=True)


class Guess(NamedTuple):
    chances: Table  # Of each step.
    step: int | None  # If it is beyond doubt.


class Matcher:
    """`steps` has each step's wordings, its label first. `others` are known to mean no step."""

    def __init__(
        self,
        steps: Sequence[Sequence[str]],
        others: Sequence[str],
        encode: Callable[[Sequence[str]], Vectors],
    ) -> None:
        self._steps, self._encode = steps, encode
        known = [*(wording for own in steps for wording in own), *others]
        self._sizes = np.array(list(map(len, steps)))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._vectors, self._actions = self._embed(known)
        self._words = _WORD_COUNTS.transform(known)
        self._verbs = [set(map(verb, own)) for own in steps]
        members = np.zeros((len(known), len(steps)))
        members[: self._sizes.sum()] = np.repeat(np.eye(len(steps)), self._sizes, axis=0)
        kernel = self._kernel(known, self._vectors @ self._vectors.T)
        self._votes = np.linalg.solve(kernel + _RIDGE * np.eye(len(known)), members)

    def guess(self, texts: Sequence[str]) -> list[Guess]:
        measures = self.measures(texts)
        chances = expit(_INTERCEPT + sum(w * measures[name] for name, w in _WEIGHTS.items()))
        chances *= measures["closest"] >= _UNRELATED
        least = _SURE_BY_WORDINGS if np.median(self._sizes) > 2 else _SURE_BY_LABELS
        guesses = []
        for text, own, actions in zip(texts, chances, measures["action"], strict=True):
            for at in np.flatnonzero(own >= _CONTRARY).tolist():
                own[at] *= _CONTRARY if _contradicts(text, self._steps[at][0]) else 1
            best = int(own.argmax())
            is_sure = (
                own[best] >= least
                and (actions[best] >= _SAME_ACTION or self._verbs[best] & set(stems(text)))
                and not self._fits_several(text)
            )
            guesses.append(Guess(own, best if is_sure else None))
        return guesses

    def measures(self, texts: Sequence[str]) -> dict[str, Table]:
        vectors, actions = self._embed(texts)
        cosines, own = vectors @ self._vectors.T, slice(self._sizes.sum())
        closest = np.maximum.reduceat(cosines[:, own], self._starts, axis=1)
        mean = np.add.reduceat(cosines[:, own], self._starts, axis=1) / self._sizes
        both = (closest + mean) / 2
        second, best = np.sort(np.pad(both, ((0, 0), (1, 0))), axis=1).T[-2:, :, None]
        no_step = cosines[:, own.stop :].max(axis=1, initial=0, keepdims=True)
        return {
            "closest": closest,
            "mean": mean,
            "vote": self._kernel(texts, cosines) @ self._votes,  # Kernel ridge regression.
            "lead": both - np.where(both == best, second, best),
            "action": np.maximum.reduceat(actions @ self._actions[own].T, self._starts, axis=1),
            "other": (no_step - closest).clip(0),
        }

    def _embed(self, texts: Sequence[str]) -> tuple[Vectors, Vectors]:
        """Each text, and its verb apart from the things that would outweigh it."""
        actions = [f"to {next(iter(words(text)), '')} something" for text in texts]
        distinct, places = np.unique(actions, return_inverse=True)
        vectors = self._encode([*texts, *distinct.tolist()])
        return vectors[: len(texts)], vectors[len(texts) :][places]

    def _kernel(self, texts: Sequence[str], cosines: Vectors) -> Table:
        shared = (_WORD_COUNTS.transform(texts) @ self._words.T).toarray()
        kernel: Table = np.exp(2 * (cosines - 1)) + _WORD_WEIGHT * shared
        return kernel

    def _fits_several(self, text: str) -> bool:
        """As "the nuts" does, whichever of "loosen the nuts" and "remove the nuts" is closer."""
        said = set(stems(text))
        return sum(said <= set(stems(label)) for label, *_ in self._steps) > 1


def _contradicts(text: str, label: str) -> bool:
    ours, theirs = (_ways(one, {verb(text), verb(label)}) for one in (text, label))
    numbers = [set(re.findall(r"\d+", one)) for one in (text, label)]
    return (
        any(theirs.get(axis) == -way for axis, way in ours.items())
        or _is_denied(text) != _is_denied(label)
        or bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])
    )


def _ways(text: str, verbs: set[str]) -> dict[str, int]:
    said = set(stems(text))
    ways = {
        plus: bool(said & set(stems(plus))) - bool(said & set(stems(minus)))
        for plus, minus in OPPOSITES
    }
    return directions(text, verbs) | {axis: way for axis, way in ways.items() if way}


def _is_denied(text: str) -> bool:
    return bool(negations(text) or _NOT_DONE.search(text))
