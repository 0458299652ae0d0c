"""Fitting the model that judges quotes at `--effort normal`, and what each of its features adds."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.data import Data, Row
from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.evaluation.methods import Trial
from procedural.evaluation.references import Told
from procedural.stages.align.reranking import Array, candidates
from procedural.stages.lines import embed_lines
from procedural.stages.passages import KeyStep, embed_steps

_SOURCES, _SLACK_S = 20, 1.5


def weights(data: Data) -> Iterator[Row]:
    """The true steps are given, and a line is right if it lies where its step is told."""
    trials = [t for name in ("labelled", "inscript") for t in data.trials(name, "sources.jsonl")]
    rows = [row for trial in trials for row in _examples(trial)]
    names, right = list(rows[0][0]), np.concatenate([right for _, right in rows], axis=None)
    table = np.array([np.concatenate([own[n] for own, _ in rows], axis=None) for n in names]).T

    def fit(columns: Array) -> tuple[LogisticRegression, float]:
        model = LogisticRegression(C=10, max_iter=1000).fit(columns, right)
        return model, round(
            100 * average_precision_score(right, model.decision_function(columns)), 1
        )

    model, whole = fit(table)
    for at, (name, weight) in enumerate(zip(names, model.coef_[0], strict=True)):
        without = fit(np.delete(table, at, axis=1))[1]
        yield {"feature": name, "weight": f"{weight:.2f}", "precision without it": without}
    yield {
        "feature": "(intercept, and all)",
        "weight": f"{model.intercept_[0]:.2f}",
        "precision without it": whole,
    }


def _examples(trial: Trial) -> Iterator[tuple[dict[str, Array], NDArray[np.bool_]]]:
    told, outputs = trial.reference, ModelOutputs(Models(trial.settings))
    if not isinstance(told, Told):
        raise SystemExit(f"The reference of {told.task!r} does not say where steps are told")
    own = [s for s in trial.sources if told.method_of[s.id] not in (None, *told.beside)]
    transcripts = embed_lines(own[:_SOURCES], outputs)
    steps = embed_steps([KeyStep((label,)) for label in told.labels], outputs)
    every = candidates(transcripts, steps, outputs, distinct=True)
    for (id, lines), found in zip(transcripts.items(), every, strict=True):
        middles = np.array([((p.start or 0) + (p.end or 0)) / 2 for p in lines.passages])
        right = np.zeros(found.lines.shape, dtype=bool)
        for step, start, end in told.spans[id]:
            middle = middles[found.lines[:, step]]
            right[:, step] |= (start - _SLACK_S <= middle) & (middle <= end + _SLACK_S)
        yield found.features, right
