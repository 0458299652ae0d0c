"""The ids of steps, which other files and programs refer to."""

import re
from collections.abc import Sequence

from procedural.graph.model import TaskGraph

_ID_WORDS = 8


def step_ids(labels: Sequence[str]) -> list[str]:
    """A distinct id for each label, made of its first words."""
    ids: list[str] = []
    for label in labels:
        slug = candidate = "-".join(re.findall(r"[^\W_]+", label.lower())[:_ID_WORDS]) or "step"
        copy = 1
        while candidate in ids:
            copy += 1
            candidate = f"{slug}-{copy}"
        ids.append(candidate)
    return ids
