"""The paths for inputs too large to compare every pair."""

import numpy as np
import pytest

from procedural.backends import neighbours
from procedural.backends.neighbours import nearest, similar_pairs, unit
from procedural.core.settings import Linkage
from procedural.stages.cluster import linkage
from procedural.stages.cluster.neighbour_graph import group_alike
from procedural.stages.cluster.wordings import Wordings


def blobs(count, size, noise=0.3):
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(size=(count, 64)), size, axis=0)
    rows = unit((centres + noise * rng.normal(size=centres.shape)).astype(np.float32))
    return rows, [list(range(at, at + size)) for at in range(0, count * size, size)]


@pytest.fixture
def few_are_exact(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 1000)


def test_the_index_finds_nearly_all_neighbours(few_are_exact):
    rows, _ = blobs(1000, 8)
    exact = np.argsort(-rows[:500] @ rows.T)[:, :8]
    found = nearest(rows, 8)[1]
    assert np.mean([len(set(a) & set(b)) / 8 for a, b in zip(exact, found, strict=False)]) > 0.95
    pairs = list(similar_pairs(rows, 0.8))
    assert pairs == sorted(set(pairs))
    assert all(a < b and a // 8 == b // 8 for a, b in pairs)
    assert len(pairs) > 0.95 * 1000 * 28


def test_groups_along_neighbours_are_the_planted_ones():
    rows, planted = blobs(30, 40)
    assert sorted(group_alike(rows, 0.75)) == planted


def test_a_chain_of_near_neighbours_is_not_one_group():
    angles = np.linspace(0, np.pi, 50)
    rows = np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    groups = group_alike(rows, 0.9)
    assert all((rows[group] @ rows[group].T).mean() >= 0.9 for group in groups)
    assert 2 < len(groups) < 10


def test_wordings_beyond_those_that_are_linked_join_their_step(monkeypatch):
    rows, planted = blobs(5, 100)
    wordings = Wordings(
        [f"verb{at // 100} thing {at}" for at in range(500)],
        rows,
        np.ones(500, dtype=np.float32),
        np.repeat(np.linspace(0, 1, 5, dtype=np.float32), 100),
        [frozenset([at % 100]) for at in range(500)],
        [list(range(at, 500, 100)) for at in range(100)],
    )
    monkeypatch.setattr(linkage, "MOST_LINKED", 60)
    groups = linkage.link(list(range(500)), wordings, 0.2, Linkage(), [])
    assert sorted(map(sorted, groups)) == planted
