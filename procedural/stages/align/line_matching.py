"""Stage 3 by default, for lists and summaries: which key step each line is."""

from collections.abc import Sequence

from scipy.optimize import linear_sum_assignment

from procedural.core.english import is_warning
from procedural.stages.passages import SAME_WORDS, Alignment, Document, KeyStep, similarities


def match_lines(document: Document, steps: Sequence[KeyStep], min_similarity: float) -> Alignment:
    """A known wording is its step, however often it comes. Other lines share out the steps left."""
    scores = similarities(document, steps)
    alignment = {at: int(row.argmax()) for at, row in enumerate(scores) if row.max() >= SAME_WORDS}
    gains = (scores - min_similarity).clip(0)
    gains[list(alignment), :] = gains[:, list(alignment.values())] = 0
    gains[[is_warning(text) for text in document.texts]] = 0
    for at, step in zip(*linear_sum_assignment(gains, maximize=True), strict=True):
        if gains[at, step] > 0:
            alignment[int(at)] = int(step)
    return sorted(alignment.items())
