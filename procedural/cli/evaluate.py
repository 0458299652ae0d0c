"""`procedural evaluate`."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from statistics import mean

from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.records import Source
from procedural.core.settings import Settings
from procedural.evaluation.methods import Trial
from procedural.evaluation.references import load_outline, load_reference
from procedural.evaluation.scoring import score
from procedural.evaluation.structure import Figures
from procedural.evaluation.tables import markdown_table, percentages
from procedural.stages.cluster.cliques import NoCliqueError

Row = tuple[str, Figures]


def evaluate_graphs(options: Namespace, settings: Settings) -> None:
    if len(options.files) % 2:
        raise InputError("Give the files in pairs: a reference, and then the graph to score.")
    outputs, rows = ModelOutputs(Models(settings)), []
    for reference, graph in zip(options.files[::2], options.files[1::2], strict=True):
        found, true = load_outline(graph), load_reference(reference)
        try:
            rows.append((graph, score(found, true, outputs)))
        except InputError as error:
            raise InputError(f"{graph} against {reference}: {error}") from error
    if len(rows) > 1:
        shared = [name for name in rows[0][1] if all(name in figures for _, figures in rows)]
        rows.append(("mean", {name: mean(figures[name] for _, figures in rows) for name in shared}))
    _print("graph", rows, options.json)


def evaluate_methods(options: Namespace, settings: Settings, sources: list[Source]) -> None:
    reference = load_reference(options.reference)
    trial = Trial(sources, reference, settings, options.task, options.discover)
    if unfit := [method for method in options.method or () if method not in trial.methods()]:
        raise InputError(
            f"--method {unfit[0]} does not run on these sources and this reference. Choose from"
            f" {', '.join(trial.methods())}."
        )

    def rows() -> Iterator[Row]:
        for method in options.method or trial.methods():
            progress.say(f"Method: {method}")
            outputs = ModelOutputs(Models(settings))
            try:
                yield method, score(trial.run(method), reference, outputs)
            except NoCliqueError as error:
                progress.say(f"{method} has no graph to score. {error}")
                yield method, {}

    _print("method", rows(), options.json)


def _print(heading: str, rows: Iterable[Row], as_json: bool) -> None:
    records = ({heading: name, **percentages(figures)} for name, figures in rows)
    if as_json:
        for record in records:
            print(json.dumps(record, ensure_ascii=False), flush=True)
    else:
        print(markdown_table(list(records)))
