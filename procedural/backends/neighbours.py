"""Similar vectors, found by FAISS."""

from collections.abc import Iterator

import numpy as np

from procedural.backends.protocols import Vectors


def unit(vectors: Vectors) -> Vectors:
    """Vectors of length one, whose inner product is their cosine. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def similar_pairs(vectors: Vectors, cosine: float) -> Iterator[tuple[int, int]]:
    """Each pair of rows, once and in order, whose cosine is at least the given one."""
    import faiss

    rows = unit(vectors)
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    # FAISS keeps what is strictly above the radius, and rounding can put a true 1.0 just below it.
    limits, _, found = index.range_search(rows, cosine - 1e-6)
    for row in range(len(rows)):
        for other in sorted(found[limits[row] : limits[row + 1]].tolist()):
            if row < other:
                yield row, other
