"""Stage 3 by default, for transcripts: where each key step is spoken of."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from procedural.backends.protocols import Vectors
from procedural.core.english import stems
from procedural.core.runs import Run
from procedural.core.settings import Align
from procedural.stages.align.belief_propagation import Beliefs, place_steps
from procedural.stages.align.overviews import discount_overviews
from procedural.stages.align.ridge_regression import learned_scores
from procedural.stages.cluster.prevalence import best_support
from procedural.stages.passages import Alignment, Document, KeyStep
from procedural.stages.support import support

_SHARPNESS = 20  # Log odds for each unit of support.
_SUMMARISED = 3.0  # Log odds for a window that a line of the transcript's summary rests on.
_OWN_WEIGHT, _LEARNED_WEIGHT, _LEARNED_FLOOR = 0.5, 1.5, 3.0
_NEVER = -50.0
_VERB_WEIGHT = 3


def locate_steps(
    transcripts: Mapping[str, Document],
    steps: Sequence[KeyStep],
    summarised: Mapping[str, Alignment],
    known: Sequence[Run],
    barred: Mapping[str, list[int]],
    settings: Align,
) -> dict[str, Alignment]:
    """Each transcript's window for each step that it has.

    `summarised` has the windows that summaries point to, `known` the runs of lists and summaries,
    and `barred` the steps that a transcript cannot have.
    """
    if not transcripts:
        return {}

    def place(evidence: Mapping[str, Vectors]) -> dict[str, Beliefs]:
        rows = [discount_overviews(evidence[id]) for id in transcripts]
        return dict(zip(transcripts, place_steps(rows, known, settings), strict=True))

    evidence = {
        id: _evidence(windows, steps, summarised.get(id, []), settings.min_support)
        for id, windows in transcripts.items()
    }
    for id, absent in barred.items():
        evidence[id][:, absent] = _NEVER
    beliefs = place(evidence)
    if len(transcripts) >= settings.min_learning_sources:
        learned = learned_scores(transcripts, {id: b.by_window() for id, b in beliefs.items()})
        beliefs = place(
            {
                id: _OWN_WEIGHT * evidence[id] + _LEARNED_WEIGHT * (learned[id] - _LEARNED_FLOOR)
                for id in transcripts
            }
        )
    return {
        id: _backed(_decide(beliefs[id], windows, steps), windows, steps, settings.min_backing)
        for id, windows in transcripts.items()
    }


def _evidence(
    windows: Document, steps: Sequence[KeyStep], summarised: Alignment, min_support: float
) -> Vectors:
    """`[w, s]` is the log odds of step s at window w, from the mean support for its wordings."""
    texts = [text for step in steps for text in step.wordings]
    scores = support(windows, texts, np.concatenate([step.vectors for step in steps]), _VERB_WEIGHT)
    by_step = np.split(scores, np.cumsum([len(step.wordings) for step in steps])[:-1], axis=1)
    means = np.stack([part.mean(axis=1) for part in by_step], axis=1)
    odds: Vectors = _SHARPNESS * (means - min_support)
    odds[np.stack([part[:, 0] == 0 for part in by_step], axis=1)] = _NEVER
    for window, step in summarised:
        odds[window, step] = max(odds[window, step], 0) + _SUMMARISED
    return odds


def _decide(belief: Beliefs, windows: Document, steps: Sequence[KeyStep]) -> Alignment:
    """The steps that are more likely there than not. In one window, its words give their order."""
    best = belief.windows[np.arange(len(steps)), belief.chances.argmax(axis=1)]
    found = [(int(best[s]), s) for s in np.flatnonzero(belief.chances.sum(axis=1) > 0.5).tolist()]

    def position(mention: tuple[int, int]) -> tuple[int, float]:
        said, wanted = stems(windows.passages[mention[0]].text), stems(steps[mention[1]].label)
        return mention[0], float(np.mean([said.index(w) for w in wanted if w in said] or [0]))

    return sorted(found, key=position)


def _backed(
    found: Alignment, windows: Document, steps: Sequence[KeyStep], least: float
) -> Alignment:
    """The mentions whose own words say the step. A likely place alone is no evidence."""
    scores = maximum_filter1d(best_support(windows, steps), 3, axis=0)
    return [(window, step) for window, step in found if scores[window, step] >= least]
