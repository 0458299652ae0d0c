"""Graphs against references that say where each source has each step, at both efforts."""

from collections.abc import Iterator, Sequence

from benchmarks.data import Data, Row, figures_of, mean_scores, means
from procedural.evaluation.methods import Trial

SHOWN = (
    "step_f1",
    "quote_precision",
    "quote_recall",
    "must_recall",
    "order_precision",
    "screen_accuracy",
    "method_ari",
    "kept_whole",
)


def normal(data: Data) -> Iterator[Row]:
    return _by_task(data.trials("labelled", "sources.jsonl", discover=True))


def thorough(data: Data) -> Iterator[Row]:
    return _by_task(data.trials("labelled", "sources.jsonl", discover=True, **data.thorough))


def stories(data: Data) -> Iterator[Row]:
    return _by_task(data.trials("inscript", "sources.jsonl", discover=True))


def given(data: Data) -> Iterator[Row]:
    yield {
        "videos": "transcripts",
        **mean_scores(data.trials("crosstask", "transcripts"), "default"),
    }


def _by_task(trials: Sequence[Trial]) -> Iterator[Row]:
    scores = [figures_of(trial, "default") for trial in trials]
    rows = [(trial.reference.task, means([own])) for trial, own in zip(trials, scores, strict=True)]
    mean = means(scores)
    for task, figures in (*rows, ("mean", mean)):
        yield {"task": task, **{name: figures.get(name, "") for name in SHOWN if name in mean}}
