"""A graph's figures against any kind of reference."""

import os
from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Encoder
from procedural.core import storage
from procedural.core.errors import InputError
from procedural.core.settings import Settings
from procedural.core.text import normal_form
from procedural.evaluation.outline import Outline
from procedural.evaluation.quotes import quote_figures
from procedural.evaluation.references import (
    Grouping,
    Reference,
    Told,
    Videos,
    load_outline,
    load_reference,
)
from procedural.evaluation.structure import Figures, structure_figures
from procedural.evaluation.tables import percentages
from procedural.evaluation.videos import video_figures
from procedural.graph.model import TaskGraph

_SAME_MEANING = 0.5


def evaluate(
    graph: TaskGraph | storage.Location,
    reference: storage.Location,
    *,
    settings: Settings | None = None,
    encoder: Encoder | None = None,
) -> dict[str, float]:
    """The percentages that `procedural evaluate graphs` prints for a graph, or for its file.

    Raises:
        InputError: a file is no graph or no reference, or the two do not fit each other.
    """
    found = (
        Outline.parse(graph.model_dump(mode="json"))
        if isinstance(graph, TaskGraph)
        else load_outline(os.fspath(graph))
    )
    outputs = ModelOutputs(Models(settings or Settings(), encoder=encoder))
    return percentages(score(found, load_reference(os.fspath(reference)), outputs))


def score(found: Outline, reference: Reference, outputs: ModelOutputs) -> Figures:
    """The encoder is used only where a true graph words its steps otherwise."""
    if isinstance(reference, Told):
        return quote_figures(found, reference)
    if isinstance(reference, Videos):
        return video_figures(found, reference)
    if isinstance(reference, Grouping):
        return _bcubed(found, reference)
    match = _match(found.labels, reference.labels, outputs)
    figures = structure_figures(found, reference, match)
    if sorted(found.labels) == sorted(reference.labels):
        return figures
    return figures | {
        "steps_found": len(match) / len(reference.labels),
        "steps_precision": len(match) / len(found.labels),
    }


def _match(found: list[str], true: list[str], outputs: ModelOutputs) -> dict[int, int]:
    """One to one: by the same words, and what is left by meaning."""
    forms = [np.array([normal_form(label) for label in labels]) for labels in (found, true)]
    same = forms[0][:, None] == forms[1]
    gains = 2.0 * same + 2.0 * (np.array(found)[:, None] == np.array(true))
    if not same.any(axis=0).all() and not same.any(axis=1).all():
        ours, theirs = outputs.vectors([found, true])
        cosines = ours @ theirs.T
        gains += (cosines - _SAME_MEANING).clip(0)
    pairs = np.transpose(linear_sum_assignment(gains, maximize=True)).tolist()
    return {step: other for step, other in pairs if gains[step, other] > 0}


def _bcubed(found: Outline, grouping: Grouping) -> Figures:
    """Over every line. One that matched no step is a group of its own."""
    if not found.mentions.keys() & grouping.clusters.keys():
        raise InputError("The graph has none of the reference's sources.")
    lines: list[tuple[object, str]] = []
    for source, names in grouping.clusters.items():
        steps = [step for step, _ in found.mentions.get(source, [])] or [None] * len(names)
        if len(steps) != len(names):
            raise InputError(
                f"The source {source!r} has {len(steps)} lines in the graph, and {len(names)} in"
                " the reference."
            )
        groups = [(source, at) if step is None else step for at, step in enumerate(steps)]
        lines += zip(groups, names, strict=True)
    ours, theirs = Counter(group for group, _ in lines), Counter(name for _, name in lines)
    cells = Counter(lines).items()
    precision = sum(size**2 / ours[group] for (group, _), size in cells) / max(len(lines), 1)
    recall = sum(size**2 / theirs[name] for (_, name), size in cells) / max(len(lines), 1)
    return {
        "bcubed_precision": precision,
        "bcubed_recall": recall,
        "bcubed_f1": 2 * precision * recall / (precision + recall or 1),
    }
