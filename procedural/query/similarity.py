"""Which step a person's own words mean, and whether that is beyond doubt.

An encoder puts "tighten the nuts" as close to "loosen the nuts" as a true rewording, and cannot
tell 2 cups from 3. So a match must also agree with the step's label in direction and in numbers.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.core.english import directions, negations, stems, verb
from procedural.stages.passages import KeyStep

# The closer a step is, the less it must lead the next by.
_SURE = ((0.65, 0.15), (0.9, 0.08))

_COMPARED = 8  # Only the closest steps are worth the slower checks.
_OTHER_VERB, _CONTRARY = 0.05, 0.3
_OPPOSITES = (
    ("tighten", "loosen"),
    ("raise lift", "lower"),
    ("add attach insert install mount", "remove detach"),
    ("fill", "empty drain"),
    ("heat warm", "cool chill"),
    ("freeze", "thaw"),
    ("wet", "dry"),
    ("inflate", "deflate"),
    ("increase", "decrease reduce"),
    ("push", "pull"),
    ("enable", "disable"),
    ("enter", "leave exit"),
)
_NOT_DONE = re.compile(r"\b(?:(?:did|have|has)(?:n['’]?t| not)|forgot|skip(?:ped)?)\b", re.I)


def scores(text: str, vector: Vectors, steps: Sequence[KeyStep]) -> list[float]:
    """For each step, the cosine of its label or closest wordings, less what speaks against it."""
    cosines = [step.vectors @ vector for step in steps]
    said, found = set(stems(text)), [0.0] * len(steps)
    for at in np.argsort([-own.max() for own in cosines])[:_COMPARED]:
        other_verb = np.array([verb(wording) not in said for wording in steps[at].wordings])
        own = cosines[at] - _OTHER_VERB * other_verb
        closeness = max(own[0], np.sort(own)[-2:].mean())  # One stray wording is not enough.
        found[at] = float(closeness) - _CONTRARY * _contradicts(text, steps[at].label)
    return found


def is_sure(ranked: Sequence[float]) -> bool:
    best, second, *_ = *ranked, 0.0, 0.0
    return any(best >= score and best - second >= lead for score, lead in _SURE)


def fits_several(text: str, labels: Iterable[str]) -> bool:
    """As "the nuts" does, whichever of "loosen the nuts" and "remove the nuts" is closer."""
    said = set(stems(text))
    return sum(said <= set(stems(label)) for label in labels) > 1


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
        for plus, minus in _OPPOSITES
    }
    return directions(text, verbs) | {axis: way for axis, way in ways.items() if way}


def _is_denied(text: str) -> bool:
    return bool(negations(text) or _NOT_DONE.search(text))
