import random
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.synthetic import RandomTask, corrupted, infer
from procedural.core.runs import count_orders, usual_order
from procedural.core.settings import Sampler, Trees
from procedural.stages.infer import sampler
from procedural.stages.infer.decision_trees import infer_with_trees

DIAMONDS = nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (3, 5), (5, 6), (4, 7), (6, 7)])

any_runs = st.lists(st.lists(st.integers(0, 5), unique=True).map(tuple), min_size=1, max_size=8)


def random_runs(graph, count, rng):
    runs = []
    for _ in range(count):
        done = []
        while ready := [s for s in graph if s not in done and set(graph.pred[s]) <= set(done)]:
            done.append(rng.choice(ready))
        runs.append(done)
    return runs


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_recovers_a_graph_through_drops_and_swaps(seed):
    rng = random.Random(seed)
    runs = [[step for step in run if rng.random() > 0.2] for run in random_runs(DIAMONDS, 80, rng)]
    for run in runs[:8]:
        at = rng.randrange(len(run) - 1)
        run[at], run[at + 1] = run[at + 1], run[at]
    found = infer(list(map(tuple, runs)), 8)
    assert set(found.confidence) == set(DIAMONDS.edges)
    assert found.requires[3] == [{1, 2}]


def test_edge_frequencies_are_those_of_the_exact_posterior():
    runs, noise = [(0, 1, 2), (1, 0, 2), (0, 2), (0, 1, 2)], 0.1
    pairs = [(a, b) for a, b in product(range(3), repeat=2) if a != b]
    exact, total = np.zeros((3, 3)), 0
    for flags in product([0, 1], repeat=len(pairs)):
        graph = nx.DiGraph([pair for pair, flag in zip(pairs, flags, strict=True) if flag])
        graph.add_nodes_from(range(3))
        if not nx.is_directed_acyclic_graph(graph):
            continue
        chance = np.exp(-1.5 * len(graph.edges) - sum(not graph.succ[s] for s in graph))
        for left in (run[at:] for run in runs for at in range(len(run))):
            waiting = [len(nx.ancestors(graph, step) & set(left)) for step in left]
            weights = [noise * 0.3 ** (k - 1) if k else 1 for k in waiting]
            chance *= weights[0] / sum(weights)
        exact += chance * nx.to_numpy_array(graph, nodelist=range(3))
        total += chance
    settings = Sampler(
        min_noise=noise, max_noise=noise, momentum=1, sink_cost=1, moves_per_step=50_000
    )
    sampled = sampler._sample(runs, ~np.eye(3, dtype=bool), np.full((3, 3), 1.5), settings)
    assert sampled == pytest.approx(exact / total, abs=0.03)


def test_random_and_or_graphs_are_recovered():
    exact = []
    for rng in map(random.Random, range(8)):
        task = RandomTask.draw(12, 2, rng)
        found = infer([corrupted(task.run(rng), 0.05, 0.02, rng) for _ in range(80)], 12)
        assert all(twin in found.alternatives[step] for step, twin in task.rivals)
        exact += [set(a) == set(b) for a, b in zip(found.requires, task.terms, strict=True)]
    assert np.mean(exact) >= 0.95


def test_an_optional_step_comes_first_but_is_not_required():
    found = infer([(0, 1, 2, 3), (0, 2, 3), (0, 2, 3)] * 8, 4)
    assert found.optional == {1}
    assert (found.requires[2], found.after[2]) == ([{0}], {1})


def test_steps_that_are_dropped_at_random_are_not_optional():
    rng = random.Random(0)
    found = infer([corrupted(range(10), 0.3, 0, rng) for _ in range(40)], 10)
    assert not found.optional
    assert not any(found.alternatives.values())


@pytest.mark.parametrize("seed", range(5))
def test_a_step_may_wait_for_either_of_two_that_are_both_done(seed):
    task = RandomTask([[], [], [frozenset({0}), frozenset({1})], [frozenset({0, 1, 2})]], [])
    rng = random.Random(seed)
    assert infer([task.run(rng) for _ in range(60)], 4).requires[2] == [{0}, {1}]


def test_one_run_is_a_chain_of_low_confidence():
    found = infer([(2, 0, 3, 1)], 5)
    assert found.confidence == dict.fromkeys(pairwise((2, 0, 3, 1)), 0.5)


def test_a_step_seen_once_is_not_stranded():
    found = infer([(0, 1, 2, 6), (3, 4, 5, 6)], 7)
    assert set(found.confidence) == {*pairwise((0, 1, 2, 6)), *pairwise((3, 4, 5, 6))}
    assert found.confidence[0, 1] < 0.5


def test_confidence_grows_with_the_evidence():
    few, many = (infer([(0, 1, 2)] * n, 3).confidence[0, 1] for n in (2, 20))
    assert few < 0.8 < many


def test_trees_find_and_and_or():
    runs = [(0, 2, 3), (2, 0, 3), (1, 2, 3), (2, 1, 3)] * 5
    assert infer_with_trees(runs, 4, Trees()).requires[3] == [{0, 2}, {1, 2}]


@pytest.mark.parametrize("method", [infer, lambda *runs: infer_with_trees(*runs, Trees())])
@given(runs=any_runs, copies=st.sampled_from([1, 30]))
def test_any_runs_give_an_acyclic_graph_with_evidence(method, runs, copies):
    runs *= copies
    found = method(runs, 6)
    edges = {(a, b) for b, terms in enumerate(found.requires) for term in terms for a in term}
    edges |= {(a, b) for b, earlier in found.after.items() for a in earlier}
    assert edges == set(found.confidence)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(edges))
    assert all(count_orders(runs, 6)[edge] > 0 for edge in edges)
    assert method(runs[::-1], 6) == found


def test_the_usual_order_follows_pairs_and_not_mean_position():
    # Step 0 is always before step 1, but is mostly seen last and step 1 first.
    runs = [(0, 1)] + [(2, 0)] * 4 + [(1, 3)] * 4
    assert usual_order(runs, 5) == [2, 0, 1, 3, 4]
