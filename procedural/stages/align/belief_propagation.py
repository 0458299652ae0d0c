"""Choosing each step's moment in every transcript, while learning where steps usually come.

In one transcript a step takes one of its best windows, or none. Belief propagation weighs each
choice against those of the other steps, by how often the corpus keeps each pair in that order. The
beliefs then give new counts of order and place, as in expectation maximisation.

A pair's order counts as its odds to a power below 1. The counts so cannot feed on themselves: a
pair that the clear mentions show in either order drifts back to even odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d
from scipy.special import softmax

from procedural.backends.protocols import Vectors
from procedural.core.runs import Run, count_orders
from procedural.core.settings import Align

Numbers = NDArray[np.floating]

_CANDIDATES = 6
_ROUNDS = 6
_PASSES = 6
_SAME_WINDOW = 0.2  # The odds on two steps in one window.
_NEIGHBOURS = 10  # More steps than this share out the same pull on each one.
_ANYWHERE = 0.2  # The share of mentions that are not near a step's usual place.
_NARROWEST_PLACE = 0.1


@dataclass(frozen=True)
class Beliefs:
    """`chances[s, k]` is the probability that step s is done at window `windows[s, k]`."""

    windows: NDArray[np.intp]
    chances: Numbers
    length: int

    @property
    def places(self) -> Numbers:
        return (self.windows + 0.5) / self.length

    @property
    def gaps(self) -> NDArray[np.intp]:
        """`[a, b, i, j]` is how far candidate j of step b comes after candidate i of step a."""
        return self.windows[None, :, None, :] - self.windows[:, None, :, None]

    def by_window(self) -> Vectors:
        spread = np.zeros((self.length, len(self.windows)), dtype=np.float32)
        np.add.at(spread, (self.windows, np.arange(len(self.windows))[:, None]), self.chances)
        return spread


def place_steps(
    evidence: Sequence[Vectors], known: Sequence[Run], settings: Align
) -> list[Beliefs]:
    """`evidence[t][w, s]` is the log odds of step s at window w of transcript t, against nowhere.

    The `known` runs, of lists and summaries, give the first idea of order, and count on after it.
    """
    candidates = [_candidates(rows) for rows in evidence]
    steps = evidence[0].shape[1]
    sure = [_certain(run, steps, settings.listed_weight) for run in known if run]
    counted = settings.listed_weight * count_orders(known, steps) + 1.0
    beliefs = [] if sure else [belief for belief, _ in candidates]
    weight = settings.order_weight * min(1, _NEIGHBOURS / steps)
    for _ in range(_ROUNDS):
        before = sum(map(_orders, beliefs), counted)
        keeping = ((2 * before / (before + before.T)) ** weight).astype(np.float32)
        mean, spread = _usual_places(sure + beliefs)
        beliefs = [
            _propagate(belief, odds + _place_odds(belief, mean, spread), keeping)
            for belief, odds in candidates
        ]
    return beliefs


def _certain(run: Run, steps: int, weight: float) -> Beliefs:
    windows, chances = np.zeros((steps, 1), dtype=np.intp), np.zeros((steps, 1))
    windows[list(run), 0], chances[list(run)] = range(len(run)), weight
    return Beliefs(windows, chances, len(run))


def _candidates(evidence: Vectors) -> tuple[Beliefs, Numbers]:
    peaks = np.where(evidence == maximum_filter1d(evidence, 3, axis=0), evidence, -np.inf).T
    windows = np.argsort(-peaks, axis=1, kind="stable")[:, :_CANDIDATES]
    odds = np.take_along_axis(peaks, windows, axis=1)
    return Beliefs(windows, _chances(odds)[:, :-1], len(evidence)), odds


def _chances(odds: Numbers) -> Numbers:
    """The chance of each candidate, and last that of none."""
    chances: Numbers = softmax(np.pad(odds, [(0, 0), (0, 1)]), axis=1)
    return chances


def _orders(belief: Beliefs) -> Numbers:
    counts: Numbers = np.einsum("ai,abij,bj->ab", belief.chances, belief.gaps > 0, belief.chances)
    return counts


def _usual_places(beliefs: Sequence[Beliefs]) -> tuple[Numbers, Numbers]:
    """Each step's mean place and spread, as if one more source had it anywhere."""
    places = np.concatenate([belief.places for belief in beliefs], axis=1)
    chances = np.concatenate([belief.chances for belief in beliefs], axis=1)
    total = chances.sum(axis=1, keepdims=True) + 1
    mean = ((chances * places).sum(axis=1, keepdims=True) + 1 / 2) / total
    variance = ((chances * (places - mean) ** 2).sum(axis=1, keepdims=True) + 1 / 12) / total
    return mean, np.sqrt(variance).clip(_NARROWEST_PLACE)


def _place_odds(belief: Beliefs, mean: Numbers, spread: Numbers) -> Numbers:
    density = np.exp(-(((belief.places - mean) / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
    odds: Numbers = np.log(_ANYWHERE + (1 - _ANYWHERE) * density).astype(np.float32)
    return odds


def _propagate(belief: Beliefs, odds: Numbers, keeping: Numbers) -> Beliefs:
    """Loopy belief propagation over all pairs of steps. A step that is nowhere suits any other."""
    steps, gaps = np.arange(len(odds)), belief.gaps
    suits = np.where(gaps > 0, keeping[..., None, None], keeping.T[..., None, None])
    suits[gaps == 0] = _SAME_WINDOW
    suits[abs(gaps) == 1] *= np.sqrt(_SAME_WINDOW)
    suits[steps, steps] = 1
    messages = np.zeros(gaps.shape[:3], dtype=np.float32)  # [a, b, j]: from a, about b's choice j.
    for _ in range(_PASSES):
        without = (odds + messages.sum(axis=0))[:, None] - messages.transpose(1, 0, 2)
        chances = _chances(without.reshape(-1, odds.shape[1])).reshape(len(odds), len(odds), -1)
        fit = np.einsum("abi,abij->abj", chances[..., :-1], suits) + chances[..., -1:]
        messages = (messages + np.log(fit)) / 2
    return Beliefs(belief.windows, _chances(odds + messages.sum(axis=0))[:, :-1], belief.length)
