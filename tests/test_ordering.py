from functools import cache, partial
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyomo.solvers.plugins.solvers.GLPK import GLPKSHELL

from procedural import InputError
from procedural.core.settings import Ordering
from procedural.step_model.integer_program import solvers
from procedural.step_model.integer_program.program import pairs_to_decide, solve


def random_chances(steps, seed):
    """So noisy that the likeliest pairs have many cycles."""
    upper = np.triu(np.random.default_rng(seed).uniform(-0.49, 0.49, (steps, steps)), 1)
    return 0.5 + upper - upper.T


def is_transitive(pairs):
    return all((a, d) in pairs for a, b in pairs for c, d in pairs if b == c)


@cache
def partial_orders(steps):
    ways = [([], [(a, b)], [(b, a)]) for a, b in combinations(range(steps), 2)]
    relations = ({pair for way in chosen for pair in way} for chosen in product(*ways))
    return list(filter(is_transitive, relations))


def objective(chances, pairs):
    return sum(np.log(chances[pair]) for pair in pairs)


def assert_valid(found, steps, decided):
    relation = np.zeros((steps, steps), dtype=bool)
    for a, b in found.pairs:
        relation[a, b] = True
    places = np.argsort(found.order)
    assert sorted(found.order) == list(range(steps))
    assert len(found.pairs) == relation.sum() == decided
    assert not ((relation @ relation) & ~relation).any()
    assert all(places[a] < places[b] for a, b in found.pairs)


@given(st.integers(0, 5), st.sampled_from([0, 0.1, 0.3, 0.5, 0.8, 1]), st.integers(0, 1000))
def test_the_solution_is_the_best_of_all_partial_orders(steps, share, seed):
    chances, decided = random_chances(steps, seed), pairs_to_decide(steps, share)
    found = solve(chances, decided, Ordering())
    best = max(objective(chances, p) for p in partial_orders(steps) if len(p) >= decided)
    assert_valid(found, steps, decided)
    assert found.status == "optimal"
    assert objective(chances, found.pairs) == pytest.approx(best)


@pytest.mark.parametrize("solver", ["glpk", "highs", "appsi_highs"])
def test_each_solver_finds_the_best_of_all_total_orders(solver):
    chances = random_chances(7, 1)
    found = solve(chances, 21, Ordering(solver=solver))
    best = max(permutations(range(7)), key=lambda order: objective(chances, combinations(order, 2)))
    assert (found.order, found.status) == (list(best), "optimal")


@pytest.mark.parametrize("share", [0, 0.4])
@pytest.mark.parametrize("seconds", [1e-6, 0.3])
def test_a_time_out_still_gives_a_valid_order_that_beats_chance(share, seconds):
    chances, decided = random_chances(70, 0), pairs_to_decide(70, share)
    found = solve(chances, decided, Ordering(time_limit_s=seconds))
    assert found.status == "timed_out"
    assert_valid(found, 70, decided)
    assert np.mean([chances[pair] for pair in found.pairs]) > 0.55


@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_equal_steps_and_certain_ones_are_solved(share):
    decided = pairs_to_decide(40, share)
    for chances in (np.full((40, 40), 0.5), np.tril(np.ones((40, 40)))):
        found = solve(chances, decided, Ordering())
        assert_valid(found, 40, decided)
        assert found.status == "optimal"


def test_the_pairs_to_decide_are_counted_exactly():
    assert [pairs_to_decide(5, share) for share in (0, 0.25, 0.7, 1)] == [10, 8, 3, 0]


@pytest.mark.parametrize("name", ["cplex_direct", "sh", "no such solver"])
def test_a_missing_solver_is_named_and_nothing_else_is_printed(name, capfd):
    with pytest.raises(InputError, match=name):
        solve(random_chances(2, 0), 1, Ordering(solver=name))
    assert capfd.readouterr() == ("", "")


def test_a_solver_program_that_overruns_has_timed_out(tmp_path, monkeypatch):
    (program := tmp_path / "glpsol").write_text("#!/bin/sh\nexec sleep 60")
    program.chmod(0o755)
    monkeypatch.setattr(GLPKSHELL, "version", lambda _: (5, 0, 0, 0))
    stuck = partial(solvers._solve_with_pyomo, GLPKSHELL(executable=str(program)))
    monkeypatch.setattr(
        "procedural.step_model.integer_program.program.find_solver", lambda _: stuck
    )
    assert solve(random_chances(8, 0), 28, Ordering(time_limit_s=0.5)).status == "timed_out"
