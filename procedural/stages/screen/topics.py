"""At `normal`: groups of transcripts that talk alike, and those that may be of another job.

The task's title decides which group is right, and not its size, since strays can be the majority.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from procedural.backends.neighbours import unit
from procedural.core.english import keywords
from procedural.core.hashing import digest
from procedural.stages.passages import Document
from procedural.stages.tagging import Tagging

_FEWEST_SOURCES, _MOST_CLUSTERED = 6, 2000
_SMALLEST_WITNESS = 0.15  # Of the sources, for a group whose words may be held against another.
_FAR_FEWER = 0.85
_MOST_OF_A_METHOD, _LARGEST_METHOD = 0.6, 0.75
_NEARLY_ALL, _SHORTFALL = 0.85, 0.35


@dataclass(frozen=True)
class Topic:
    """A `doubted` one often lacks a word of the title that nearly all of the best topic say."""

    sources: list[str]
    doubted: bool = False


def find_topics(task: str, transcripts: Mapping[str, Document]) -> list[Topic]:
    ids = list(transcripts)
    if len(ids) < _FEWEST_SOURCES:
        return [Topic(ids)] if ids else []
    groups = _clusters(transcripts)
    title = keywords(task)
    said = {id: set[str]().union(*transcripts[id].said) for id in ids}
    shares = np.array([[np.mean([w in said[id] for id in g]) for w in title] for g in groups])
    large = np.array([len(group) >= max(3, _SMALLEST_WITNESS * len(ids)) for group in groups])
    merits = (shares.sum(axis=1) + shares[:, :1].sum(axis=1)) * large  # The verb counts twice.
    best = shares[merits.argmax()] * large.any()
    doubted = ((best >= _NEARLY_ALL) & (best - shares >= _SHORTFALL)).any(axis=1)
    return [Topic(group, bool(doubt)) for group, doubt in zip(groups, doubted, strict=True)]


def other_jobs(topics: Sequence[Topic], tagging: Tagging) -> list[str]:
    """The sources of the doubted topics that tell far fewer of the steps than the others do."""

    def steps_told(ids: Sequence[str]) -> float:
        return sum(map(len, tagging.runs(ids))) / len(ids)

    trusted = [id for topic in topics if not topic.doubted for id in topic.sources]
    return [
        id
        for topic in topics
        if topic.doubted and steps_told(topic.sources) < _FAR_FEWER * steps_told(trusted)
        for id in topic.sources
    ]


def methods_of(topics: Sequence[Topic], tagging: Tagging) -> dict[str, str]:
    """For each source, its topic as a method, which is named for a step that it has to itself.

    A search misses many quotes, so smaller differences between topics are mostly chance.
    """
    labels, everyone = dict[str, str](), tagging.support()
    for topic in topics:
        ids = [id for id in topic.sources if id in tagging.tags]
        own = [
            step
            for step, count in tagging.support(ids).most_common()
            if count >= max(_MOST_OF_A_METHOD * len(ids), _NEARLY_ALL * everyone[step])
        ]
        if own and len(ids) <= _LARGEST_METHOD * len(tagging.tags):
            labels |= dict.fromkeys(ids, f"With “{tagging.labels[own[0]]}”")
    return labels if len(set(labels.values())) > 1 else {}


def _clusters(transcripts: Mapping[str, Document]) -> list[list[str]]:
    """By average link, for as long as two groups differ from the whole in the same direction."""
    ids = sorted(transcripts, key=digest)
    means = unit(np.array([transcripts[id].vectors.mean(axis=0) for id in ids]))
    own = unit(means - means.mean(axis=0))
    first, later = own[:_MOST_CLUSTERED], own[_MOST_CLUSTERED:]
    distances = (1 - first @ first.T)[np.triu_indices(len(first), 1)].clip(0)
    numbers = fcluster(linkage(distances, "average"), 1, "distance")
    centres = np.array([first[numbers == n].mean(axis=0) for n in range(1, numbers.max() + 1)])
    numbers = np.concatenate([numbers - 1, (later @ centres.T).argmax(axis=1)])
    return sorted(sorted(np.array(ids)[numbers == n].tolist()) for n in range(len(centres)))
