"""Joining groups of wordings that stand in for each other, though their words differ.

"Filed the paperwork" and "archived the PDF" are far apart for an encoder. But no list has both, and
they have the same steps before and after them. The steps of two routes differ in just that. As in
Brown clustering, the pair with the most evidence is joined, and the contexts are counted again.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from procedural.stages.cluster.linkage import opposites
from procedural.stages.cluster.wordings import Group, Wordings

Counts = NDArray[np.float64]
Whole = NDArray[np.int64]

MOST_GROUPS, _FEWEST_FOR_COMPANY = 120, 5
_CONCENTRATION = 3.0
_LIKENESS_WEIGHT, _COMPANY_WEIGHT, _APART_WEIGHT = 10.0, 2.0, 1.0
_MOST_SHARED = 0.4  # Of the rarer one's lists.


def join_synonyms(groups: list[Group], wordings: Wordings, needed: float) -> list[Group]:
    ranked = sorted(groups, key=lambda group: (-len(wordings.users(group)), group))
    groups, rest = ranked[:MOST_GROUPS], ranked[MOST_GROUPS:]
    while len(groups) > 1:
        evidence = _evidence(groups, wordings)
        a, b = sorted(np.unravel_index(evidence.round(3).argmax(), evidence.shape))
        if evidence[a, b] < needed:
            break
        groups[a] = groups[a] + groups.pop(b)
    return groups + rest


def _evidence(groups: list[Group], wordings: Wordings) -> Counts:
    """The log odds that two groups are one step."""
    count, numbers = len(groups), {w: at for at, group in enumerate(groups) for w in group}
    follows = np.zeros((count + 1, count + 1))  # The last stands for a list's start and end.
    present = np.zeros((len(wordings.sequences), count), dtype=np.int64)
    again = np.zeros(count)
    for row, sequence in enumerate(wordings.sequences):
        run = [numbers[wording] for wording in sequence if wording in numbers]
        np.add.at(follows, ([count, *run], [*run, count]), 1)
        present[row, run] = 1
        again[list({step for at, step in enumerate(run) if step in run[at + 2 :]})] += 1
    both, users = present.T @ present, present.sum(axis=0)
    centres = np.array([wordings.centre(group) for group in groups])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    is_seldom = both * len(present) < np.outer(users, users)
    apart = -_log_chance(both, users[:, None], users - both, len(present) - users[:, None])
    evidence: Counts = (
        _one_distribution(follows)[:count, :count]
        + _one_distribution(follows.T)[:count, :count]
        + _COMPANY_WEIGHT
        * _same_company(both)
        * (np.minimum.outer(users, users) >= _FEWEST_FOR_COMPANY)
        + _APART_WEIGHT * apart * is_seldom
        + _LIKENESS_WEIGHT * centres @ centres.T
    )
    labels = [wordings.key_step(group).label for group in groups]
    is_redone = np.maximum.outer(again, again) > 0  # It may be worded anew the second time.
    often_both = both > _MOST_SHARED * np.minimum.outer(users, users)
    evidence[opposites(labels) | (often_both & ~is_redone)] = -np.inf
    np.fill_diagonal(evidence, -np.inf)
    return evidence


def _one_distribution(counts: Counts) -> Counts:
    """The log Bayes factor for two rows having been drawn alike."""
    prior = _CONCENTRATION * (counts.sum(axis=0) + 0.1) / (counts.sum(axis=0) + 0.1).sum()

    def likelihood(rows: Counts) -> Counts:
        total = gammaln(_CONCENTRATION) - gammaln(rows.sum(axis=-1) + _CONCENTRATION)
        each: Counts = total + (gammaln(rows + prior) - gammaln(prior)).sum(axis=-1)
        return each

    alone = likelihood(counts)
    return likelihood(counts[:, None] + counts) - alone[:, None] - alone


def _same_company(both: Whole) -> Counts:
    """At most 0. It is low if some third group is in the lists of one, and not of the other."""
    users = both.diagonal()
    chance = _log_chance(both[:, None], users[:, None, None], both[None], users[None, :, None])
    own = np.eye(len(users), dtype=bool)
    chance[own[:, None] | own[None]] = 0
    least: Counts = chance.min(axis=-1)
    return least


def _log_chance(a: Whole, of_a: Whole, b: Whole, of_b: Whole) -> Counts:
    """That hits fall just so on two sets of lists. SciPy's hypergeom is a hundred times slower."""
    factorials = gammaln(np.arange(1, of_a.max() + of_b.max() + 2))

    def ways(k: Whole, n: Whole) -> Counts:
        logs: Counts = factorials[n] - factorials[k] - factorials[n - k]
        return logs

    return ways(a, of_a) + ways(b, of_b) - ways(a + b, of_a + of_b)
