"""Graphs from CrossTask's captions, against the times at which its videos show each step."""

from collections.abc import Iterator

from benchmarks.data import LOOSER_CLIQUES, Data, Row, mean_scores
from procedural.evaluation.methods import METHODS
from procedural.stages.cluster.cliques import NoCliqueError

_OTHER_SUMMARISER = "google/flan-t5-base"
_RANKERS = ("distilbert/distilgpt2", "openai-community/gpt2")


def given(data: Data) -> Iterator[Row]:
    trials = data.trials("crosstask", "transcripts")
    yield {"videos": "transcripts", **mean_scores(trials, "default")}


def cliques(data: Data) -> Iterator[Row]:
    for preset, method, settings in (
        ("paper", "paper", {}),
        ("paper, cosine 0.8", "paper", {"cliques": LOOSER_CLIQUES}),
        ("default", "default", {}),
    ):
        yield from _by_task(data, {"preset": preset}, method, discover=True, **settings)


def methods(data: Data) -> Iterator[Row]:
    for method in METHODS:
        yield from _by_task(data, {"method": method}, method)


def summarisers(data: Data) -> Iterator[Row]:
    for llm in (_OTHER_SUMMARISER, data.settings().llm):
        yield from _by_task(data, {"summariser": llm}, "summaries", llm=llm)


def rankers(data: Data) -> Iterator[Row]:
    for ranker in _RANKERS:
        yield from _by_task(data, {"ranker": ranker}, "paper", ranker=ranker)


def _by_task(
    data: Data, heading: Row, method: str, *, discover: bool = False, **settings: object
) -> Iterator[Row]:
    for trial in data.trials("crosstask", "transcripts", discover=discover, **settings):
        try:
            figures = mean_scores([trial], method)
        except NoCliqueError:
            figures = {}
        yield {"task": trial.reference.task, **heading, **figures}
