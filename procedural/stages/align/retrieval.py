"""How like each step each line of a transcript is, by cheap measures. The best lines are judged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_opening, gaussian_filter1d
from scipy.special import softmax
from scipy.stats import rankdata

from procedural.backends.neighbours import unit
from procedural.backends.protocols import Vectors
from procedural.core.english import keywords, verb
from procedural.stages.passages import Document, KeyStep

_CENTRING, _WORD_WEIGHT = 0.7, 0.5
FEWEST_PEERS, _ROUNDS, _TRUST_POWER = 4, 2, 5
_CONSENSUS_WEIGHT, _DISTANCE_WEIGHT = 0.6, 0.7
_ORDER_WEIGHT, _TEMPERATURE, _UNTOLD = 0.3, 0.1, 0.25
_USUAL_CONSENSUS, _USUAL_DISTANCE = 0.15, 0.15
_CLEAR, _AS_GOOD, _OVERVIEW_DISCOUNT = 0.7, 0.15, 0.8


@dataclass(frozen=True)
class Retrieval:
    """Of one transcript. `likeness`, `consensus` and `nearness` are `[line, step]`.

    The last two compare a line with those that the other transcripts gave for the step: by what it
    says, and by its place. With too few others, they are the same for every line.
    """

    vectors: Vectors  # Of each line with its neighbours, without the task's topic.
    likeness: Vectors
    consensus: Vectors
    nearness: Vectors
    order: Vectors | float = 0

    @property
    def places(self) -> Vectors:
        """Of the lines, from 0 to 1."""
        return (np.arange(len(self.vectors), dtype=np.float32) + 0.5) / len(self.vectors)

    @property
    def scores(self) -> Vectors:
        peers = _CONSENSUS_WEIGHT * self.consensus + _DISTANCE_WEIGHT * self.nearness
        return (self.likeness + peers + _ORDER_WEIGHT * self.order).round(4)


def retrieve(
    transcripts: Mapping[str, Document], steps: Sequence[KeyStep], *, distinct: bool
) -> list[Retrieval]:
    """If the steps are `distinct`, a line that is more like one of them says less of the rest."""
    found = _by_likeness(list(transcripts.values()), steps)
    for _ in range(_ROUNDS if len(found) >= FEWEST_PEERS else 0):
        earlier, found = found, _with_feedback(found, distinct)
        if all(step.given for step in steps):
            fits = _order_fits(earlier)
            found = [replace(own, order=fit) for own, fit in zip(found, fits, strict=True)]
    return found


def _by_likeness(transcripts: Sequence[Document], steps: Sequence[KeyStep]) -> list[Retrieval]:
    """Likeness adds two measures.

    The cosine knows synonyms, but finds any talk of tires like any other, so the task's topic is
    taken out first. The other is the share of the step's words that the line has, by their rarity.
    """
    topic = _CENTRING * np.mean([own.vectors.mean(axis=0) for own in transcripts], axis=0)
    centres = unit(np.array([step.vectors.mean(axis=0) for step in steps]) - topic)
    said = [own.said for own in transcripts]
    sayers = Counter(stem for lines in said for line in lines for stem in line)
    weights = _word_weights(steps, sayers, sum(map(len, said)))
    found = []
    for own, lines in zip(transcripts, said, strict=True):
        vectors = unit(own.vectors - topic)
        likeness = vectors @ centres.T
        for at, line in enumerate(lines):
            likeness[at] += _WORD_WEIGHT * sum(weights[s] for s in sorted(line & weights.keys()))
        around = unit(vectors + gaussian_filter1d(vectors, 1, axis=0))
        overviews = _preview(likeness) | _preview(likeness[::-1])[::-1]
        likeness[overviews] -= _OVERVIEW_DISCOUNT
        even = np.zeros_like(likeness)
        found.append(Retrieval(around, likeness, np.full_like(even, _USUAL_CONSENSUS), even))
    return found


def _preview(likeness: Vectors) -> NDArray[np.bool_]:
    """Early lines that run through three or more steps, each of which is told again later."""
    steps, best, early = likeness.argmax(axis=1), likeness.max(axis=1), len(likeness) // 3
    again = likeness[early:].max(axis=0)[steps] >= best - _AS_GOOD
    named = (best >= _CLEAR) & again & (steps != np.roll(steps, 1)) & (np.arange(len(best)) < early)
    in_runs: NDArray[np.bool_] = binary_opening(named, np.ones(3))
    return in_runs


def _with_feedback(found: Sequence[Retrieval], distinct: bool) -> list[Retrieval]:
    """Each transcript learns from the others alone, or it would only be told its own guesses."""
    merits = [own.scores + distinct * margins(own.scores) for own in found]
    trust = (rankdata([own.max(axis=0) for own in merits], axis=0) / len(found)) ** _TRUST_POWER
    best = [(own, merit.argmax(axis=0)) for own, merit in zip(found, merits, strict=True)]
    vectors = trust[..., None] * [own.vectors[lines] for own, lines in best]
    places = trust * [own.places[lines] for own, lines in best]
    centres = unit(vectors.sum(axis=0) - vectors)
    centres -= centres.mean(axis=1, keepdims=True)
    usual = (places.sum(axis=0) - places) / (trust.sum(axis=0) - trust)
    return [
        replace(
            own,
            consensus=own.vectors @ centre.T,
            nearness=_USUAL_DISTANCE - abs(own.places[:, None] - place),
        )
        for own, centre, place in zip(found, centres, usual, strict=True)
    ]


def _order_fits(found: Sequence[Retrieval]) -> list[Vectors]:
    """How well each line would keep a step in the order that the other transcripts have.

    Only this tells apart given steps that speakers say in the same words. A score among the lowest
    of all transcripts counts as the step not being told.
    """
    merits = [own.scores + margins(own.scores) for own in found]
    untold = np.quantile([own.max(axis=0) for own in merits], _UNTOLD)
    chances = [
        softmax(np.pad(own, ((0, 1), (0, 0)), constant_values=untold) / _TEMPERATURE, axis=0)[:-1]
        for own in merits
    ]
    later = [own.sum(axis=0) - own.cumsum(axis=0) for own in chances]
    orders = [own.T @ after for own, after in zip(chances, later, strict=True)]
    total, fits = sum(orders), []
    for own, after, order in zip(chances, later, orders, strict=True):
        before = total - order + 1
        odds = np.log(2 * before / (before + before.T))
        fits.append((after @ odds.T + (own.cumsum(axis=0) - own) @ odds) / np.sqrt(len(odds)))
    return fits


def margins(scores: Vectors) -> Vectors:
    """How far each step falls short of the step that its line is most like."""
    short: Vectors = scores - scores.max(axis=1, keepdims=True)
    return short


def _word_weights(steps: Sequence[KeyStep], sayers: Counter[str], lines: int) -> dict[str, Vectors]:
    """Each stem's weight in each step. Those of one step add up to 1."""
    weights: dict[str, Vectors] = {}
    for at, step in enumerate(steps):
        uses = Counter(stem for wording in step.wordings for stem in set(keywords(wording)))
        uses.update(map(verb, step.wordings))  # Many lines share an object, so a verb counts twice.
        own = {stem: n * np.log1p(lines / (1 + sayers[stem])) for stem, n in sorted(uses.items())}
        for stem, weight in own.items():
            weights.setdefault(stem, np.zeros(len(steps), dtype=np.float32))
            weights[stem][at] = weight / sum(own.values())
    return weights
