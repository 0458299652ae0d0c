"""Time, memory and tokens. Each run has its own process, so that the peak is its own."""

import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks.apart import apart, peak_mb
from benchmarks.data import LOOSER_CLIQUES, Data, Row
from benchmarks.synthetic import RandomTask, corrupted, infer
from procedural import build
from procedural.core import progress
from procedural.evaluation.methods import Trial

_SIZES = ((25, 60), (25, 600), (100, 60))


def speed(data: Data) -> Iterator[Row]:
    for trial in data.trials("crosstask", "transcripts", cliques=LOOSER_CLIQUES):
        costs = {preset: _cold_build(trial, preset) for preset in ("default", "paper")}
        least_seconds, least_tokens, _ = costs["default"]
        for preset, (seconds, tokens, peak) in costs.items():
            yield {
                "task": trial.reference.task,
                "preset": preset,
                "seconds": round(seconds),
                "time ratio": round(seconds / least_seconds, 1),
                "tokens": tokens,
                "token ratio": round(tokens / least_tokens, 1),
                "peak MB": peak,
            }


def inference(_: Data) -> Iterator[Row]:
    measured = [apart(_timed_inference, *size) for size in _SIZES]
    for (steps, runs), (seconds, peak) in zip(_SIZES, measured, strict=True):
        yield {
            "steps": steps,
            "runs": runs,
            "seconds": round(seconds, 2),
            "against the first": round(seconds / measured[0][0], 1),
            "peak MB": peak,
        }


def _cold_build(trial: Trial, preset: str) -> tuple[Any, ...]:
    """With an empty cache, whose content the other tables then reuse."""
    with tempfile.TemporaryDirectory() as empty:
        settings = trial.settings.model_copy(update={"preset": preset, "cache": empty})
        try:
            return apart(_timed_build, replace(trial, settings=settings))
        finally:
            shutil.copytree(empty, trial.settings.cache, dirs_exist_ok=True)


def _timed_build(trial: Trial) -> tuple[float, int, int]:
    started = time.perf_counter()
    with progress.show_progress():
        graph = build(trial.sources, task=trial.reference.task, settings=trial.settings)
    tokens = sum(model.tokens or 0 for model in graph.models.values())
    return time.perf_counter() - started, tokens, peak_mb()


def _timed_inference(steps: int, count: int) -> tuple[float, int]:
    rng = random.Random(0)
    task = RandomTask.draw(steps, 2, rng)
    runs = [corrupted(task.run(rng), 0.1, 0.05, rng) for _ in range(count)]
    infer([(0, 1), (1, 0)], 2)  # Compiles the sampler.
    started = time.perf_counter()
    infer(runs, steps)
    return time.perf_counter() - started, peak_mb()
