"""Grouping wordings by an average link that knows more than cosines.

"Loosen the nuts" and "tighten the nuts" embed close together. But they have different verbs, stand
in different places, and keep turning up in the same source.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray

from procedural.backends.neighbours import unit
from procedural.backends.protocols import Vectors
from procedural.core.english import directions, verb
from procedural.core.hashing import digest
from procedural.core.settings import Linkage
from procedural.stages.cluster.wordings import Group, Wordings

_COARSE_CUT, _COARSE_POSITION_WEIGHT = 0.2, 1.5
_SAME_MEANING = 0.65
MOST_LINKED = 2000  # Wordings, whose pairs are all compared.


def link(
    members: Group, wordings: Wordings, cut: float, settings: Linkage, settled: Group
) -> list[Group]:
    """The members in groups, which join for as long as their affinity reaches the cut.

    Many lists use each `settled` wording to the letter, so two of them are one step only if they
    mean much the same. Two routes share a place and never a source, just as two wordings do.
    """
    if not members:
        return []
    # What all lines have in common is the task's topic, which makes any two of them look alike.
    topic = settings.centring * wordings.centre(range(len(wordings.texts)))
    affinity = partial(_affinity, wordings, topic, settled, settings)
    # A key step is in many sources, so the most used wordings and a sample of the rest have it.
    ranked = sorted(members, key=lambda at: (-wordings.counts[at], digest(wordings.texts[at])))
    linked, others = sorted(ranked[:MOST_LINKED]), ranked[MOST_LINKED:]
    together = _together([wordings.documents[member] for member in linked])
    parts = _agglomerate(affinity(linked), together, wordings.counts[linked], cut, settings)
    groups = [[linked[at] for at in part] for part in parts]
    counts = wordings.counts[linked]
    for start in range(0, len(others), MOST_LINKED // 2):
        late = others[start : start + MOST_LINKED // 2]
        scores = affinity(linked + late)[: len(linked), len(linked) :]
        means = np.array([np.average(scores[part], 0, counts[part]) for part in parts])
        for member, best, mean in zip(late, means.argmax(0), means.max(0), strict=True):
            if mean >= cut:
                groups[best].append(member)
    return groups


def join_neighbours(groups: list[Group], wordings: Wordings) -> list[Group]:
    """Join steps that are about the same things at about the same point, but for opposites."""
    if not groups:
        return []
    centres = np.array([wordings.centre(group) for group in groups])
    places = np.array([wordings.place(group) for group in groups])
    affinity = centres @ centres.T - _COARSE_POSITION_WEIGHT * abs(places[:, None] - places)
    affinity[opposites([wordings.key_step(group).label for group in groups])] = -np.inf
    sizes = np.ones(len(groups), dtype=np.float32)
    joined = _agglomerate(affinity, np.zeros_like(affinity), sizes, _COARSE_CUT, Linkage())
    return [[member for at in parts for member in groups[at]] for parts in joined]


def _affinity(
    wordings: Wordings, topic: Vectors, settled: Group, settings: Linkage, members: Group
) -> Vectors:
    vectors = unit(wordings.vectors[members] - topic)
    texts, positions = [wordings.texts[member] for member in members], wordings.positions[members]
    affinity: Vectors = vectors @ vectors.T
    affinity -= settings.position_weight * abs(positions[:, None] - positions)
    verbs = np.unique([verb(text) for text in texts], return_inverse=True)[1]
    affinity[verbs[:, None] != verbs] -= settings.verb_weight
    affinity[opposites(texts)] -= settings.opposite_weight
    named = np.flatnonzero(np.isin(members, settled))
    plain = wordings.vectors[np.array(members)[named]]
    affinity[np.ix_(named, named)] += np.where(plain @ plain.T < _SAME_MEANING, -np.inf, 0)
    return affinity


def opposites(texts: list[str]) -> NDArray[np.bool_]:
    verbs = set(map(verb, texts))
    sides = defaultdict(list)
    for at, text in enumerate(texts):
        for side in directions(text, verbs).items():
            sides[side].append(at)
    opposite = np.zeros((len(texts), len(texts)), dtype=bool)
    for (axis, way), members in sides.items():
        opposite[np.ix_(members, sides.get((axis, -way), []))] = True
    return opposite


def _together(users: list[frozenset[int]]) -> Vectors:
    """`[a, b]` is the number of documents that use both wordings."""
    used = defaultdict(list)
    for wording, documents in enumerate(users):
        for document in documents:
            used[document].append(wording)
    together = np.zeros((len(users), len(users)), dtype=np.float32)
    for members in used.values():
        together[np.ix_(members, members)] += 1
    return together


def _agglomerate(
    affinity: Vectors, together: Vectors, sizes: Vectors, cut: float, settings: Linkage
) -> list[list[int]]:
    """Join the best pair of groups until none reaches the cut. It overwrites its arrays.

    Sharing sources is charged to whole groups, and not averaged over their pairs, where it would
    fade as they grow. That is why scipy's linkage does not serve.
    """

    def links(group: int) -> Vectors:
        shared = together[group] / np.minimum(sizes[group], sizes)
        scores = affinity[group] - settings.same_source_weight * shared
        return np.where(shared > settings.max_shared, -np.inf, scores)

    np.fill_diagonal(affinity, -np.inf)
    groups = {wording: [wording] for wording in range(len(sizes))}
    # An upper bound on each group's best link, made exact only when it comes to the top.
    bounds = np.array([links(group).max() for group in groups])
    while bounds[a := int(bounds.argmax())] >= cut:
        row = links(a)
        b = int(row.argmax())
        if row[b] < bounds[a]:
            bounds[a] = row[b]
            continue
        mean = (sizes[a] * affinity[a] + sizes[b] * affinity[b]) / (sizes[a] + sizes[b])
        affinity[a] = affinity[:, a] = mean
        together[a] = together[:, a] = together[a] + together[b]
        sizes[a] += sizes[b]
        affinity[b] = affinity[:, b] = bounds[b] = -np.inf
        groups[a] += groups.pop(b)
        bounds[a] = links(a).max()
    return list(groups.values())
