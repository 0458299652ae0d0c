"""How well a graph's steps, order and moments fit the times at which videos show each step."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from procedural.core.errors import InputError
from procedural.core.runs import count_orders
from procedural.evaluation.outline import Outline
from procedural.evaluation.references import Videos
from procedural.evaluation.structure import Figures, structure_figures

_KEPT, _MOSTLY_KEPT, _FEWEST_VIDEOS = 0.8, 0.7, 5
_SLACK_S = 3
_FEWEST_HITS, _LEAST_HIT_RATE = 3, 0.25


def video_figures(found: Outline, videos: Videos) -> Figures:
    if unknown := found.mentions.keys() - videos.spans.keys():
        raise InputError(f"The reference has no spans for the source {min(unknown)!r}.")
    shares = _order_shares(videos)
    hits, placed = count_hits(found, videos, _SLACK_S)
    if sorted(found.labels) == sorted(videos.labels):
        match = sure = {step: videos.labels.index(label) for step, label in enumerate(found.labels)}
        kept = [(a, b) for a, b in np.argwhere(shares >= _KEPT).tolist()]
        try:
            true = Outline.of_edges(None, videos.labels, kept)
        except ValueError as error:
            raise InputError("The orders that the reference's videos keep form a cycle.") from error
        figures = structure_figures(found, true, match)
    elif not placed.any():
        raise InputError(
            "A graph with other steps than the reference's is matched to them by the times of its"
            " mentions, and this one has none."
        )
    else:
        match = dict(np.transpose(linear_sum_assignment(hits, maximize=True)).tolist())
        needed = np.maximum(_FEWEST_HITS, _LEAST_HIT_RATE * placed)
        sure = {step: true for step, true in match.items() if hits[step, true] >= needed[step]}
        figures = {
            "steps_found": len(sure) / len(videos.labels),
            "steps_precision": len(sure) / len(found.labels),
        }
    figures |= _order_figures(found, shares, sure)
    if found.mentions:
        shown = sum(len(videos.run(source)) for source in found.mentions)
        right = sum(hits[pair] for pair in match.items())
        figures["moment_f1"] = float(2 * right / max(placed.sum() + shown, 1))
    return figures


def _order_shares(videos: Videos) -> NDArray[np.float64]:
    """`[a, b]` is the share of videos with both that show a first, or 0 where few have both."""
    before = count_orders([videos.run(source) for source in videos.spans], len(videos.labels))
    both = before + before.T
    return np.where(both >= _FEWEST_VIDEOS, before / both.clip(1), 0)


def count_hits(
    found: Outline, videos: Videos, slack_s: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How often each step's first mention falls on each true step, and how often it has one."""
    hits = np.zeros((len(found.labels), len(videos.labels)), dtype=np.int64)
    placed = np.zeros(len(found.labels), dtype=np.int64)
    for source, mentions in found.mentions.items():
        firsts = {s: at for s, at in reversed(mentions) if s is not None and at is not None}
        for step, second in firsts.items():
            spans = videos.spans[source]
            shown = [s for s, start, end in spans if start - slack_s <= second <= end + slack_s]
            hits[step, shown] += 1
            placed[step] += 1
    return hits, placed


def _order_figures(
    found: Outline, shares: NDArray[np.float64], match: Mapping[int, int]
) -> Figures:
    ordered = np.zeros(shares.shape, dtype=bool)
    for a, b in nx.transitive_closure_dag(found.order()).edges:
        if a in match and b in match:
            ordered[match[a], match[b]] = True
    kept = shares >= _KEPT
    return {
        "order_recall": float(ordered[kept].sum() / max(kept.sum(), 1)),
        "order_precision": float(ordered[shares >= _MOSTLY_KEPT].sum() / max(ordered.sum(), 1)),
    }
