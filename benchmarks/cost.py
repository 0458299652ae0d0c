"""Time and memory. Each run has its own process, so that the peak is its own."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.apart import apart, peak_mb
from benchmarks.data import Data, Row
from benchmarks.synthetic import RandomTask, corrupted, infer
from procedural import Settings
from procedural.backends.models import Models
from procedural.cli.app import main

_DEMO = Path(__file__).parents[1] / "examples" / "repot"
_SIZES = ((25, 60), (25, 600), (100, 60))


def speed(_: Data) -> Iterator[Row]:
    """The language model's start, and then the demo with only two of its summaries."""
    from procedural.backends import hub, int8  # Not in the runs, which must load torch themselves.

    model = Settings().llm
    shutil.rmtree(hub.locate(model).derived_folder(int8.FORMAT), ignore_errors=True)
    first, later = (apart(_timed_start, model) for _ in range(2))
    for name, (seconds, peak) in {"first start": first, "later start": later}.items():
        yield _row(name, seconds, first[0], peak)
    quiet = apart(_timed_demo)
    with _a_busy_core():
        busy = apart(_timed_demo)
    for name, (seconds, peak) in {"a run": quiet, "a run beside a busy core": busy}.items():
        yield _row(name, seconds, quiet[0], peak)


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


def _row(name: str, seconds: float, against: float, peak: int) -> Row:
    return {
        "run": name,
        "seconds": round(seconds),
        "ratio": round(seconds / against, 2),
        "peak MB": peak,
    }


@contextmanager
def _a_busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinning:
        try:
            yield
        finally:
            spinning.kill()


def _timed_start(name: str) -> tuple[float, int]:
    """A run has imported torch and transformers by then, for the encoder."""
    model = Models(Settings(llm=name)).llm
    started = time.perf_counter()
    model.load()
    return time.perf_counter() - started, peak_mb()


def _timed_demo() -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        places = [f"--out={folder}/out", f"--cache={folder}/cache"]
        if main(["graph", str(_DEMO), *places, "--set=summarize.sample=2"]):
            raise SystemExit("The demo failed")
        return time.perf_counter() - started, peak_mb()


def _timed_inference(steps: int, count: int) -> tuple[float, int]:
    rng = random.Random(0)
    task = RandomTask.draw(steps, 2, rng)
    runs = [corrupted(task.run(rng), 0.1, 0.05, rng) for _ in range(count)]
    infer([(0, 1), (1, 0)], 2)  # Compiles the sampler.
    started = time.perf_counter()
    infer(runs, steps)
    return time.perf_counter() - started, peak_mb()
