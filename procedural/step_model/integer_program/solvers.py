"""Solving a Pyomo model: with the GLPK that pip installs, or with any solver that Pyomo knows."""

import logging
import math
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyomo.environ as pyo
import swiglpk as glpk
from pyomo.common.errors import ApplicationError
from pyomo.common.log import LoggingIntercept
from pyomo.repn.plugins.lp_writer import LPWriter

from procedural.core.errors import InputError, ModelError, first_line

# Given a model and seconds, it sets the variables to an optimum. False if the time ran out first.
Solver = Callable[[pyo.ConcreteModel, float], bool]


@cache
def find_solver(name: str) -> Solver:
    if name.lower() == "glpk":
        return _solve_with_glpk
    # Pyomo would run any program of that name, and logs a traceback for one that it cannot find.
    with LoggingIntercept(module="pyomo", level=logging.CRITICAL):
        solver = pyo.SolverFactory(name.lower()) if name.lower() in pyo.SolverFactory else None
        if solver is None or not solver.available(exception_flag=False):
            raise InputError(
                f"Pyomo has no installed solver called {name!r}. Install one, as with"
                " `pip install highspy` for highs, or leave --solver out to use GLPK."
            )
    return partial(_solve_with_pyomo, solver)


def _solve_with_glpk(model: pyo.ConcreteModel, seconds: float) -> bool:
    """Pyomo's own interface needs the glpsol program, which pip cannot install."""
    glpk.glp_term_out(glpk.GLP_OFF)
    problem = glpk.glp_create_prob()
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.lp")
            with path.open("w", encoding="ascii") as file:
                variables = LPWriter().write(model, file).symbol_map.bySymbol
            if glpk.glp_read_lp(problem, None, str(path)):
                raise ModelError("GLPK could not read the integer program.")
        if not _optimize(problem, seconds):
            return False
        for column in range(1, glpk.glp_get_num_cols(problem) + 1):
            value = round(glpk.glp_mip_col_val(problem, column))
            variables[glpk.glp_get_col_name(problem, column)].value = value
        return True
    finally:
        glpk.glp_delete_prob(problem)


def _optimize(problem: Any, seconds: float) -> bool:
    options = glpk.glp_iocp()
    glpk.glp_init_iocp(options)
    options.presolve, options.tm_lim = glpk.GLP_ON, math.ceil(1000 * seconds)
    code = glpk.glp_intopt(problem, options)
    if code not in (0, glpk.GLP_ETMLIM):
        raise ModelError(f"GLPK failed with code {code}. Try another --solver.")
    return bool(glpk.glp_mip_status(problem) == glpk.GLP_OPT)


def _solve_with_pyomo(solver: Any, model: pyo.ConcreteModel, seconds: float) -> bool:
    try:
        results = solver.solve(model, timelimit=math.ceil(seconds), load_solutions=False)
    except subprocess.TimeoutExpired:  # Pyomo ends a program that overruns its limit.
        return False
    except (ApplicationError, RuntimeError, TypeError, ValueError) as error:
        raise ModelError(f"The solver failed ({first_line(error)}). Try another.") from error
    if not pyo.check_optimal_termination(results):
        return False
    model.solutions.load_from(results)
    return True
