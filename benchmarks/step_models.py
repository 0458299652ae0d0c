"""Step models on wikiHow. Each is trained when it is first needed, and kept in the cache."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.data import Data, Row
from procedural import StepModel
from procedural.cli.app import main
from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering
from procedural.evaluation.step_model import assess
from procedural.evaluation.tables import percentages
from procedural.sources.articles import read_procedures
from procedural.step_model.networks.blueprint import Blueprint, untrained
from procedural.step_model.networks.lstm import LstmNetwork
from procedural.step_model.training.loop import Loop
from procedural.step_model.training.splits import usable

# For each row of the paper's Table 3: its relevance and its order.
_PUBLISHED = {"lstm": (91.1, 75.2), "bag": (90.2, 66.4), "none": (84.4, 65.7)}
_PAPER_EPOCHS = "3"
_TIMED_UPDATES = 5
# For each hundred rows of is-ordered.csv, the hundred in which its labels stand.
_LABELS_AT = (0, 7, 8, 2, 3, 4, 1, 5, 6, 9)


def lists_in(data: Data, file: str) -> list[Procedure]:
    return usable(read_procedures(data.folder / file).procedures)


def trained(data: Data, name: str, *options: str) -> Path:
    folder, wikihow = Path(data.cache, "step-models", name), data.folder / "wikihow"
    files = [f"{wikihow}/train.jsonl.gz", "--validation", f"{wikihow}/validation.jsonl.gz"]
    if not (folder / "model.json").exists() and main(
        ["train", *files, f"--out={folder}", *options]
    ):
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


def table_3(data: Data) -> Iterator[Row]:
    lists = lists_in(data, "wikihow/test.jsonl.gz")
    for mode, (relevance, order) in _PUBLISHED.items():
        figures = _figures(StepModel.load(_paper_model(data, mode)), lists)
        yield {
            "explanation": mode,
            "relevance": figures["relevance"],
            "published relevance": relevance,
            "order": figures["order"],
            "published order": order,
        }


def lstm_speed(data: Data) -> Iterator[Row]:
    lists = lists_in(data, "wikihow/validation.jsonl.gz")
    blueprint = untrained(data.settings(preset="paper"), lists)
    torch.set_flush_denormal(True)  # As in a worker.
    plain, ours = (_examples_a_second(blueprint, lists, padded=padded) for padded in (True, False))
    for name, rate in {"padded to the longest": plain, "grouped by length": ours}.items():
        yield {"texts": name, "examples a second": round(rate), "ratio": round(rate / plain, 1)}


class _Padded(LstmNetwork):
    def read(self, lstm: nn.LSTM | None, texts: Sequence[str]) -> Tensor:
        rows = [torch.tensor(self.ids(text)) for text in texts]
        lengths = torch.tensor(list(map(len, rows)))
        return self.summarize(lstm, pad_sequence(rows, batch_first=True), lengths)


def _examples_a_second(blueprint: Blueprint, lists: list[Procedure], *, padded: bool) -> float:
    loop, size = Loop(blueprint, 1000, torch.device("cpu")), blueprint.training.batch_lists
    if padded:
        loop.network.__class__ = _Padded
    rng = np.random.default_rng(0)
    first, *batches = (
        loop.network.train().examples(lists[at * size : (at + 1) * size], rng)
        for at in range(1 + _TIMED_UPDATES)
    )
    loop.learn(first)
    started = time.perf_counter()
    marks = [marked for batch in batches for marked in loop.learn(batch)]
    return sum(len(marked.truth) for marked in marks) / (time.perf_counter() - started)


def _paper_model(data: Data, mode: str) -> Path:
    options = ["--preset", "paper", "--explanation", mode, "--epochs", _PAPER_EPOCHS]
    return trained(data, f"paper-{mode}", *options)


def _figures(model: StepModel, lists: Sequence[Procedure]) -> dict[str, float]:
    return percentages(assess(model, lists, "Scoring").figures(Ordering()))
