"""Stage 3 of the paper: Algorithm 1, which relabels a summary with key steps (section 2.3)."""

from collections.abc import Sequence

import numpy as np

from procedural.steps.accounts import Account, Alignment, KeyStep, similarities


def align_greedily(account: Account, steps: Sequence[KeyStep], min_similarity: float) -> Alignment:
    """Pair the most similar statement and step, strike out both, and repeat."""
    scores = similarities(account, steps)
    alignment = {}
    while scores.max() > min_similarity:
        statement, step = np.unravel_index(scores.argmax(), scores.shape)
        alignment[int(statement)] = int(step)
        scores[statement, :] = scores[:, step] = -np.inf
    return sorted(alignment.items())


def closest_wordings(account: Account, alignment: Alignment, steps: Sequence[KeyStep]) -> list[str]:
    """The algorithm's output h: for each pair, the step's sentence closest to the statement."""
    return [
        steps[step].wordings[int((steps[step].vectors @ account.vectors[statement]).argmax())]
        for statement, step in alignment
    ]
