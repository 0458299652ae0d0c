"""The graph that counts of pairs give, as for transcripts."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from procedural.core.runs import count_orders
from procedural.stages.infer.kept_orders import kept_orders


def edges(runs, steps=3, rivals=(), **known):
    apart = np.zeros((steps, steps), dtype=bool)
    for a, b in rivals:
        apart[a, b] = apart[b, a] = True
    return set(kept_orders(count_orders(runs, steps), apart, **known))


@pytest.mark.parametrize(
    ("agree", "disagree", "kept"), [(10, 1, {(0, 1)}), (7, 3, {(0, 1)}), (6, 4, set())]
)
def test_an_order_is_kept_if_most_sources_keep_it(agree, disagree, kept):
    assert edges([(0, 1)] * agree + [(1, 0)] * disagree) == kept


def test_a_need_decides_a_close_count_but_never_beats_the_sources():
    runs = [(0, 1)] * 6 + [(1, 0)] * 4
    assert edges(runs, needed={(0, 1)}) == {(0, 1)}
    assert edges(runs, needed={(1, 0)}) == set()


def test_a_precaution_that_speakers_name_last_is_not_put_last():
    assert edges([(0, 1, 2)] * 5, precautions={2}) == {(0, 1)}


def test_rivals_are_not_ordered():
    assert edges([(0, 1, 2)] * 5, rivals=[(0, 1)]) == {(0, 2), (1, 2)}


@given(st.lists(st.lists(st.integers(0, 5), unique=True).map(tuple), min_size=1, max_size=20))
def test_the_graph_is_a_reduced_dag_of_majorities(runs):
    graph, before = nx.DiGraph(list(edges(runs, 6))), count_orders(runs, 6)
    assert set(nx.transitive_reduction(graph).edges) == set(graph.edges)
    assert all(before[a, b] > before[b, a] for a, b in graph.edges)
