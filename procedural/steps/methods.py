"""Steps of different methods, as transcripts show them: one cleans with this, another with that.

That a transcript lacks a step says little, since people do more than they say. But one that uses a
thing nearly always names it somewhere. So two steps are rivals if they do the same with different
things, and few transcripts name both things.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from procedural.runs import Run, presence
from procedural.steps.accounts import KeyStep
from procedural.steps.words import stems, things, verb

_FEWEST_NAMERS = 3
_MAX_SHARE = 0.6  # A thing that more transcripts name belongs to the task, and not to a method.
_MAX_OVERLAP = 1 / 3
_ALIKE = 0.45


def rival_methods(
    transcripts: Sequence[str], steps: Sequence[KeyStep], lists: Sequence[Run]
) -> NDArray[np.bool_]:
    """`[a, b]` is whether steps a and b are of different methods. No step list has both."""
    vocabularies = [set(stems(text)) for text in transcripts]
    used = [set(things(step.label)) for step in steps]
    namers = {
        thing: {at for at, said in enumerate(vocabularies) if thing in said}
        for thing in set().union(*used)
    }
    usable = {
        t for t, at in namers.items() if _FEWEST_NAMERS <= len(at) <= _MAX_SHARE * len(transcripts)
    }
    marks = [min(own & usable, key=lambda t: (len(namers[t]), t), default=None) for own in used]

    rivals = np.zeros((len(steps), len(steps)), dtype=bool)
    for (a, one), (b, other) in combinations(enumerate(marks), 2):
        if one and other and _alike(steps[a], steps[b]):
            both = len(namers[one] & namers[other])
            if both <= _MAX_OVERLAP * min(len(namers[one]), len(namers[other])):
                ours = [one in own and other not in own for own in used]
                theirs = [other in own and one not in own for own in used]
                rivals[np.ix_(ours, theirs)] = True
    listed = presence(lists, len(steps))
    apart: NDArray[np.bool_] = (rivals | rivals.T) & ~(listed.T @ listed)
    return apart


def _alike(one: KeyStep, other: KeyStep) -> bool:
    return verb(one.label) == verb(other.label) or one.vectors[0] @ other.vectors[0] >= _ALIKE
