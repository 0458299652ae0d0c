"""Steps of different methods, as transcripts show them: one works with this stuff, one with that.

That a transcript lacks a step says little, since people do more than they say. But one that uses a
substance nearly always names it somewhere. So two substances stand for two methods if few
transcripts name both. Tools do not, since people use a brush and a cloth and mention only one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from textblob.en import tag

from procedural.core.english import stems, words
from procedural.core.runs import Run, presence
from procedural.stages.cluster.wordings import Group, Wordings
from procedural.stages.passages import KeyStep

_FEWEST_NAMERS = 2
_MAX_SHARE = 0.6  # What more transcripts name belongs to the task, and not to a method.
_MAX_OVERLAP = 1 / 3
_MAX_COUNTED = 0.25  # Of the times that it is said. People say "a brush", but seldom "a soap".
_COUNTED = re.compile(r"\ban? (?!little|bit|lot)(?=(\w+(?: (?!of\b)\w+)?))|(\w+[^\Ws]s)\b")
_TRAILING_CLAUSE = re.compile(r", (?:\w+ing|but|so|which)\b(?<!using)")  # ", leaving room"
_MEANS = re.compile(
    r"(?:.*\b(?:with|using)|use|apply|spray|spread|sprinkle|mix|soak\b.*\bin) (?P<means>.*?)"
    r"(?:\b(?:to|on|onto|in|into|over|around|down|for|until|if|when)\b|$)"
)


class Substances:
    """The uncountable things that some transcripts name, and most do not."""

    def __init__(self, transcripts: Sequence[str]) -> None:
        namers, said, counted = defaultdict(set), Counter[str](), Counter[str]()
        for at, text in enumerate(transcripts):
            said.update(own := stems(text))
            counted.update(stems(" ".join(map("".join, _COUNTED.findall(text.casefold())))))
            for stem in own:
                namers[stem].add(at)
        self._namers = {
            stem: found
            for stem, found in namers.items()
            if _FEWEST_NAMERS <= len(found) <= _MAX_SHARE * len(transcripts)
            and counted[stem] <= _MAX_COUNTED * said[stem]
        }

    def used_in(self, step: str) -> frozenset[str]:
        """The stems of those that the step is done with."""
        clause = _TRAILING_CLAUSE.split(step)[0]
        found = _MEANS.match(" ".join(words(clause))) if self._namers else None
        nouns = [word for word, kind in tag(found["means"]) if kind == "NN"] if found else []
        return frozenset(stems(" ".join(nouns))).intersection(self._namers)

    def differ(self, ours: frozenset[str], theirs: frozenset[str]) -> bool:
        pairs = ((self._namers[a], self._namers[b]) for a, b in product(ours, theirs))
        apart = (len(a & b) <= _MAX_OVERLAP * min(len(a), len(b)) for a, b in pairs)
        return ours.isdisjoint(theirs) and any(apart)


def split_by_method(group: Group, wordings: Wordings, substances: Substances) -> list[Group]:
    """A group that does one thing with rival substances, as a group for each."""
    used = {member: substances.used_in(wordings.texts[member]) for member in group}
    parts: list[Group] = []
    for member in sorted(group, key=lambda member: not used[member]):
        suiting = [
            part
            for part in parts
            if not any(substances.differ(used[member], used[other]) for other in part)
        ]
        if suiting:
            max(suiting, key=lambda p: wordings.centre(p) @ wordings.vectors[member]).append(member)
        else:
            parts.append([member])
    return parts


def rival_methods(
    steps: Sequence[KeyStep], substances: Substances, lists: Sequence[Run]
) -> NDArray[np.bool_]:
    """`[a, b]` is whether steps a and b are of different methods. No step list has both."""
    named = [set(stems(step.label)) for step in steps]
    rivals = np.zeros((len(steps), len(steps)), dtype=bool)
    for one, other in combinations({substances.used_in(step.label) for step in steps}, 2):
        if substances.differ(one, other):
            ours = [bool(one & own) and not other & own for own in named]
            theirs = [bool(other & own) and not one & own for own in named]
            rivals[np.ix_(ours, theirs)] = True
    listed = presence(lists, len(steps))
    apart: NDArray[np.bool_] = (rivals | rivals.T) & ~(listed.T @ listed)
    return apart


def of_other_methods(
    transcripts: Mapping[str, str], steps: Sequence[KeyStep], substances: Substances
) -> dict[str, list[int]]:
    """For each transcript, the steps that have a rival and use what it never names."""
    contested = np.flatnonzero(rival_methods(steps, substances, []).any(axis=0)).tolist()
    used = {step: own for step in contested if (own := substances.used_in(steps[step].label))}
    return {
        id: [step for step, own in used.items() if own.isdisjoint(stems(text))]
        for id, text in transcripts.items()
    }
