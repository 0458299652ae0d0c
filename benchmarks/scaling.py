"""`procedural batch` on random tasks of step lists. Each run starts with an empty cache."""

import json
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.apart import apart, peak_mb
from benchmarks.data import Data, Row
from benchmarks.synthetic import RandomTask, random_labels
from procedural import Settings, read_sources
from procedural.cli.app import main
from procedural.core import storage
from procedural.distributed.session import connected

_TASKS, _LISTS, _STEPS = 1000, 6, 8
_MANY_TASKS = 3000


def scaling(_: Data) -> Iterator[Row]:
    apart(_loop, 1)  # Or the first run would compile the sampler for the others.
    runs = {
        "batch, 2 workers": apart(_batch, _TASKS, 2),
        "batch, 1 worker": apart(_batch, _TASKS, 1),
        "a loop over the library": apart(_loop, _TASKS),
        "batch, 2 workers, a tenth of the tasks": apart(_batch, _TASKS // 10, 2),
    }
    first_seconds, first_peak = runs["batch, 2 workers"]
    for name, (seconds, peak) in runs.items():
        yield {
            "run": name,
            "seconds": round(seconds),
            "time ratio": round(seconds / first_seconds, 2),
            "driver's peak MB": peak,
            "memory ratio": round(peak / first_peak, 2),
        }


def workers(_: Data) -> Iterator[Row]:
    apart(_loop, 1)
    (one, _peak), (two, _peak) = (apart(_batch, _MANY_TASKS, count) for count in (1, 2))
    yield {
        "tasks": _MANY_TASKS,
        "seconds, 1 worker": round(one),
        "seconds, 2 workers": round(two),
        "ratio": round(one / two, 2),
    }


def _batch(tasks: int, workers: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder, connected():
        _write_corpus(Path(folder, "in"), tasks)
        started = time.perf_counter()
        if main(["batch", f"{folder}/in", f"--out={folder}/out", f"--workers={workers}"]):
            raise SystemExit("The batch failed")
        return time.perf_counter() - started, peak_mb()


def _loop(tasks: int) -> tuple[float, int]:
    """It keeps one encoder open, which `build` alone would load for each task."""
    with tempfile.TemporaryDirectory() as folder:
        _write_corpus(Path(folder, "in"), tasks)
        started = time.perf_counter()
        from procedural.backends.models import Models
        from procedural.backends.outputs import ModelOutputs
        from procedural.export.page import render_page
        from procedural.pipeline.building import build_with

        settings = Settings(cache=f"{folder}/cache")
        outputs = ModelOutputs(Models(settings.with_effort(is_fast=False)))
        for file in Path(folder, "in").iterdir():
            graph = build_with(outputs, read_sources(file), None)
            storage.write(f"{folder}/out/{file.stem}/graph.html", render_page(graph).encode())
            graph.save(f"{folder}/out/{file.stem}/graph.json")
        return time.perf_counter() - started, peak_mb()


def _write_corpus(folder: Path, tasks: int) -> None:
    for number in range(tasks):
        rng = random.Random(number)
        task, steps = RandomTask.draw(_STEPS, 0, rng), random_labels(_STEPS, rng)
        runs = ([steps[at] for at in task.run(rng)] for _ in range(_LISTS))
        lines = (json.dumps({"task": f"{steps[0]} {number}", "steps": run}) for run in runs)
        storage.write(folder / f"{number}.jsonl", "\n".join(lines).encode())
