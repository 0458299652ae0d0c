"""The one training loop, for both networks, for Ray Train and for Ray Tune. It knows no Ray."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save_file
from torch import Tensor

from procedural.core.errors import ModelError
from procedural.core.procedures import Procedure
from procedural.core.progress import Advance
from procedural.core.settings import Preset
from procedural.step_model import scores
from procedural.step_model.card import Point
from procedural.step_model.networks.batches import Batch
from procedural.step_model.networks.blueprint import Blueprint
from procedural.step_model.networks.network import Answers

# Without `epochs`: the updates to aim for, and the most passes over the data to get them in.
_ENOUGH = {"default": (100, 4), "paper": (3000, 20)}
_USUAL_SCHEDULE = {"default": "linear", "paper": "constant"}
_WARM_UP = 0.05
_EVENNESS = 0.6  # A long list has more to teach than a short one, but not for every pair.
_MAX_GRADIENT = 5.0
_CURVES = TypeAdapter(list[Point])


def count_updates(blueprint: Blueprint, lists: int) -> int:
    training = blueprint.training
    in_a_pass = math.ceil(lists / training.batch_lists)
    wanted, most = _ENOUGH[blueprint.preset]
    return math.ceil(in_a_pass * (training.epochs or min(math.ceil(wanted / in_a_pass), most)))


def merit(point: Point, preset: Preset) -> float:
    """The paper goes by accuracy. On a sample of lists, the loss is the steadier guide."""
    return point.validation.accuracy if preset == "paper" else -point.validation.loss


@dataclass(frozen=True)
class Outcome:
    """The learning curves so far, and the learned weights at their best point."""

    curves: list[Point]
    best: Point
    weights: dict[str, Tensor]

    @classmethod
    def load(cls, checkpoint: Path) -> Self:
        best, *curves = _CURVES.validate_json((checkpoint / "curves.json").read_bytes())
        return cls(curves, best, _tensors(checkpoint / "best.safetensors"))

    def save(self, checkpoint: Path) -> None:
        (checkpoint / "curves.json").write_bytes(_CURVES.dump_json([self.best, *self.curves]))
        save_file(self.weights, checkpoint / "best.safetensors")


class Loop:
    """Each update's examples follow from its number, so a resumed run goes on as if unbroken."""

    def __init__(self, blueprint: Blueprint, updates: int, device: torch.device) -> None:
        self.network = blueprint.network().to(device)
        self.forward: Callable[[Batch], Answers] = self.network  # Or a wrapper that shares it.
        self.update = 0
        self.outcome: Outcome | None = None
        self._training, self._updates = blueprint.training, updates
        self._preset = blueprint.preset
        groups = [{"params": group, "multiple": rate} for rate, group in self.network.rates()]
        self._optimizer = torch.optim.Adam(groups, fused=True)

    def rounds(
        self, shard: Sequence[Procedure], advance: Advance, *, rank: int = 0, workers: int = 1
    ) -> Iterator[scores.Marks]:
        """Train, and pause with the marks of the round's examples whenever a validation is due."""
        size = max(2, math.ceil(self._training.batch_lists / workers))
        count = min(self._training.validations, self._updates)
        for stop in (round(self._updates * done / count) for done in range(1, count + 1)):
            marks = []
            self.network.train()
            while self.update < stop:
                marks.append(self.learn(self._examples(shard, size, rank)))
                advance(self.update)
            self.network.eval()
            if marks:
                yield scores.gathered(marks)

    def learn(self, batch: Batch) -> scores.Marks:
        """One update."""
        self.update += 1
        for group in self._optimizer.param_groups:
            group["lr"] = self._training.learning_rate * group["multiple"] * self._schedule()
        answers = self.forward(batch)
        relevance, order = scores.mark(batch, answers, _EVENNESS)
        loss = relevance.loss() + order.loss()
        _check_finite(loss)
        self._optimizer.zero_grad()
        loss.backward()
        if self._preset != "paper":
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT)
        self._optimizer.step()
        return scores.gathered([scores.mark(batch, answers)])

    def validate(self, trained: scores.Marks, validation: Sequence[Procedure]) -> Outcome:
        """Add a point to the curves, and keep the weights if they are the best yet."""
        held_out = scores.examine(self.network, validation)
        _check_finite(held_out[0].loss() + held_out[1].loss())
        point = Point(
            update=self.update, train=scores.figures(trained), validation=scores.figures(held_out)
        )
        last = self.outcome
        curves = [*(last.curves if last else ()), point]
        if last and merit(last.best, self._preset) > merit(point, self._preset):
            self.outcome = Outcome(curves, last.best, last.weights)
        else:
            weights = {k: v.detach().cpu().clone() for k, v in self.network.learned().items()}
            self.outcome = Outcome(curves, point, weights)
        return self.outcome

    def save(self, checkpoint: Path) -> None:
        assert self.outcome, "a checkpoint follows a validation"
        self.outcome.save(checkpoint)
        state: dict[str, Tensor] = {}
        for name, parameter in self.network.learned().items():
            parts = {"value": parameter, **self._optimizer.state[parameter]}
            state |= {f"{name}/{part}": v.detach().cpu().clone() for part, v in parts.items()}
        save_file(state, checkpoint / "state.safetensors")

    def restore(self, checkpoint: Path) -> None:
        self.outcome = Outcome.load(checkpoint)
        self.update = self.outcome.curves[-1].update
        parameters = self.network.learned()
        for key, value in _tensors(checkpoint / "state.safetensors").items():
            name, part = key.split("/")
            parameter = parameters[name]
            if part == "value":
                parameter.data.copy_(value)
            else:
                self._optimizer.state[parameter][part] = value.to(parameter.device)

    def _examples(self, shard: Sequence[Procedure], size: int, rank: int) -> Batch:
        seed, in_a_pass = self._training.seed, math.ceil(len(shard) / size)
        passes, at = divmod(self.update, in_a_pass)
        order = np.random.default_rng([seed, 0, passes]).permutation(len(shard))
        rng = np.random.default_rng([seed, 1 + rank, self.update])
        torch.manual_seed(rng.integers(1 << 32))
        return self.network.examples([shard[i] for i in order[at::in_a_pass]], rng)

    def _schedule(self) -> float:
        if (self._training.schedule or _USUAL_SCHEDULE[self._preset]) == "constant":
            return 1.0
        return min(self.update / (_WARM_UP * self._updates), 1 - (self.update - 1) / self._updates)


def _check_finite(loss: Tensor) -> None:
    if not loss.isfinite():
        raise ModelError("Training diverged. Lower training.learning_rate.")


def _tensors(file: Path) -> dict[str, Tensor]:
    """Copies, since safetensors maps the file, and a checkpoint's folder may soon be gone."""
    return {name: value.clone() for name, value in load_file(file).items()}
