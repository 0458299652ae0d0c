"""Stage 3 by default, for transcripts without a summary: where each key step is spoken of."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from procedural.backends.protocols import Vectors
from procedural.runs import Run, usual_order
from procedural.settings import Align
from procedural.steps.accounts import Account, Alignment, KeyStep
from procedural.steps.path import ordered_path
from procedural.steps.support import support


def locate_steps(
    transcripts: Mapping[str, Account],
    steps: Sequence[KeyStep],
    known: Sequence[Run],
    settings: Align,
) -> dict[str, Alignment]:
    """Each transcript's window for each step that it has. `known` are the runs of other sources."""
    if not transcripts:
        return {}
    scores = {name: _scores(windows, steps) for name, windows in transcripts.items()}
    floors = _floors(np.array([rows.max(axis=0) for rows in scores.values()]), known, settings)
    gains = {name: rows - floors for name, rows in scores.items()}
    # Lists and summaries know the order best. Each step's best windows fill in for them.
    suggested = [_unordered_run(rows) for rows in gains.values()]
    order = usual_order([*list(known) * settings.listed_weight, *suggested], len(steps))
    return {name: _place(rows, order, settings.disorder_cost) for name, rows in gains.items()}


def _scores(windows: Account, steps: Sequence[KeyStep]) -> Vectors:
    """`[w, s]` is the support that window w gives step s: half its label, half all its wordings."""
    texts = [text for step in steps for text in step.wordings]
    scores = support(windows, texts, np.concatenate([step.vectors for step in steps]))
    bounds = np.cumsum([len(step.wordings) for step in steps])[:-1]
    by_step = np.split(scores, bounds, axis=1)
    return np.stack([(part[:, 0] + part.mean(axis=1)) / 2 for part in by_step], axis=1)


def _floors(best: Vectors, known: Sequence[Run], settings: Align) -> Vectors:
    """The score that a window needs for each step, from each transcript's best.

    A step made of the task's commonest words resembles something in every transcript. So one that
    few summaries list may be found in only a few times as many transcripts.
    """
    listed = Counter(step for run in known for step in run)
    floors = np.full(best.shape[1], settings.min_support, dtype=np.float32)
    for step, count in listed.items():
        share = settings.max_spread * count / len(known)
        if share < 1:
            floors[step] = max(floors[step], np.quantile(best[:, step], 1 - share))
    return floors


def _unordered_run(gains: Vectors) -> Run:
    return tuple(int(s) for s in gains.argmax(axis=0).argsort(stable=True) if gains[:, s].max() > 0)


def _place(gains: Vectors, order: list[int], disorder_cost: float) -> Alignment:
    """The best path in the usual order, which a step leaves if that gains more than it costs."""
    places = {order[at]: w for at, w in ordered_path(gains[:, order], shared=False).items()}
    for step in order:
        # Out of order, a step may not take a window that suits another, or overlaps another's.
        offers = np.where(gains.argmax(axis=1) == step, gains[:, step] - disorder_cost, 0)
        for window in (window for other, window in places.items() if other != step):
            offers[max(0, window - 1) : window + 2] = 0
        if offers.max() > (gains[places[step], step] if step in places else 0):
            places[step] = int(offers.argmax())
    return dict(sorted((window, step) for step, window in places.items()))
