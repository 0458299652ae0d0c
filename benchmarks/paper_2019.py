"""The network of Zhou et al. 2019 on wikiHow: its Table 3, a search, and what more data gives."""

import gzip
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from benchmarks.data import Data, Row
from benchmarks.step_models import lists_in, trained
from benchmarks.tf_idf import TfIdf
from procedural import StepModel
from procedural.core.procedures import Procedure
from procedural.evaluation.step_model import assess
from procedural.evaluation.tables import percentages
from procedural.step_model import scores
from procedural.step_model.card import Figures
from procedural.step_model.networks.blueprint import Blueprint, untrained
from procedural.step_model.networks.lstm import LstmNetwork
from procedural.step_model.training.loop import Loop

# For each row of the paper's Table 3: its relevance and its order.
_PUBLISHED = {"lstm": (91.1, 75.2), "bag": (90.2, 66.4), "none": (84.4, 65.7)}
# The paper finds that the size matters little above 100, and its own 500 takes 7 times as long.
_SETTINGS = ("size=128", "schedule=linear", "batch_lists=16", "validation_lists=600")
_TUNED = "--set=training.learning_rate=0.0027"  # The best of `tuning` at this size.
_PASSES, _REFINING_PASSES = 3, 2  # Over all topics, and then over the household articles.
_SMALLER = {16: 6, 4: 4}  # One in so many of the household articles, and the passes over them.
_TIMED_UPDATES = 5


def table_3(data: Data) -> Iterator[Row]:
    test = lists_in(data, "wikihow/test.jsonl.gz")
    for mode, (relevance, order) in _PUBLISHED.items():
        own = _accuracies(_tested(_refined(data, mode), test))
        yield {
            "explanation": mode,
            **own,
            "published relevance": relevance,
            "published order": order,
        }
    train = lists_in(data, "wikihow/train.jsonl.gz")
    yield {"explanation": "(TF-IDF baseline)", **_accuracies(TfIdf(train).figures(test))}


def data_sizes(data: Data) -> Iterator[Row]:
    test = lists_in(data, "wikihow/test.jsonl.gz")
    models = {
        f"1 in {one_in} household articles": _on_household(data, one_in, passes)
        for one_in, passes in _SMALLER.items()
    }
    models["all topics"] = StepModel.load(_on_all_topics(data, "lstm"))
    models["all topics, then household"] = _refined(data, "lstm")
    for name, model in models.items():
        card = model.card
        size = {"steps": card.data["train"].steps, "passes": round(card.training.epochs or 0)}
        fitted = {f"{k} in training": v for k, v in _accuracies(card.curves[-1].train).items()}
        yield {"trained on": name, **size, **_accuracies(_tested(model, test)), **fitted}


def tuning(data: Data) -> Iterator[Row]:
    options = [*_options(data, "bag", 1), "--trials=8", "--set=training.validations=4"]
    for trial in StepModel.load(trained(data, "paper-tuned", *options, command="tune")).card.trials:
        yield {
            "learning rate": f"{trial['learning_rate']:.4f}",
            **{name: trial[name] for name in ("size", "dropout", "updates")},
            **_accuracies(Figures.model_validate(trial)),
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


def _options(data: Data, mode: str, passes: int) -> list[str]:
    chosen = [f"--explanation={mode}", f"--epochs={passes}", f"--vectors={data.vectors}"]
    return ["--preset=paper", *chosen, *(f"--set=training.{change}" for change in _SETTINGS)]


def _refined(data: Data, mode: str) -> StepModel:
    start = f"--start-from={_on_all_topics(data, mode)}"
    options = [*_options(data, mode, _REFINING_PASSES), _TUNED, start]
    return StepModel.load(trained(data, f"paper-{mode}-refined", *options))


def _on_all_topics(data: Data, mode: str) -> Path:
    files = [data.folder / "wikihow" / f"{name}.jsonl.gz" for name in ("train", "other-topics")]
    options = [*_options(data, mode, _PASSES), _TUNED]
    return trained(data, f"paper-{mode}-all-topics", *options, files=files)


def _on_household(data: Data, one_in: int, passes: int) -> StepModel:
    name = f"paper-lstm-one-in-{one_in}"
    articles = gzip.decompress((data.folder / "wikihow/train.jsonl.gz").read_bytes()).splitlines()
    with tempfile.TemporaryDirectory() as folder:
        (part := Path(folder, "part.jsonl")).write_bytes(b"\n".join(articles[::one_in]))
        options = [*_options(data, "lstm", passes), _TUNED]
        return StepModel.load(trained(data, name, *options, files=[part]))


def _tested(model: StepModel, test: Sequence[Procedure]) -> Figures:
    return scores.figures(assess(model, test, "Scoring").marks)


def _accuracies(figures: Figures) -> dict[str, float]:
    return percentages(figures.model_dump(include={"relevance", "order"}))
