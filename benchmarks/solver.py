"""The integer program against its full formulation, both in GLPK."""

import time
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pyomo.environ as pyo

from benchmarks.data import Data, Row
from benchmarks.step_models import default_model, lists_in
from procedural.core.settings import Ordering
from procedural.step_model.integer_program import program
from procedural.step_model.integer_program.solvers import find_solver
from procedural.step_model.model import Probabilities

_LISTS = 5
_LIMIT_S = 120


def solver(data: Data) -> Iterator[Row]:
    model, procedures = default_model(data), lists_in(data, "wikihow/other-topics.jsonl.gz")
    for steps in (20, 30):
        long = [p for p in procedures if len(p.steps) >= steps][:_LISTS]
        cut = [p.model_copy(update={"steps": p.steps[:steps]}) for p in long]
        predicted = [prediction.before for prediction in model.predict(cut)]
        noisy = [noisy_chances(steps, seed) for seed in range(_LISTS)]
        yield {"steps": steps, "probabilities": "the model's"} | compare(predicted, 0)
        yield {"steps": steps, "probabilities": "the model's"} | compare(predicted, 0.3)
        yield {"steps": steps, "probabilities": "noisier"} | compare(noisy, 0)


def noisy_chances(steps: int, seed: int) -> Probabilities:
    """Each pair errs on its own, and about a quarter come out reversed."""
    places = np.random.default_rng(seed).permutation(steps) / steps
    noise = np.triu(np.random.default_rng(seed).normal(size=(steps, steps)), 1)
    chances: Probabilities = 1 / (1 + np.exp(2.5 * (places[:, None] - places) + noise - noise.T))
    return chances


def compare(matrices: list[Probabilities], share: float) -> Row:
    ours = full = gap = 0.0
    for before in matrices:
        pairs, weights = program.pairs_to_decide(len(before), share), program.log_weights(before)
        started = time.perf_counter()
        found = program.solve(before, pairs, Ordering(time_limit_s=_LIMIT_S))
        between = time.perf_counter()
        model = program.formulate(weights, pairs)
        program.require_transitivity(model, permutations(range(len(before)), 3))
        if not find_solver("glpk")(model, _LIMIT_S) or found.status != "optimal":
            raise SystemExit("A solve ran out of time, so there is nothing to compare")
        ours, full = ours + between - started, full + time.perf_counter() - between
        gap = max(gap, abs(sum(weights[p] for p in found.pairs) - pyo.value(model.likelihood)))
    return {
        "ambiguous": share,
        "seconds": round(ours / len(matrices), 3),
        "full": round(full / len(matrices), 2),
        "ratio": round(full / ours, 1),
        "objectives differ by": round(float(gap), 6),
    }
