"""A graph's figures against any kind of reference."""

from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from procedural.errors import InputError
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Grouping, Reference, Videos
from procedural.evaluation.structure import Figures, structure_figures
from procedural.evaluation.videos import video_figures
from procedural.outputs import ModelOutputs
from procedural.steps.accounts import as_statements, normal_form

_SAME_MEANING = 0.5


def score(found: Outline, reference: Reference, outputs: ModelOutputs) -> Figures:
    """The encoder is used only where a true graph words its steps otherwise."""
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
        groups = as_statements(found), as_statements(true)
        accounts = outputs.accounts(groups)
        cosines = accounts[groups[0]].vectors @ accounts[groups[1]].vectors.T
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
