"""At `normal`: of all the wordings that were proposed, those that the transcripts bear out best.

Two wordings are one step if they land on the same lines, however unlike their words are.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import is_vague, keywords, things, verb
from procedural.core.hashing import digest
from procedural.core.settings import Granularity
from procedural.stages.align.reranking import Array, BestLines, best_lines
from procedural.stages.cluster.linkage import opposites
from procedural.stages.cluster.pruning import sources_needed
from procedural.stages.cluster.wordings import Wordings
from procedural.stages.passages import Document, KeyStep, embed_steps

_MOST_JUDGES = 48  # Transcripts.
_TOLD = 0.35  # The chance from which a line counts for a wording.
_SAME_STEP = {"coarse": 0.1, "normal": 0.3, "fine": 0.5}
_NESTED_BONUS = 0.45
_SYNONYM, _LISTED_WEIGHT, _THING_WEIGHT = 0.7, 0.5, 0.2


def choose_steps(
    task: str,
    settled: Sequence[KeyStep],
    proposals: Mapping[str, Document],
    transcripts: Mapping[str, Document],
    granularity: Granularity,
    outputs: ModelOutputs,
) -> list[KeyStep]:
    """The settled steps, then each proposed one that is told and is none of those before it."""
    wordings, proposers = Wordings.of(list(proposals.values())), list(proposals)
    steps = embed_steps(settled, outputs) if settled else []
    steps += [
        KeyStep((text,), vector[None], listed_by=frozenset(proposers[n] for n in users))
        for text, vector, users in zip(
            wordings.texts, wordings.vectors, wordings.documents, strict=True
        )
    ]
    labels, title = [step.label for step in steps], set(keywords(task))
    judges = {id: transcripts[id] for id in sorted(transcripts, key=digest)[:_MOST_JUDGES]}
    found = best_lines(judges, steps, outputs, distinct=False)
    own_things = [set(things(label)) - title for label in labels]
    told = found.chances * (found.chances >= _TOLD) * _named(own_things, judges.values())

    alike = _same_moments(found, told) + _NESTED_BONUS * _nested(labels, own_things)
    alike[opposites(labels)] = -np.inf
    listed = [(wordings.vectors @ step.vectors[0] > _SYNONYM) @ wordings.counts for step in steps]
    merits = np.log(told.sum(axis=0) + 0.5) + _LISTED_WEIGHT * np.log(np.maximum(listed, 1))
    merits += [_THING_WEIGHT * (min(2, len(things(label))) or -3) for label in labels]

    chosen, needed = list(range(len(settled))), sources_needed(len(judges), searched=True)
    for at in sorted(range(len(settled), len(steps)), key=lambda at: -merits[at].round(4)):
        is_new = (alike[at, chosen] < _SAME_STEP[granularity]).all()
        if is_new and np.count_nonzero(told[:, at]) >= needed and not is_vague(labels[at], task):
            chosen.append(at)
    return [steps[at] for at in chosen]


def _named(own_things: Sequence[set[str]], transcripts: Collection[Document]) -> Array:
    """`[transcript, step]` is whether it says half of the step's things anywhere."""
    said = [set[str]().union(*lines.said) for lines in transcripts]
    return np.array([[2 * len(own & words) >= len(own) for own in own_things] for words in said])


def _nested(labels: Sequence[str], own_things: Sequence[set[str]]) -> Array:
    """`[a, b]` is whether one step is the other with more words, as "Sand" and "Sand the edges"."""
    steps = list(zip(map(verb, labels), own_things, strict=True))
    return np.array([[v == w and (a <= b or b <= a) for w, b in steps] for v, a in steps])


def _same_moments(found: BestLines, told: Array) -> Array:
    """The share of the rarer step's lines that both have, less the distance between the steps."""
    shared = np.zeros((told.shape[1],) * 2)
    for lines, chances, own in zip(found.lines, found.chances, told, strict=True):
        both = (lines[:, None] == lines) & (own[:, None] + own > 0)
        shared += both * np.minimum.outer(chances, chances)
    places = np.average(found.places, axis=0, weights=found.chances**2 + 1e-6)
    rarer = np.minimum.outer(told.sum(axis=0), told.sum(axis=0))
    same: Array = shared / (rarer + 0.5) - abs(places[:, None] - places)
    return same
