"""Graphs from step lists: CaptainCook4D and DeScript."""

import random
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.data import Data, Row, mean_scores, means
from benchmarks.synthetic import corrupted
from procedural import TaskGraph, build
from procedural.evaluation.methods import Trial

_SEEDS = range(3)
_ADDED = 3


def cooking_trials(data: Data) -> dict[str, list[Trial]]:
    clean = data.trials("captaincook4d", "clean.jsonl")
    return {
        "clean": clean,
        "30% dropped, 10% swapped": [_noisy(trial, seed) for trial in clean for seed in _SEEDS],
        "real mistakes": data.trials("captaincook4d", "with-errors.jsonl"),
    }


def captaincook(data: Data) -> Iterator[Row]:
    for runs, trials in cooking_trials(data).items():
        for preset in ("paper", "default"):
            yield {"runs": runs, "preset": preset, **mean_scores(trials, preset)}


def descript(data: Data) -> Iterator[Row]:
    trials = data.trials("descript", "lists.jsonl")
    for preset in ("paper", "default"):
        yield {"preset": preset, **mean_scores(trials, preset)}


def descript_thorough(data: Data) -> Iterator[Row]:
    trials = data.trials("descript", "lists.jsonl", **data.thorough)
    yield {"bcubed_f1": mean_scores(trials, "default")["bcubed_f1"]}


def ids(data: Data) -> Iterator[Row]:
    kept: dict[str, list[dict[str, float]]] = {}
    for corpus, sources in (("descript", "lists.jsonl"), ("crosstask", "transcripts")):
        for trial in data.trials(corpus, sources):
            task, settings = trial.reference.task, trial.settings
            earlier = build(trial.sources[:-_ADDED], task=task, settings=settings)
            later = {
                name: build(trial.sources, task=task, settings=settings, previous=previous)
                for name, previous in (("ids kept", None), ("with --previous", earlier))
            }
            shares = {name: _share_kept(earlier, graph) for name, graph in later.items()}
            kept.setdefault(corpus, []).append(shares)
        yield {"data": corpus, **means(kept[corpus])}


def _share_kept(earlier: TaskGraph, later: TaskGraph) -> float:
    return len({s.id for s in earlier.steps} & {s.id for s in later.steps}) / len(earlier.steps)


def _noisy(trial: Trial, seed: int) -> Trial:
    rng = random.Random(seed)
    sources = [
        source.model_copy(update={"steps": corrupted(source.steps or (), 0.3, 0.1, rng)})
        for source in trial.sources
    ]
    return replace(trial, sources=sources)
