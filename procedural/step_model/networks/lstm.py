"""The network of Zhou et al. 2019, sections 3.2 to 3.4."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from procedural.core.procedures import Procedure
from procedural.core.settings import Training
from procedural.step_model.networks.batches import Batch, balanced_examples
from procedural.step_model.networks.network import Answers, Network, by_length, words

_PADDING, _UNKNOWN, _FIRST_WORD = 0, 1, 2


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
        self.relevance, self.order = (
            nn.Sequential(
                nn.Dropout(settings.dropout), nn.Linear(inputs, size), nn.ReLU(), nn.Linear(size, 1)
            )
            for inputs in (size + step, size + 2 * step)
        )

    def forward(self, batch: Batch) -> Answers:
        tasks, steps = self.embed(batch.procedures), self._steps(batch.procedures)
        asked, pairs = batch.relevance, batch.order
        pair = [tasks[batch.owners[pairs.first]], steps[pairs.first], steps[pairs.second]]
        return Answers(
            self.relevance(torch.cat([tasks[asked.first], steps[asked.second]], 1))[:, 0],
            self.order(torch.cat(pair, 1))[:, 0],
        )

    def embed(self, procedures: Sequence[Procedure]) -> Tensor:
        return self.read(self.title, [p.section or p.topic for p in procedures])

    def examples(self, procedures: Sequence[Procedure], rng: np.random.Generator) -> Batch:
        return balanced_examples(procedures, rng)

    def read(self, lstm: nn.LSTM | None, texts: Sequence[str]) -> Tensor:
        return by_length(list(map(self.ids, texts)), partial(self.summarize, lstm))

    def ids(self, text: str) -> list[int]:
        read = words(text)[: self._settings.step_tokens]
        return [self._ids.get(word, _UNKNOWN) for word in read] or [_PADDING]

    def summarize(self, lstm: nn.LSTM | None, ids: Tensor, lengths: Tensor) -> Tensor:
        """The last hidden state of each row or, with no LSTM, the mean of its word vectors."""
        ids, lengths = ids.to(self.unknown.device), lengths.to(self.unknown.device)
        known = self.vectors[(ids - _FIRST_WORD).clamp(min=0)] * (ids >= _FIRST_WORD)[..., None]
        vectors = known + (ids == _UNKNOWN)[..., None] * self.unknown
        if lstm is None:
            return vectors.sum(1) / lengths[:, None]
        states: Tensor = lstm(vectors)[0]  # Packing would forgo the CPU's fused LSTM kernel.
        return states[torch.arange(len(ids)), lengths - 1]

    def _steps(self, procedures: Sequence[Procedure]) -> Tensor:
        steps = [step for procedure in procedures for step in procedure.steps]
        parts = [self.read(self.gist, [step.gist for step in steps])]
        if self._settings.explanation != "none":
            parts.append(self.read(self.explanation, [step.explanation or "" for step in steps]))
        return torch.cat(parts, 1)
