"""Average-link clustering along a graph of nearest neighbours, for any number of texts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from procedural.backends.neighbours import nearest
from procedural.backends.protocols import Vectors

NEIGHBOURS = 16


def group_alike(
    vectors: Vectors, cosine: float, ways: Sequence[Mapping[str, int]] = ()
) -> list[list[int]]:
    """Groups of unit vectors. From the closest neighbours down, two join at this mean cosine.

    `ways` has the direction of each text on axes such as on and off. Opposites never join.
    """
    return group_neighbours(vectors, *nearest(vectors, NEIGHBOURS), cosine, ways)


def group_neighbours(
    vectors: Vectors,
    cosines: Vectors,
    others: NDArray[np.int64],
    cosine: float,
    ways: Sequence[Mapping[str, int]] = (),
) -> list[list[int]]:
    rows, columns = np.nonzero(cosines >= cosine)
    order = np.argsort(-cosines[rows, columns].round(5), kind="stable")
    groups, sums = DisjointSet(range(len(vectors))), vectors.copy()
    sides = defaultdict(set, {at: set(way.items()) for at, way in enumerate(ways) if way})
    for row, other in zip(rows[order].tolist(), others[rows, columns][order].tolist(), strict=True):
        a, b = groups[row], groups[other]
        if a == b or sums[a] @ sums[b] < cosine * groups.subset_size(a) * groups.subset_size(b):
            continue
        if not any((axis, -way) in sides[b] for axis, way in sides[a]):
            groups.merge(a, b)
            sums[groups[a]], sides[groups[a]] = sums[a] + sums[b], sides[a] | sides[b]
    return [sorted(group) for group in groups.subsets()]
