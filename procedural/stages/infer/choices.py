"""The optional and the alternative steps that step lists show by what they leave out.

Transcripts cannot show this, since people often do a step without saying so.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc
from scipy.stats import hypergeom

from procedural.core.runs import Choices, Run, count_orders, presence
from procedural.graph.tolerance import tolerated

Matrix = NDArray[np.bool_]

_MAX_OVERLAP = 0.1
# How unlikely by chance it must be that two steps avoid each other, in one place and in any.
_APART_IN_ONE_PLACE, _APART = 0.01, 1e-4
_UNUSUAL_RATE = 0.002
_KEPT_ORDER = 0.8


def choices_in_lists(runs: Sequence[Run], steps: int, *, logged: bool = False) -> Choices:
    """A log has all that was done, but a writer may leave out what goes without saying."""
    if sum(map(bool, runs)) < 2:
        return Choices.none(steps)
    present = presence(runs, steps)
    rivals = _rivals(present, count_orders(runs, steps))
    return Choices(_optional(present, rivals, logged), rivals)


def _rivals(present: Matrix, before: NDArray[np.int64]) -> Matrix:
    """The pairs that share far fewer runs than chance would give them."""
    counts, together = present.sum(axis=0), before + before.T
    rivals: Matrix = together <= _MAX_OVERLAP * np.minimum.outer(counts, counts)
    np.fill_diagonal(rivals, False)
    a, b = rivals.nonzero()
    chance = hypergeom.cdf(together[a, b], len(present), counts[a], counts[b])
    keeps_order = (before >= _KEPT_ORDER * together) & (before > 1)
    parted = keeps_order @ keeps_order  # Some third step stands between them.
    rivals[a, b] = chance < np.where((parted | parted.T)[a, b], _APART, _APART_IN_ONE_PLACE)
    rivals &= rivals.T
    # A rare step is too rare for that test, but it shares the rivals of a step that it goes with.
    goes_with = (together >= (1 - _MAX_OVERLAP) * counts[:, None]) & (together > 1)
    inherited = (goes_with @ rivals) & (together == 0)
    np.fill_diagonal(inherited, False)
    rivals |= inherited | inherited.T
    return rivals


def _optional(present: Matrix, rivals: Matrix, logged: bool) -> frozenset[int]:
    """The steps that more than a few lists leave out, and far more often than a typical one.

    That tells something only if the typical step is as regular as any. Where some are listed far
    more often still, writers are choosing what is worth saying.
    """
    seen = np.flatnonzero(present.any(axis=0))
    counts = present.sum(axis=0)[seen]
    chances = (present | ~(present @ rivals)).sum(axis=0)[seen]  # Runs that took no other way.
    skipped = chances - counts > np.array(list(map(tolerated, chances)))
    if logged:
        return frozenset(seen[skipped].tolist())
    rates = counts / chances
    regular = rates >= np.median(rates)
    typical = min(np.median(rates), (counts[regular].sum() + 1) / (chances[regular].sum() + 2))
    if (bdtrc(counts - 1, chances, typical) < _UNUSUAL_RATE).any() and typical < 0.9:
        return frozenset()
    return frozenset(seen[skipped & (bdtr(counts, chances, typical) < _UNUSUAL_RATE)].tolist())
