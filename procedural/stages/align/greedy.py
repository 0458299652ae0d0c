"""Stage 3 of the paper: Algorithm 1, which relabels a summary with key steps (section 2.3)."""

from collections.abc import Sequence

import numpy as np

from procedural.stages.passages import Alignment, Document, KeyStep, similarities


def align_greedily(
    document: Document, steps: Sequence[KeyStep], min_similarity: float
) -> Alignment:
    """Pair the most similar passage and step, strike out both, and repeat."""
    scores = similarities(document, steps)
    alignment = {}
    while scores.max() > min_similarity:
        passage, step = np.unravel_index(scores.argmax(), scores.shape)
        alignment[int(passage)] = int(step)
        scores[passage, :] = scores[:, step] = -np.inf
    return sorted(alignment.items())


def closest_wordings(
    document: Document, alignment: Alignment, steps: Sequence[KeyStep]
) -> list[str]:
    """The algorithm's output h: for each pair, the step's sentence closest to the passage."""
    return [
        steps[step].wordings[int((steps[step].vectors @ document.vectors[passage]).argmax())]
        for passage, step in alignment
    ]
