"""Measure, and rewrite the tables of docs/results.md."""

import argparse
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from benchmarks import (
    captions,
    clustering,
    cost,
    language_model,
    lists,
    logs,
    paper_2019,
    paper_2023,
    prior,
    questions,
    reading,
    recovery,
    scaling,
    serving,
    solver,
    step_models,
    weights,
)
from benchmarks.data import Data
from procedural import Settings
from procedural.core import progress
from procedural.evaluation.tables import markdown_table

RESULTS = Path(__file__).parents[1] / "docs" / "results.md"

TABLES: dict[str, Callable[[Data], Iterable[Mapping[str, object]]]] = {
    "speed": cost.speed,
    "thorough": captions.thorough,
    "normal": captions.normal,
    "stories": captions.stories,
    "weights": weights.weights,
    "given": captions.given,
    "discovered": paper_2023.discovered,
    "presets": paper_2023.presets,
    "methods": paper_2023.methods,
    "summarisers": paper_2023.summarisers,
    "rankers": paper_2023.rankers,
    "captaincook": lists.captaincook,
    "descript": lists.descript,
    "descript_thorough": lists.descript_thorough,
    "ids": lists.ids,
    "check": questions.check,
    "audit": logs.audit,
    "noisy_logs": logs.noisy_logs,
    "log_cost": logs.log_cost,
    "matching": questions.matching,
    "matching_llm": questions.matching_llm,
    "matching_weights": questions.matching_weights,
    "recovery": recovery.recovery,
    "calibration": recovery.calibration,
    "inference": cost.inference,
    "step_model": step_models.step_model,
    "no_order": step_models.no_order,
    "tuning": paper_2019.tuning,
    "table_3": paper_2019.table_3,
    "data_sizes": paper_2019.data_sizes,
    "lstm_speed": paper_2019.lstm_speed,
    "solver": solver.solver,
    "prior": prior.prior,
    "off_task": prior.off_task,
    "occupancy": language_model.occupancy,
    "tokens": language_model.tokens,
    "scaling": scaling.scaling,
    "workers": scaling.workers,
    "clustering": clustering.clustering,
    "serving": serving.serving,
    "reading": reading.reading,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/reproducing.md describes")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; else all")
    parser.add_argument("--cache", default=Settings().cache, help="where model output is kept")
    parser.add_argument("--tasks", default="*", help="a task's name, or a pattern of names")
    parser.add_argument("--llm", default=Settings().llm, help="the model that is thorough")
    parser.add_argument("--llm-url", help="its server")
    parser.add_argument("--vectors", default=Data.vectors, help="for the 2019 paper's network")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {min(unknown)!r}")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    data = Data(
        options.data, options.cache, options.tasks, options.llm, options.llm_url, options.vectors
    )
    for name in options.tables or TABLES:
        with progress.show_progress():
            progress.say(f"Table: {name}")
        table = markdown_table(list(TABLES[name](data)))
        print(table, end="\n\n", flush=True)
        _rewrite(name, table)


def _rewrite(name: str, table: str) -> None:
    before, marker, after = RESULTS.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    if not marker:
        raise SystemExit(f"{RESULTS} has no place for the table {name!r}")
    rest = re.sub(r"\A(?:\|.*\n)*", "", after)
    RESULTS.write_text(f"{before}{marker}{table}\n{rest}", encoding="utf-8")


if __name__ == "__main__":
    main()
