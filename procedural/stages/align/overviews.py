"""An introduction or a recap: a run through steps that the transcript also tells at more length."""

import numpy as np

from procedural.backends.protocols import Vectors

_FEWEST_STEPS = 3
_WINDOWS_PER_STEP = 2
_LARGEST_SHARE = 0.5
_LONGEST = 60  # Windows.
_CLEAR = 2.0  # Log odds.
_DISCOUNT = 5.0


def discount_overviews(evidence: Vectors) -> Vectors:
    """Evidence in which a step's mention in an overview is weaker than its best one elsewhere."""
    return _discount_opening(_discount_opening(evidence[::-1])[::-1])


def _discount_opening(evidence: Vectors) -> Vectors:
    length = _opening_length(evidence)
    if not length:
        return evidence
    later = evidence[length:].max(axis=0)
    ceiling = np.where(later > 0, later - _DISCOUNT, np.inf)
    return np.concatenate([np.minimum(evidence[:length], ceiling), evidence[length:]])


def _opening_length(evidence: Vectors) -> int:
    """The windows up to the end of the first steps named, if all come again, and further apart."""
    # Like steps share their windows, so each window speaks for its best step alone.
    leads = np.where(evidence == evidence.max(axis=1, keepdims=True), evidence, 0)
    most, length = _FEWEST_STEPS - 1, 0
    for stop in range(1, min(int(_LARGEST_SHARE * len(evidence)), _LONGEST) + 1):
        named = leads[:stop].max(axis=0) > _CLEAR
        if named.sum() > most and (leads[stop:, named].max(axis=0) > 0).all():
            here, there = (
                np.ptp(part[:, named].argmax(axis=0)) for part in np.split(leads, [stop])
            )
            if here <= min(there, _WINDOWS_PER_STEP * named.sum()):
                most, length = named.sum(), stop
    return length
