"""Time, memory and tokens. Each run has its own process, so that the peak is its own."""

import multiprocessing
import random
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

from benchmarks.data import LOOSER_CLIQUES, Data, Row
from benchmarks.synthetic import RandomTask, corrupted, infer
from procedural import build, progress
from procedural.evaluation.methods import Trial

_SIZES = ((25, 60), (25, 600), (100, 60))


def speed(data: Data) -> Iterator[Row]:
    totals = {}
    for preset in ("default", "paper"):
        with tempfile.TemporaryDirectory() as empty:
            trials = replace(data, cache=empty).trials(
                "crosstask", "transcripts", preset=preset, cliques=LOOSER_CLIQUES
            )
            try:
                measured = [_apart(_timed_build, trial) for trial in trials]
            finally:
                shutil.copytree(empty, data.cache, dirs_exist_ok=True)
        seconds, tokens, peaks = zip(*measured, strict=True)
        totals[preset] = sum(seconds) / len(trials), sum(tokens) / len(trials)
        yield {
            "preset": preset,
            "seconds a task": round(totals[preset][0]),
            "tokens a task": round(totals[preset][1]),
            "peak MB": max(peaks),
        }
    slower, dearer = (b / a for a, b in zip(totals["default"], totals["paper"], strict=True))
    yield {
        "preset": "paper / default",
        "seconds a task": f"{slower:.1f}",
        "tokens a task": f"{dearer:.1f}",
    }


def inference(_: Data) -> Iterator[Row]:
    measured = [_apart(_timed_inference, *size) for size in _SIZES]
    for (steps, runs), (seconds, peak) in zip(_SIZES, measured, strict=True):
        yield {
            "steps": steps,
            "runs": runs,
            "seconds": round(seconds, 2),
            "against the first": round(seconds / measured[0][0], 1),
            "peak MB": peak,
        }


def _timed_build(trial: Trial) -> tuple[float, int, int]:
    started = time.perf_counter()
    with progress.shown():
        graph = build(trial.sources, task=trial.reference.task, settings=trial.settings)
    tokens = sum(model.tokens or 0 for model in graph.models.values())
    return time.perf_counter() - started, tokens, _peak_mb()


def _timed_inference(steps: int, count: int) -> tuple[float, int]:
    rng = random.Random(0)
    task = RandomTask.draw(steps, 2, rng)
    runs = [corrupted(task.run(rng), 0.1, 0.05, rng) for _ in range(count)]
    infer([(0, 1), (1, 0)], 2)  # Compiles the sampler.
    started = time.perf_counter()
    infer(runs, steps)
    return time.perf_counter() - started, _peak_mb()


def _apart(job: Callable[..., tuple[Any, ...]], *arguments: object) -> tuple[Any, ...]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def _peak_mb() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)
