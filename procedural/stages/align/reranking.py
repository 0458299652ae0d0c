"""Which line of a transcript tells a step, and how likely it is that it does.

No one measure is enough on speech, so a logistic model weighs several. The benchmark `weights` fits
it, and shows what each measure adds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Vectors
from procedural.backends.requests import RerankRequest
from procedural.core.english import is_warning, stems, verb
from procedural.stages.align.retrieval import Retrieval, margins, retrieve
from procedural.stages.lines import instruction_axis
from procedural.stages.passages import Document, KeyStep

Array = NDArray[np.float64]
Lines = NDArray[np.int64]

_INTERCEPT = 0.35
_WEIGHTS = {
    "reranker": 0.18,
    "likeness": -1.53,
    "consensus": 3.53,
    "lead": 1.48,
    "margin": 1.03,
    "instruction": 3.65,
    "verb": 0.88,
    "length": -0.47,
    "edge": -0.58,
}
_CANDIDATES = 2
_RERANKER_FROM_LIKENESS = (13.6, -13.3)  # The slope and intercept that stand in for it.


@dataclass(frozen=True)
class BestLines:
    """Each field is `[transcript, step]`."""

    lines: Lines
    chances: Array
    places: Array


@dataclass(frozen=True)
class Candidates:
    """One transcript's best lines for each step. Those and the features are `[rank, step]`."""

    places: Vectors  # Of all its lines.
    lines: Lines
    features: dict[str, Array]


def best_lines(
    transcripts: Mapping[str, Document],
    steps: Sequence[KeyStep],
    outputs: ModelOutputs,
    *,
    distinct: bool,
) -> BestLines:
    """A line that forbids something tells no step, unless the step forbids too."""
    rows, columns = [], np.arange(len(steps))
    doing = np.array([not is_warning(step.label) for step in steps])
    every = candidates(transcripts, steps, outputs, distinct=distinct)
    for own, found in zip(transcripts.values(), every, strict=True):
        odds = _INTERCEPT + sum(weight * found.features[name] for name, weight in _WEIGHTS.items())
        forbids = np.array([is_warning(text) for text in own.texts])[found.lines]
        chances = np.where(forbids & doing, 0, expit(odds).round(4))
        lines = found.lines[chances.argmax(axis=0), columns]
        rows.append((lines, chances.max(axis=0), found.places[lines]))
    return BestLines(*map(np.array, zip(*rows, strict=True)))


def candidates(
    transcripts: Mapping[str, Document],
    steps: Sequence[KeyStep],
    outputs: ModelOutputs,
    *,
    distinct: bool,
) -> list[Candidates]:
    axis, retrievals = instruction_axis(outputs), retrieve(transcripts, steps, distinct=distinct)
    every = [
        _measured(own, retrieval, steps, axis, distinct)
        for own, retrieval in zip(transcripts.values(), retrievals, strict=True)
    ]
    if outputs.models.reranks:
        requests = [
            RerankRequest(about=id, pairs=_pairs(own, found.lines, steps))
            for (id, own), found in zip(transcripts.items(), every, strict=True)
        ]
        for found, scores in zip(every, outputs.fetch(requests), strict=True):
            found.features["reranker"] = np.reshape(scores, found.lines.shape)
    return every


def _measured(
    transcript: Document, found: Retrieval, steps: Sequence[KeyStep], axis: Vectors, distinct: bool
) -> Candidates:
    scores, count = found.scores, len(transcript.passages)
    ranks = np.arange(_CANDIDATES).clip(max=count - 1)
    lines = np.argsort(-scores, axis=0, kind="stable")[ranks]
    at = lines, np.arange(len(steps))
    said = [set(stems(text)) for text in transcript.texts]
    verbs = [set(map(verb, step.wordings)) for step in steps]
    features = {
        "reranker": np.polyval(_RERANKER_FROM_LIKENESS, found.likeness[at]),
        "likeness": found.likeness[at],
        "consensus": found.consensus[at],
        "lead": scores[at] - scores[at][-1],
        "margin": margins(scores)[at] * distinct,
        "instruction": uniform_filter1d(transcript.vectors @ axis, 5, mode="nearest")[lines],
        "verb": np.array([[bool(verbs[s] & said[n]) for s, n in enumerate(row)] for row in lines]),
        "length": np.full(lines.shape, np.log(count)),
        "edge": (found.places[lines] < 0.08) | (found.places[lines] > 0.95),
    }
    return Candidates(found.places, lines, features)


def _pairs(
    transcript: Document, lines: Lines, steps: Sequence[KeyStep]
) -> tuple[tuple[str, str], ...]:
    """A given label may be terse, so its first rewording goes with it."""
    queries = ["; ".join(step.wordings[: 1 + step.given]) for step in steps]
    return tuple(
        (query, transcript.passages[at].text)
        for row in lines
        for query, at in zip(queries, row, strict=True)
    )
