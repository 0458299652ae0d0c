"""From a list's probabilities to what `procedural order` says of it."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from procedural.core.settings import Ordering
from procedural.step_model.integer_program.program import pairs_to_decide, solve

Ambiguous = float | Literal["auto"]


def decide(before: NDArray[np.float64], ambiguous: Ambiguous, settings: Ordering) -> dict[str, Any]:
    confidence = list_confidence(before)
    ordered = confidence >= settings.min_confidence
    if ambiguous == "auto":
        pairs = int((before > settings.min_confidence).sum()) if ordered else 0
    else:
        pairs = pairs_to_decide(len(before), ambiguous)
    found = vars(solve(before, pairs, settings))
    return {**found, "confidence": round(confidence, 3), "ordered": ordered}


def list_confidence(before: NDArray[np.float64]) -> float:
    """The share of pairs that the model expects to get right."""
    sureness = np.maximum(before, before.T)[np.triu_indices(len(before), 1)]
    return float(sureness.mean()) if len(sureness) else 1.0
