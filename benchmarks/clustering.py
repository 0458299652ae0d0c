"""Clustering every step of a large corpus, in a process of its own."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.apart import apart, peak_mb
from benchmarks.data import Data, Row
from procedural.backends.models import Models
from procedural.backends.neighbours import nearest, unit
from procedural.core.settings import Cluster
from procedural.sources.articles import read_procedures
from procedural.stages.cluster.neighbour_graph import NEIGHBOURS, group_neighbours

_SAMPLE = 1000


def clustering(data: Data) -> Iterator[Row]:
    yield apart(_measure, embedded(data))


def embedded(data: Data) -> Path:
    file = Path(data.cache, "other-topics.npy")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        lists = read_procedures(data.folder / "wikihow/other-topics.jsonl.gz").procedures
        gists = [step.gist for procedure in lists for step in procedure.steps]
        np.save(file, unit(Models(data.settings()).encoder.encode(gists)))
    return file


def _measure(file: Path) -> Row:
    rows, started = np.load(file), time.perf_counter()
    cosines, others = nearest(rows, NEIGHBOURS)
    groups = group_neighbours(rows, cosines, others, Cluster().title_similarity)
    seconds, peak = time.perf_counter() - started, peak_mb()
    recalls = []
    for at in np.random.default_rng(0).choice(len(rows), _SAMPLE, replace=False):
        exact = rows @ rows[at]
        last = np.partition(exact, -NEIGHBOURS)[-NEIGHBOURS]  # Equal steps tie, so go by cosine.
        recalls.append((exact[others[at]] >= last - 1e-6).mean())
    return {
        "steps": len(rows),
        "groups": len(groups),
        "seconds": round(seconds),
        "peak MB": peak,
        "recall": round(100 * float(np.mean(recalls)), 1),
    }
