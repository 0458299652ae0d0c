"""Which line of a transcript tells a step, and how likely it is that it does.

No one measure is enough on speech, so a logistic model weighs several. The benchmark `weights` fits
it, and shows what each measure adds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Vectors
from procedural.backends.requests import RerankRequest
from procedural.core.english import is_warning, keywords, verb
from procedural.stages.align.retrieval import FEWEST_PEERS, Retrieval, margins, retrieve
from procedural.stages.lines import instruction_axis
from procedural.stages.passages import Document, KeyStep

Array = NDArray[np.float64]
Lines = NDArray[np.int64]

_INTERCEPT = 0.48
_WEIGHTS = {
    "reranker": 0.19,
    "likeness": -1.73,
    "consensus": 3.34,
    "lead": 1.42,
    "margin": 1.05,
    "instruction": 3.4,
    "verb": 0.9,
    "length": -0.44,
    "edge": -0.63,
}
_LISTED = 1.5  # Log odds for a step in the transcript's own summary, where it has no peers.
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
    """A line tells no step that it forbids, nor one whose very rival it names."""
    rows, columns, rivals = [], np.arange(len(steps)), _rivals(steps)
    doing = np.array([not is_warning(step.label) for step in steps])
    every = candidates(transcripts, steps, outputs, distinct=distinct)
    for (id, own), found in zip(transcripts.items(), every, strict=True):
        odds = _INTERCEPT + sum(weight * found.features[name] for name, weight in _WEIGHTS.items())
        if len(transcripts) < FEWEST_PEERS:
            odds += _LISTED * np.array([id in step.listed_by for step in steps])
        forbids = np.array([is_warning(text) for text in own.texts])[found.lines]
        barred = (forbids & doing) | _names_rival(own, found.lines, rivals)
        chances = np.where(barred, 0, expit(odds).round(4))
        lines = found.lines[chances.argmax(axis=0), columns]
        rows.append((lines, chances.max(axis=0), found.places[lines]))
    return BestLines(*map(np.array, zip(*rows, strict=True)))


def _rivals(steps: Sequence[KeyStep]) -> list[tuple[int, set[str], set[str]]]:
    """Steps that differ in one thing, as wiping a pane with soap and with vinegar do.

    Each is given with the word that only it has, and with all words of the other.
    """
    named = [(at, verb(step.label), set(keywords(step.label))) for at, step in enumerate(steps)]
    return [
        (at, ours - theirs, theirs)
        for (at, action, ours), (_, other, theirs) in permutations(named, 2)
        if action == other and len(ours) == len(theirs) == len(ours & theirs) + 1 > 2
    ]


def _names_rival(
    transcript: Document, lines: Lines, rivals: Sequence[tuple[int, set[str], set[str]]]
) -> NDArray[np.bool_]:
    names = np.zeros(lines.shape, dtype=bool)
    for step, ours, theirs in rivals:
        said = (transcript.said[at] for at in lines[:, step])
        names[:, step] |= [theirs <= words and not ours <= words for words in said]
    return names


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
    said, verbs = transcript.said, [set(map(verb, step.wordings)) for step in steps]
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
