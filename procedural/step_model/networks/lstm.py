"""The network of Zhou et al. 2019, sections 3.2 to 3.4."""

import math
from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, embedding_bag

from procedural.core.procedures import Procedure
from procedural.core.settings import Training
from procedural.step_model.networks.batches import Batch, Indices, whole_lists
from procedural.step_model.networks.network import Answers, Network, by_length, words

_PADDING, _UNKNOWN, _FIRST_WORD = 0, 1, 2
_LONGEST_MEMORY = 80  # Words. Most explanations are shorter.


class Head(nn.Sequential):
    """One hidden layer over vectors that are joined end to end, and one logit."""

    def __init__(self, inputs: int, size: int, dropout: float) -> None:
        super().__init__(
            nn.Dropout(dropout), nn.Linear(inputs, size), nn.ReLU(), nn.Linear(size, 1)
        )

    def _layers(self) -> tuple[nn.Dropout, nn.Linear, nn.ReLU, nn.Linear]:
        """Stored weights name them by their place."""
        return cast(tuple[nn.Dropout, nn.Linear, nn.ReLU, nn.Linear], tuple(self))

    def forward(self, *parts: tuple[Tensor, Indices]) -> Tensor:
        """Each part is a table of vectors, and the row of it for each question.

        The first layer is linear, so it is applied once to each row and not to each question.
        """
        dropout, first, activation, last = self._layers()
        blocks = first.weight.split([table.shape[1] for table, _ in parts], dim=1)
        hidden: Tensor = first.bias
        for (table, rows), block in zip(parts, blocks, strict=True):
            projected = dropout(table) @ block.T
            hidden = hidden + embedding(torch.as_tensor(rows, device=table.device), projected)
        logits: Tensor = last(activation(hidden))[:, 0]
        return logits

    def start_as_nearness(self, others: int) -> None:
        """Let the logit fall with the distance from the first vector to the mean of some others.

        A hidden layer is slow to find out by itself that it should compare its inputs.
        """
        _, first, _, last = self._layers()
        size = first.out_features
        directions = nn.init.orthogonal_(torch.empty(math.ceil(size / 2), size))
        both_ways = torch.cat([directions, -directions])[:size]
        blocks = torch.cat([both_ways, *[-both_ways / others] * others], dim=1)
        first.weight[:, : blocks.shape[1]] = blocks
        last.weight.fill_(-(size**-0.5))


class LstmNetwork(Network):
    """Three LSTMs over frozen word vectors, and a head with one hidden layer for each question.

    A head has one logit, whose loss equals the NLL of a softmax over the two classes.
    """

    vectors: Tensor

    def __init__(self, settings: Training, vocabulary: Sequence[str], width: int) -> None:
        super().__init__()
        size, self._settings = settings.size, settings
        self._ids = {word: at for at, word in enumerate(vocabulary, _FIRST_WORD)}
        self.register_buffer("vectors", torch.zeros(len(vocabulary), width))
        self.unknown = nn.Parameter(torch.zeros(width))
        lstm = partial(nn.LSTM, width, size, batch_first=True)
        self.title, self.gist = lstm(), lstm()
        self.explanation = lstm() if settings.explanation == "full" else None
        step = size + {"full": size, "bag": width, "none": 0}[settings.explanation]
        self.relevance = Head(size + step, size, settings.dropout)
        self.order = Head(size + 2 * step, size, settings.dropout)
        self._start_well()

    def forward(self, batch: Batch) -> Answers:
        tasks, steps = self.embed(batch.procedures), self._steps(batch.procedures)
        asked, pairs = batch.relevance, batch.order
        task_of_pair = batch.owners[pairs.first]
        return Answers(
            self.relevance((tasks, asked.first), (steps, asked.second)),
            self.order((tasks, task_of_pair), (steps, pairs.first), (steps, pairs.second)),
        )

    def embed(self, procedures: Sequence[Procedure]) -> Tensor:
        return self.read(self.title, [p.section or p.topic for p in procedures])

    def examples(self, procedures: Sequence[Procedure], rng: np.random.Generator) -> Batch:
        return whole_lists(procedures, rng)

    def read(self, lstm: nn.LSTM | None, texts: Sequence[str]) -> Tensor:
        return by_length(list(map(self.ids, texts)), partial(self.summarize, lstm))

    def ids(self, text: str) -> list[int]:
        read = words(text)[: self._settings.step_tokens]
        return [self._ids.get(word, _UNKNOWN) for word in read] or [_PADDING]

    def summarize(self, lstm: nn.LSTM | None, ids: Tensor, lengths: Tensor) -> Tensor:
        """The last hidden state of each row or, with no LSTM, the mean of its word vectors."""
        ids, lengths = ids.to(self.unknown.device), lengths.to(self.unknown.device)
        rows, is_unknown = (ids - _FIRST_WORD).clamp(min=0), ids == _UNKNOWN
        if lstm is None:
            weights = (ids >= _FIRST_WORD).float()
            known = embedding_bag(rows, self.vectors, mode="sum", per_sample_weights=weights)
            return (known + is_unknown.sum(1, keepdim=True) * self.unknown) / lengths[:, None]
        vectors = embedding(rows, self.vectors)
        vectors[ids == _PADDING] = 0
        vectors[is_unknown] = self.unknown
        states: Tensor = lstm(vectors)[0]  # Packing would forgo the CPU's fused LSTM kernel.
        return states[torch.arange(len(ids)), lengths - 1]

    @torch.no_grad()
    def _start_well(self) -> None:
        """First weights, of which the paper says nothing. These learn sooner than torch's own."""
        readers = [lstm for lstm in (self.gist, self.explanation) if lstm]
        for lstm in readers:  # So that the same words start with the same vector.
            lstm.load_state_dict(self.title.state_dict())
        if self.explanation:
            _lengthen_memory(self.explanation)
        self.relevance.start_as_nearness(len(readers))

    def _steps(self, procedures: Sequence[Procedure]) -> Tensor:
        steps = [step for procedure in procedures for step in procedure.steps]
        parts = [self.read(self.gist, [step.gist for step in steps])]
        if self._settings.explanation != "none":
            parts.append(self.read(self.explanation, [step.explanation or "" for step in steps]))
        return torch.cat(parts, 1)


def _lengthen_memory(lstm: nn.LSTM) -> None:
    """Start each cell as a running mean over some length of text ("chrono" initialisation).

    With torch's own biases, the last state knows only the last few words.
    """
    biases = dict(lstm.named_parameters())
    biases["bias_hh_l0"].zero_()
    admit, keep, _, _ = biases["bias_ih_l0"].zero_().chunk(4)
    admit.copy_(-keep.uniform_(1, _LONGEST_MEMORY).log_())
