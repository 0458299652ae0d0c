"""Stage 2 by default: average-link clustering that knows more than cosines.

"Loosen the nuts" and "tighten the nuts" embed close together. But they have different verbs, stand
in different places, and keep turning up in the same source.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from procedural.backends.protocols import Vectors
from procedural.settings import Granularity, Linkage
from procedural.steps.accounts import Account, KeyStep
from procedural.steps.wordings import Wordings
from procedural.steps.words import directions, is_warning, verb

Group = list[int]

_SHARES = {"coarse": 2, "normal": 1, "fine": 0.5}  # Of linkage.min_share.
_FINER_CUT = 0.3
_COARSE_CUT, _COARSE_POSITION_WEIGHT = 0.2, 1.5


def cluster_by_linkage(
    accounts: Sequence[Account], settings: Linkage, granularity: Granularity = "normal"
) -> list[KeyStep]:
    """The groups that enough accounts use. Each granularity starts from the normal groups."""
    wordings = Wordings.of(accounts)

    def common(groups: list[Group], share: float) -> list[Group]:
        # Of one or two accounts nothing can be called an outlier.
        needed = max(2, math.ceil(share * len(accounts))) if len(accounts) > 2 else 1
        return [group for group in groups if len(wordings.users(group)) >= needed]

    doing = [at for at, text in enumerate(wordings.texts) if not is_warning(text)]
    groups = _link(doing, wordings, settings)
    groups = [part for group in groups for part in _shed(group, wordings, settings.min_cohesion)]
    share = settings.min_share * _SHARES[granularity]
    if granularity == "coarse":
        merged = _join_neighbours(common(groups, settings.min_share), wordings)
        groups = common(merged, share) or merged
    elif granularity == "fine":
        finer = settings.model_copy(update={"cut": settings.cut + _FINER_CUT})
        splits = [(g, common(_link(g, wordings, finer), share)) for g in common(groups, share)]
        groups = [part for whole, parts in splits for part in (parts if parts[1:] else [whole])]
    else:
        groups = common(groups, share)
    return [wordings.key_step(group) for group in groups]


def _link(members: Group, wordings: Wordings, settings: Linkage) -> list[Group]:
    if not members:
        return []
    affinity = _affinity(members, wordings, settings)
    together = _together([wordings.accounts[member] for member in members])
    groups = _agglomerate(affinity, together, wordings.counts[members], settings)
    return [[members[at] for at in group] for group in groups]


def _join_neighbours(groups: list[Group], wordings: Wordings) -> list[Group]:
    """Join steps that are about the same things at about the same point, but for opposites."""
    if not groups:
        return []
    centres = np.array([wordings.centre(group) for group in groups])
    places = np.array(
        [np.average(wordings.positions[g], weights=wordings.counts[g]) for g in groups]
    )
    affinity = centres @ centres.T - _COARSE_POSITION_WEIGHT * abs(places[:, None] - places)
    affinity[_opposites([wordings.key_step(group).label for group in groups])] = -np.inf
    sizes = np.ones(len(groups), dtype=np.float32)
    joined = _agglomerate(affinity, np.zeros_like(affinity), sizes, Linkage(cut=_COARSE_CUT))
    return [[member for at in parts for member in groups[at]] for parts in joined]


def _shed(group: list[int], wordings: Wordings, min_cohesion: float) -> Iterator[list[int]]:
    """Each stray that only a shared verb or place brought in, alone, and then the rest."""
    while len(group) > 1:
        uses = wordings.counts[group].sum()
        to_all = wordings.vectors[group] @ wordings.centre(group)
        to_others = (to_all * uses - 1) / (uses - 1)
        if to_others.min() >= min_cohesion:
            break
        yield [group.pop(int(to_others.argmin()))]
    yield group


def _affinity(members: Group, wordings: Wordings, settings: Linkage) -> Vectors:
    vectors, positions = wordings.vectors[members], wordings.positions[members]
    texts = [wordings.texts[member] for member in members]
    affinity: Vectors = vectors @ vectors.T
    affinity -= settings.position_weight * abs(positions[:, None] - positions)
    verbs = np.unique([verb(text) for text in texts], return_inverse=True)[1]
    affinity[verbs[:, None] != verbs] -= settings.verb_weight
    affinity[_opposites(texts)] -= settings.opposite_weight
    return affinity


def _opposites(texts: list[str]) -> NDArray[np.bool_]:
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
    """`[a, b]` is the number of accounts that use both wordings."""
    used = defaultdict(list)
    for wording, accounts in enumerate(users):
        for account in accounts:
            used[account].append(wording)
    together = np.zeros((len(users), len(users)), dtype=np.float32)
    for members in used.values():
        together[np.ix_(members, members)] += 1
    return together


def _agglomerate(
    affinity: Vectors, together: Vectors, sizes: Vectors, settings: Linkage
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
    while bounds[a := int(bounds.argmax())] >= settings.cut:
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
