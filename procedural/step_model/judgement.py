"""What a step model's opinion of the key steps counts for."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from pydantic_core import to_json

from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.backends.requests import Request
from procedural.core.hashing import digest
from procedural.step_model.card import read_card

if TYPE_CHECKING:
    from procedural.step_model.model import StepModel

# A model that doubts more of the steps than this does not know the task.
_MOST_DROPPED = 0.25
_SUREST = 0.98


@dataclass(frozen=True)
class Judgement:
    relevance: list[float]
    before: list[list[float]]  # [a][b]: the probability that step a comes before step b.

    def off_task(self, min_relevance: float) -> list[int]:
        doubted = [at for at, chance in enumerate(self.relevance) if chance < min_relevance]
        return doubted if len(doubted) <= _MOST_DROPPED * len(self.relevance) else []

    def without(self, steps: Collection[int]) -> "Judgement":
        kept = [at for at in range(len(self.relevance)) if at not in steps]
        return Judgement(
            [self.relevance[a] for a in kept], [[self.before[a][b] for b in kept] for a in kept]
        )

    def log_odds(self) -> NDArray[np.float64]:
        before = np.clip(self.before, 1 - _SUREST, _SUREST)
        odds: NDArray[np.float64] = np.log(before / before.T)
        return odds


class JudgementRequest(Request[Judgement]):
    kind, role = "judgements", "step_model"

    model: str  # Its checksum.
    task: str
    labels: tuple[str, ...]

    @classmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        for asked in requests:
            model = _loaded(models.name("step_model"), asked.model)
            relevance = model.relevance(asked.task, asked.labels)
            before = model.before(asked.task, asked.labels)
            yield asked, to_json(Judgement(relevance.tolist(), before.tolist()))

    @staticmethod
    def parse(stored: bytes) -> Judgement:
        return TypeAdapter(Judgement).validate_json(stored)


def checksum(folder: str) -> str:
    """What stands for a step model in a cache key."""
    return digest(read_card(folder).model_dump(include={"sha256", "bare"}))


def judge(task: str, labels: Sequence[str], outputs: ModelOutputs) -> Judgement:
    model = checksum(outputs.models.name("step_model"))
    asked = JudgementRequest(about=task, model=model, task=task, labels=tuple(labels))
    return outputs.fetch([asked])[0]


@lru_cache(maxsize=1)
def _loaded(folder: str, _checksum: str) -> "StepModel":
    from procedural.step_model.model import StepModel

    return StepModel.load(folder)
