"""The searches that FAISS runs. As a program, it answers one pickled call on standard input."""

import math
import pickle
import sys
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Numbers = NDArray[np.int64]

_PROBED_SHARE = 1 / 8
_TRAINING_ROWS = 40  # For each list. FAISS warns below 39.
_CANDIDATES = 4  # For each neighbour: found by short codes, then compared in full.
_QUERY_ROWS = 8192


def nearest(rows: Rows, count: int, exact: bool) -> tuple[Rows, Numbers]:
    index = faiss.IndexFlatIP(rows.shape[1]) if exact else _inverted_lists(rows)
    index.add(rows)
    starts = range(0, len(rows), _QUERY_ROWS)
    found = [index.search(rows[at : at + _QUERY_ROWS], count) for at in starts]
    return np.concatenate([part[0] for part in found]), np.concatenate([part[1] for part in found])


def within(rows: Rows, radius: float) -> tuple[Numbers, Numbers]:
    """The two ends of each pair whose inner product is above the radius."""
    index: Any = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    limits, _, others = index.range_search(rows, radius)
    return np.repeat(np.arange(len(rows)), np.diff(limits).astype(np.int64)), others


def gpus() -> int:
    return int(faiss.get_num_gpus())


def _inverted_lists(rows: Rows) -> Any:
    """A GPU has them too, and threads do not change how they are built."""
    count, width = rows.shape
    lists, coded = round(2 * math.sqrt(count)), not gpus() and width % 4 == 0
    storage = f"PQ{width // 4}x4fs,RFlat" if coded else "Flat"
    index: Any = faiss.index_factory(width, f"IVF{lists},{storage}", faiss.METRIC_INNER_PRODUCT)
    faiss.extract_index_ivf(index).nprobe = math.ceil(_PROBED_SHARE * lists)
    if coded:
        index.k_factor = _CANDIDATES
    if gpus():
        index = faiss.index_cpu_to_all_gpus(index, ngpu=1)
    index.train(rows[np.random.default_rng(0).permutation(count)[: _TRAINING_ROWS * lists]])
    return index


if __name__ == "__main__":
    name, arguments = pickle.load(sys.stdin.buffer)  # From our own parent process.
    pickle.dump(globals()[name](*arguments), sys.stdout.buffer)
