"""`procedural relevance` and `procedural order`."""

import json
from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import Any

from procedural.core import progress, storage
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.distributed.session import connected
from procedural.step_model.integer_program.solvers import find_solver
from procedural.step_model.model import StepModel
from procedural.step_model.ordering import arrange

MANY_LISTS = 2000  # For fewer, starting Ray takes longer than it saves.


def relevance(options: Namespace, procedures: Sequence[Procedure]) -> None:
    predictions = zip(procedures, load_model(options.model).predict(procedures), strict=True)
    _emit(options.out, ({"id": p.id, "relevance": x.relevance.tolist()} for p, x in predictions))


def order(options: Namespace, settings: Settings, procedures: Sequence[Procedure]) -> None:
    find_solver(settings.ordering.solver)
    model, workers = load_model(options.model), options.workers
    if workers == 1 or (workers is None and len(procedures) < MANY_LISTS):
        _emit(options.out, arrange(model, procedures, options.ambiguous, settings.ordering))
        return
    with connected():
        from procedural.distributed.ordering import arrange_on_workers

        progress.say(f"Ordering {len(procedures):,} lists on Ray")
        _emit(
            options.out, arrange_on_workers(model, procedures, options.ambiguous, settings, workers)
        )


def load_model(folder: str) -> StepModel:
    model = StepModel.load(folder)
    if model.card.note:
        progress.say(f"Note: {model.card.note}")
    return model


def _emit(out: str | None, records: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    if out:
        storage.write(out, "".join(lines).encode())
        return
    for line in lines:
        print(line, end="", flush=True)
