"""Step models on wikiHow. Each is trained when it is first needed, and kept in the cache."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.data import Data, Row
from procedural import StepModel
from procedural.cli.app import main
from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering
from procedural.evaluation.step_model import assess
from procedural.evaluation.tables import percentages
from procedural.sources.articles import read_procedures
from procedural.step_model.training.splits import usable

# For each hundred rows of is-ordered.csv, the hundred in which its labels stand.
_LABELS_AT = (0, 7, 8, 2, 3, 4, 1, 5, 6, 9)


def lists_in(data: Data, file: str) -> list[Procedure]:
    return usable(read_procedures(data.folder / file).procedures)


def trained(
    data: Data, name: str, *options: str, files: Sequence[Path] = (), command: str = "train"
) -> Path:
    """Without `files`, on the household articles."""
    folder, wikihow = Path(data.cache, "step-models", name), data.folder / "wikihow"
    inputs = map(str, files or [wikihow / "train.jsonl.gz"])
    arguments = [
        *inputs,
        f"--validation={wikihow}/validation.jsonl.gz",
        f"--out={folder}",
        *options,
    ]
    if not (folder / "model.json").exists() and main([command, *arguments]):
        raise SystemExit(f"The model {name} could not be trained")
    return folder


def default_model(data: Data) -> StepModel:
    return StepModel.load(trained(data, "default"))


def step_model(data: Data) -> Iterator[Row]:
    model, lists = default_model(data), lists_in(data, "wikihow/test.jsonl.gz")
    given, bare = (_figures(model, v) for v in (lists, [p.without_explanations() for p in lists]))
    for name in given:
        yield {"figure": name, "as given": given[name], "without explanations": bare[name]}


def no_order(data: Data) -> Iterator[Row]:
    model = default_model(data)
    rows = read_procedures(data.folder / "wikihow/is-ordered.csv").procedures
    labels = [row.ordered for block in _LABELS_AT for row in rows[100 * block :][:100]]
    moved = [row.model_copy(update={"ordered": x}) for row, x in zip(rows, labels, strict=True)]
    for name, lists in {
        "is-ordered.csv": usable(rows),
        "with its labels moved back": usable(moved),
        "proscript.jsonl": lists_in(data, "proscript.jsonl"),
    }.items():
        figures = _figures(model, lists).items()
        shown = {k: v for k, v in figures if k == "order" or k.startswith("ordered_")}
        yield {"data": name, "lists": len(lists), **shown}


def _figures(model: StepModel, lists: Sequence[Procedure]) -> dict[str, float]:
    return percentages(assess(model, lists, "Scoring").figures(Ordering()))
