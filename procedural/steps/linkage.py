"""Stage 2 by default: average-link clustering that knows more than cosines.

"Loosen the nuts" and "tighten the nuts" embed close together. But they have different verbs, stand
in different places, and keep turning up in the same source.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.settings import Linkage
from procedural.steps.accounts import Account, KeyStep, normal_form
from procedural.steps.wordings import Wordings


def cluster_by_linkage(accounts: Sequence[Account], settings: Linkage) -> list[KeyStep]:
    """The groups that enough accounts use."""
    wordings = Wordings.of(accounts)
    affinity = _affinity(wordings, settings)
    groups = _agglomerate(affinity, _together(wordings), wordings.counts.copy(), settings)
    groups = [part for group in groups for part in _shed(group, wordings, settings.min_cohesion)]
    # Of one or two accounts nothing can be called an outlier.
    needed = max(2, math.ceil(settings.min_share * len(accounts))) if len(accounts) > 2 else 1
    return [wordings.key_step(group) for group in groups if len(wordings.users(group)) >= needed]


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


def _affinity(wordings: Wordings, settings: Linkage) -> Vectors:
    affinity: Vectors = wordings.vectors @ wordings.vectors.T
    affinity -= settings.position_weight * abs(wordings.positions[:, None] - wordings.positions)
    first_words = [normal_form(text).split()[0] for text in wordings.texts]
    verbs = np.unique(first_words, return_inverse=True)[1]  # Steps are imperatives.
    affinity[verbs[:, None] != verbs] -= settings.verb_weight
    return affinity


def _together(wordings: Wordings) -> Vectors:
    """`[a, b]` is the number of accounts that use both wordings."""
    used = defaultdict(list)
    for wording, accounts in enumerate(wordings.accounts):
        for account in accounts:
            used[account].append(wording)
    together = np.zeros((len(wordings.texts),) * 2, dtype=np.float32)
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
