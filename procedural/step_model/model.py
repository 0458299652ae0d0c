"""A trained model of step relevance and order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import ValidationError

from procedural.backends.devices import can_use_cuda
from procedural.core import storage
from procedural.core.errors import InputError, describe, first_line
from procedural.core.procedures import NO_ORDER, Procedure
from procedural.step_model import folder, scores
from procedural.step_model.card import Card, read_card
from procedural.step_model.networks.batches import Batch, asking, in_groups
from procedural.step_model.networks.blueprint import Blueprint
from procedural.step_model.networks.network import Answers

Probabilities = NDArray[np.float64]
Steps = Sequence[str | dict[str, str]]

_DIGITS = 5  # Beyond these, a probability depends on what else is in its batch.


@dataclass(frozen=True)
class Prediction:
    """`before[a, b]` is the probability that step a comes before b, and 1 - `before[b, a]`."""

    relevance: Probabilities
    before: Probabilities


class StepModel:
    """Tells whether a step belongs to a task, and which of two steps comes first."""

    def __init__(self, card: Card, blueprint: Blueprint) -> None:
        self.card, self._blueprint = card, blueprint
        self._network = blueprint.network()
        if missing := self._network.state_dict().keys() ^ blueprint.weights.keys():
            raise ValueError(f"its weights do not fit its settings, as at {min(missing)}")
        self._network.to("cuda" if can_use_cuda() else "cpu")

    def __reduce__(self) -> tuple[type[Self], tuple[Card, Blueprint]]:
        """A worker makes the network anew, on its own device."""
        return type(self), (self.card, self._blueprint)

    @classmethod
    def load(cls, location: storage.Location) -> Self:
        """Open a folder that `procedural train` wrote. It needs no Ray and no network.

        Raises:
            InputError: the folder is missing, damaged or of a later format.
        """
        card = read_card(location)
        try:
            return cls(card, folder.read_blueprint(location, card))
        except (RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{location}: not a step model ({first_line(error)}).") from error

    def save(self, location: storage.Location) -> None:
        folder.write_model(location, self.card, self._blueprint)

    def relevance(self, task: str, steps: Steps) -> Probabilities:
        """For each step, the probability that it is of this task and not of a random other."""
        return next(self.predict([_procedure(task, steps)])).relevance

    def before(self, task: str, steps: Steps) -> Probabilities:
        """`[a, b]` is the probability that step a comes before step b."""
        return next(self.predict([_procedure(task, steps)])).before

    def embed(self, tasks: Sequence[str]) -> NDArray[np.float32]:
        """A vector for each task."""
        groups = in_groups([_procedure(task, ()) for task in tasks])
        with torch.inference_mode():
            rows = [self._network.embed(group).cpu().numpy() for group in groups]
        return np.concatenate(rows) if rows else np.zeros((0, 0), dtype=np.float32)

    def predict(self, procedures: Iterable[Procedure]) -> Iterator[Prediction]:
        for group in in_groups(list(procedures)):
            batch = asking(group)
            yield from predictions(batch, self.answer(batch))

    def answer(self, batch: Batch) -> Answers:
        card = self.card
        calibrations = [card.explained if p.is_explained else card.bare for p in batch.procedures]
        return scores.answer(self._network, batch, calibrations)


def predictions(batch: Batch, answers: Answers) -> Iterator[Prediction]:
    """The answers to a batch from `asking`, procedure by procedure."""
    relevance, pairs = (logits.double().sigmoid().numpy() for logits in answers)
    leaning = np.zeros((len(batch.owners),) * 2)
    leaning[batch.order.first, batch.order.second] = pairs - NO_ORDER
    leaning = np.triu(leaning).round(_DIGITS)
    before = NO_ORDER + leaning - leaning.T
    for at in range(len(batch.procedures)):
        own = np.flatnonzero(batch.owners == at)
        yield Prediction(relevance[own].round(_DIGITS), before[np.ix_(own, own)])


def _procedure(task: str, steps: Steps) -> Procedure:
    try:
        return Procedure.model_validate({"id": "", "task": task, "steps": steps})
    except ValidationError as error:
        raise InputError(f"The list of steps cannot be used: {describe(error)}.") from error
