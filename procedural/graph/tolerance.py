"""How many runs may differ from the rest before they are a way of their own."""

from math import sqrt


def tolerated(runs: float) -> float:
    """3 of 25, 6 of 60 and 56 of 1,000: among few runs, chance alone raises the share."""
    return 0.04 * runs + 0.5 * sqrt(runs)


def too_rare(runs: float) -> float:
    """The most runs that may have an activity which is no step: 4 of 60, and 24 of 1,000."""
    return 0.01 * runs + 0.45 * sqrt(runs)
