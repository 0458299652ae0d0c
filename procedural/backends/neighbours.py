"""Similar vectors, found by FAISS: exactly among few, and through an index among many."""

import pickle
import platform
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from procedural.backends.protocols import Vectors
from procedural.core.errors import ModelError

EXACT_ROWS = 10_000

_MOST_SIMILAR = 64  # Of one row among many.


def unit(vectors: Vectors) -> Vectors:
    """Vectors of length one, whose inner product is their cosine. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def nearest(rows: Vectors, count: int) -> tuple[Vectors, NDArray[np.int64]]:
    """For each unit vector, the cosines and numbers of its closest rows, its own among them."""
    cosines, others = _faiss("nearest", rows, min(count, len(rows)), len(rows) <= EXACT_ROWS)
    return cosines, others


def similar_pairs(vectors: Vectors, cosine: float) -> Iterator[tuple[int, int]]:
    """Each pair of rows, once and in order, whose cosine is at least the given one.

    Among more than `EXACT_ROWS`, only each row's closest are seen.
    """
    # FAISS keeps what is strictly above a radius, and rounding can put a true 1.0 just below it.
    rows, radius = unit(vectors), cosine - 1e-6
    if len(rows) <= EXACT_ROWS:
        own, others = _faiss("within", rows, radius)
    else:
        cosines, closest = nearest(rows, _MOST_SIMILAR)
        own, others = np.nonzero(cosines > radius)[0], closest[cosines > radius]
    codes = (np.minimum(own, others) * len(rows) + np.maximum(own, others))[own != others]
    return (divmod(int(code), len(rows)) for code in np.unique(codes))


def gpus() -> int:
    """Those that FAISS can use, which is none unless faiss-gpu is installed."""
    return int(_faiss("gpus"))


def _faiss(function: str, *arguments: object) -> Any:
    """On macOS, FAISS and torch each bring an OpenMP runtime, and a process with both aborts."""
    module = "procedural.backends.faiss_search"
    if platform.system() != "Darwin":
        return getattr(import_module(module), function)(*arguments)
    # Not multiprocessing, whose child would import the caller's script, and torch with it.
    call = pickle.dumps((function, arguments))
    child = subprocess.run([sys.executable, "-m", module], input=call, capture_output=True)
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ModelError(f"FAISS failed ({cause or f'status {child.returncode}'}).")
    return pickle.loads(child.stdout)
