"""What the two networks have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from procedural.core.procedures import Procedure
from procedural.step_model.networks.batches import Batch

MAX_TEXT_CHARACTERS = 4000  # Of a title, gist or explanation. No network reads further.

_WORD = re.compile(r"\w+|[^\w\s]")
_CALL_COST = 200  # On a CPU, one more call of a network costs about as much as this many tokens.


class Answers(NamedTuple):
    """A logit for each of a batch's questions."""

    relevance: Tensor
    order: Tensor


class Network(nn.Module, ABC):
    @abstractmethod
    def forward(self, batch: Batch) -> Answers: ...

    @abstractmethod
    def embed(self, procedures: Sequence[Procedure]) -> Tensor:
        """A vector for the task of each."""

    @abstractmethod
    def examples(self, procedures: Sequence[Procedure], rng: np.random.Generator) -> Batch:
        """What this network learns from in one update."""

    def rates(self) -> list[tuple[float, list[nn.Parameter]]]:
        """The parameters that learn, each with its multiple of the learning rate."""
        return [(1.0, list(self.learned().values()))]

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.as_tensor(values, device=next(self.parameters()).device)


def words(text: str) -> list[str]:
    return _WORD.findall(text[:MAX_TEXT_CHARACTERS].lower())


def by_length(
    sequences: Sequence[Sequence[int]], read: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """`read(padded ids, lengths)` over groups of like length, which need little padding."""
    order = sorted(range(len(sequences)), key=lambda at: -len(sequences[at]))
    groups: list[list[Tensor]] = []
    padding = 0
    for at in order:
        padding += len(groups[-1][0]) - len(sequences[at]) if groups else 0
        if not groups or padding > _CALL_COST:
            groups.append([])
            padding = 0
        groups[-1].append(torch.tensor(sequences[at]))
    rows = [
        read(pad_sequence(group, batch_first=True), torch.tensor(list(map(len, group))))
        for group in groups
    ]
    return torch.cat(rows)[np.argsort(order)]
