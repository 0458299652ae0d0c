"""Graphs from captions: CrossTask, and tasks without labels."""

from collections.abc import Iterator

from benchmarks.data import LOOSER_CLIQUES, Data, Row, mean_scores
from procedural import build, read_sources

_OTHER_SUMMARISER = "google/flan-t5-base"
_RANKERS = ("distilbert/distilgpt2", "openai-community/gpt2")


def discovered(data: Data) -> Iterator[Row]:
    looser = data.trials("crosstask", "transcripts", discover=True, cliques=LOOSER_CLIQUES)
    yield {"preset": "paper, cosine 0.8", "videos": "transcripts", **mean_scores(looser, "paper")}
    yield from _presets(data, discover=True)


def given(data: Data) -> Iterator[Row]:
    return _presets(data, discover=False)


def methods(data: Data) -> Iterator[Row]:
    trials = data.trials("crosstask", "transcripts")
    for method in ("sentences", "verb-phrases", "summaries", "paper", "true-sequences"):
        yield {"method": method, **mean_scores(trials, method)}


def summarisers(data: Data) -> Iterator[Row]:
    for llm in (_OTHER_SUMMARISER, data.settings().llm):
        trials = data.trials("crosstask", "transcripts", llm=llm)
        yield {"summariser": llm, **mean_scores(trials, "summaries")}


def rankers(data: Data) -> Iterator[Row]:
    for ranker in _RANKERS:
        trials = data.trials("crosstask", "transcripts", ranker=ranker)
        yield {"ranker": ranker, **mean_scores(trials, "paper")}


def unlabelled(data: Data) -> Iterator[Row]:
    for file in sorted((data.folder / "howto").glob("*.jsonl")):
        sources = read_sources(file)
        graphs = {
            granularity: build(sources, settings=data.settings(granularity=granularity))
            for granularity in ("coarse", "normal", "fine")
        }
        yield {
            "task": graphs["normal"].task,
            "sources": len(sources),
            "left out": sum(not source.used for source in graphs["normal"].sources),
            **{f"{name} steps": len(graph.steps) for name, graph in graphs.items()},
        }


def _presets(data: Data, *, discover: bool) -> Iterator[Row]:
    for preset, videos in (
        ("paper", "transcripts"),
        ("default", "transcripts"),
        ("default", "more"),
    ):
        trials = data.trials("crosstask", videos, discover=discover)
        yield {"preset": preset, "videos": videos, **mean_scores(trials, preset)}
