"""The method of Logeswaran et al. 2023: its three tables, and its graphs beside our default's.

The large model of `--llm` stands in for InstructGPT, and our default gets the same model.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchmarks.captions import SHOWN
from benchmarks.data import Data, Row, figures_of, mean_scores, means
from procedural import Settings
from procedural.evaluation.methods import METHODS
from procedural.stages.cluster.cliques import NoCliqueError

_SMALL_SUMMARISERS: dict[str, dict[str, Any]] = {
    # It reads only 512 tokens at a time, and after a few steps it repeats itself without end.
    "google/flan-t5-base": {"summarize": {"reply_tokens": 48}},
    Settings().llm: {},
}
_RANKERS = ("distilbert/distilgpt2", "openai-community/gpt2", "openai-community/gpt2-medium")
_LARGE = "the large model"


def methods(data: Data) -> Iterator[Row]:
    for method in METHODS:
        yield {"method": method, **_given_steps(data, method, **data.thorough)}


def summarisers(data: Data) -> Iterator[Row]:
    for llm, settings in _SMALL_SUMMARISERS.items():
        yield {"summariser": llm, **_given_steps(data, "paper", llm=llm, **settings)}
    yield {"summariser": _LARGE, **_given_steps(data, "paper", **data.thorough)}


def rankers(data: Data) -> Iterator[Row]:
    for ranker in _RANKERS:
        yield {"ranker": ranker, **_given_steps(data, "paper", ranker=ranker, **data.thorough)}


def discovered(data: Data) -> Iterator[Row]:
    for preset, model, settings in (
        ("paper", "the default model", {}),
        ("paper", _LARGE, data.thorough),
        ("default", _LARGE, data.thorough),
    ):
        for trial in data.trials("crosstask", "transcripts", discover=True, **settings):
            heading = {"task": trial.reference.task, "preset": preset, "with": model}
            yield {**heading, **mean_scores([trial], preset)}


def presets(data: Data) -> Iterator[Row]:
    trials = data.trials("labelled", "sources.jsonl", discover=True, **data.thorough)
    for preset in ("paper", "default"):
        scores = []
        for trial in trials:
            with suppress(NoCliqueError):
                scores.append(figures_of(trial, preset))
        figures = means(scores)
        shown = {name: figures[name] for name in SHOWN if name in figures}
        yield {"preset": preset, "graphs": f"{len(scores)} of {len(trials)}", **shown}


def _given_steps(data: Data, method: str, **settings: Any) -> Row:
    """The paper's figure for each task, and our stricter ones as means."""
    trials = data.trials("crosstask", "transcripts", **settings)
    scores = {str(trial.reference.task): figures_of(trial, method) for trial in trials}
    mean = means(scores.values())
    return {
        **{task: means([own])["precondition_accuracy"] for task, own in scores.items()},
        "mean": mean["precondition_accuracy"],
        **{name: mean[name] for name in ("edge_f1", "order_recall", "order_precision")},
    }
