"""`procedural evaluate model`."""

import json
from argparse import Namespace
from collections.abc import Sequence

from procedural.cli.predict import load_model
from procedural.core import progress, storage
from procedural.core.errors import InputError
from procedural.core.procedures import Procedure
from procedural.core.settings import Settings
from procedural.evaluation.step_model import assess, task_map
from procedural.evaluation.tables import markdown_table
from procedural.export.model_report import render_report
from procedural.step_model.training.splits import split, usable

REPORT_FORMAT = 1


def evaluate_model(options: Namespace, settings: Settings, given: Sequence[Procedure]) -> None:
    lists = getattr(split(given), options.split) if options.split else usable(given)
    if not lists:
        raise InputError('No list has both steps and a "task". Add them, or give --task.')
    if options.out:
        storage.check_writable(options.out)
    model = load_model(options.model)
    whole = assess(model, lists, f"Scoring {len(lists):,} lists")
    figures = {"as given": whole.figures(settings.ordering)}
    if any(procedure.is_explained for procedure in lists):
        bare = assess(model, [p.without_explanations() for p in lists], "And without explanations")
        figures["without explanations"] = bare.figures(settings.ordering)
    print(json.dumps(figures) if options.json else _table(figures), flush=True)
    if not options.out:
        return
    report = {
        "format": REPORT_FORMAT,
        "model": options.model,
        "lists": len(lists),
        "figures": figures,
        **model.card.model_dump(include={"preset", "note", "best_update", "curves"}),
        "ambiguity": whole.ambiguity(settings.ordering),
        "tasks": task_map(model, lists),
    }
    files = render_report(report) | {"report.json": json.dumps(report, indent=1).encode()}
    for name, data in files.items():
        storage.write(storage.join(options.out, name), data)
    progress.say(f"The report is at {storage.absolute(storage.join(options.out, 'report.html'))}")


def _table(figures: dict[str, dict[str, float]]) -> str:
    return markdown_table(
        [
            {"figure": name}
            | {view: f"{of[name]:.3f}" for view, of in figures.items() if name in of}
            for name in figures["as given"]
        ]
    )
