"""What a step model adds to graphs of few sources."""

import random
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.data import Data, Row, mean_scores, means
from benchmarks.step_models import trained
from procedural import Source, build
from procedural.evaluation.methods import Trial

_SOURCES = (3, 5)
# The corpus, its sources, and how many times they are drawn from each task.
_SETS = {
    "CaptainCook4D, clean": ("captaincook4d", "clean.jsonl", 2),
    "CaptainCook4D, mistakes": ("captaincook4d", "with-errors.jsonl", 2),
}


def prior(data: Data) -> Iterator[Row]:
    for name, (corpus, sources, draws) in _SETS.items():
        for count in _SOURCES:
            row: Row = {"data": name, "sources": count}
            for column, model in (("alone", None), ("with the model", trained(data, "default"))):
                trials = data.trials(corpus, sources, model=model and str(model))
                drawn = [
                    replace(trial, sources=_draw(trial, count, seed))
                    for trial in trials
                    for seed in range(draws)
                    if len(trial.sources) >= count
                ]
                row[column] = mean_scores(drawn, "default")["edge_f1"]
            yield row


def off_task(data: Data) -> Iterator[Row]:
    """Every list of a task gets the same line from the middle of another task's list."""
    trials = data.trials("descript", "lists.jsonl")
    judged = data.settings(model=str(trained(data, "default")))
    for count in _SOURCES:
        shares = []
        for trial in trials:
            for other in (other for other in trials if other is not trial):
                lines = other.sources[0].steps or ()
                stray, task = lines[len(lines) // 2], trial.reference.task
                sources = [
                    source.model_copy(update={"steps": (*(source.steps or ()), stray)})
                    for source in _draw(trial, count, 0)
                ]
                alone, kept = (
                    {step.label for step in build(sources, task=task, settings=settings).steps}
                    for settings in (trial.settings, judged)
                )
                strays = {label for label in alone if label.lower() in stray.gist.lower()}
                if strays:
                    own = alone - strays
                    shares.append(
                        {
                            "stray steps dropped": float(not strays & kept),
                            "own steps dropped": len(own - kept) / len(own),
                        }
                    )
        yield {"sources": count, "graphs": len(shares), **means(shares)}


def _draw(trial: Trial, count: int, seed: int) -> list[Source]:
    return random.Random(seed).sample(list(trial.sources), count)
