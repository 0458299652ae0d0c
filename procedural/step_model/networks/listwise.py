"""The default network: a fine-tuned sentence encoder and lexical cues, with the list as context.

Nothing in it sees where a step stands in the input, and the logit of "a before b" is the negative
of that of "b before a".
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize

from procedural.core.procedures import Procedure
from procedural.core.settings import Training
from procedural.step_model.networks.batches import Batch, Indices, whole_lists
from procedural.step_model.networks.cues import MATCH_WIDTH, TEXT_WIDTH, CueReader, Cues
from procedural.step_model.networks.network import Answers, Network
from procedural.step_model.networks.transformer import Transformer

_CONTEXT_ROUNDS = 2
_LINK_WIDTH = 2 * MATCH_WIDTH + 3
_BARE_SHARE = 0.2  # Of lists, shown without explanations so that it learns to do without.
_ENCODER_RATE, _PROJECTION_RATE, _CUE_RATE = 0.07, 0.2, 6.0
# With these, the untrained network already judges relevance as the sentence encoder does.
_TYPICAL_COSINE, _COSINE_SCALE = 0.25, 15.0


class ListwiseNetwork(Network):
    def __init__(self, settings: Training, **encoder: Any) -> None:
        super().__init__()
        size, self._explanation = settings.size, settings.explanation
        self.encoder = Transformer(settings.step_tokens, **encoder)
        self.cues = CueReader(settings.cue_slots)
        self.dropout = nn.Dropout(settings.dropout)
        self.project = nn.Linear(2 * self.encoder.width, 2 * size + 1)
        self.from_cues = nn.Linear(TEXT_WIDTH + MATCH_WIDTH, size)
        self.context = nn.ModuleList(_Context(size) for _ in range(_CONTEXT_ROUNDS))
        self.pair, self.order = _Pair(size), nn.Linear(size, 1, bias=False)
        self.relevance = nn.Sequential(
            nn.Linear(size + MATCH_WIDTH + 1, size), nn.GELU(), nn.Linear(size, 1)
        )

    def forward(self, batch: Batch) -> Answers:
        # The texts are the steps and then the tasks, so a step's number is that of its text.
        texts, steps = self._texts(batch.procedures), len(batch.owners)
        reads_all = self._explanation == "full"
        means, firsts = self.encoder([f"{g}. {e}" if e and reads_all else g for g, e in texts])
        cues: Cues = self.cues(texts)
        projected = self.project(self.dropout(torch.cat([means, firsts], 1)))
        as_step, as_task = projected[:, 1:].chunk(2, 1)
        lateness = projected[:, 0] + cues.texts[:, 0]
        cosines = normalize(means) @ normalize(means).T

        task, step = batch.relevance.first + steps, batch.relevance.second
        closeness = cosines[step, task] - _TYPICAL_COSINE
        fit = [0.3 * as_step[step], cues.shared(step, task), 4 * closeness[:, None]]
        relevance = self.relevance(torch.cat(fit, 1))[:, 0] + _COSINE_SCALE * closeness

        own, a, b = batch.owners + steps, batch.order.first, batch.order.second
        worded = torch.cat([cues.texts[:steps], cues.shared(np.arange(steps), own)], 1)
        states = as_step[:steps] + as_task[own] + self.from_cues(worded)
        links = self._links(batch, cues, cosines)
        for context in self.context:
            states = context(states, a, b, links)
        before = self.order(self.pair(states, a, b, links))[:, 0] + lateness[b]
        return Answers(relevance, before - before[batch.both_ways()])

    def embed(self, procedures: Sequence[Procedure]) -> Tensor:
        means: Tensor = self.encoder(list(map(_title, procedures)))[0]
        return means

    def examples(self, procedures: Sequence[Procedure], rng: np.random.Generator) -> Batch:
        return whole_lists(procedures, rng, _BARE_SHARE)

    def rates(self) -> list[tuple[float, list[nn.Parameter]]]:
        own = {"encoder.": _ENCODER_RATE, "project.": _PROJECTION_RATE, "cues.of_": _CUE_RATE}
        groups: dict[float, list[nn.Parameter]] = {}
        for name, parameter in self.learned().items():
            rate = next((rate for part, rate in own.items() if name.startswith(part)), 1.0)
            groups.setdefault(rate, []).append(parameter)
        return list(groups.items())

    def _texts(self, procedures: Sequence[Procedure]) -> list[tuple[str, str]]:
        explains = self._explanation != "none"
        steps = [
            (step.gist.strip().removesuffix("."), (explains and step.explanation) or "")
            for procedure in procedures
            for step in procedure.steps
        ]
        return steps + [(_title(procedure), "") for procedure in procedures]

    def _links(self, batch: Batch, cues: Cues, cosines: Tensor) -> Tensor:
        """What is known of each pair of steps, beyond the two on their own."""
        a, b = batch.order.first, batch.order.second
        shared, owners = cues.shared(a, b), batch.owners[a]
        lengths = self.tensor(np.bincount(batch.owners)[owners]).float()
        on_topic = cosines[a, owners + len(batch.owners)]
        measures = torch.stack([4 * cosines[a, b], 4 * on_topic, lengths.log()], 1) - 2
        return torch.cat([shared, shared[batch.both_ways()], measures], 1)


class _Pair(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(size, size), nn.Linear(size, size)
        self.link = nn.Linear(_LINK_WIDTH, size)

    def forward(self, states: Tensor, a: Indices, b: Indices, links: Tensor) -> Tensor:
        return gelu(self.first(states)[a] + self.second(states)[b] + self.link(links))


class _Context(nn.Module):
    """Each step attends to the others of its list: one that follows on from a late one is late."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.pair, self.attend, self.update = _Pair(size), nn.Linear(size, 1), nn.Linear(size, size)

    def forward(self, states: Tensor, a: Indices, b: Indices, links: Tensor) -> Tensor:
        pairs = self.pair(states, a, b, links)
        weights, into = self.attend(pairs).clamp(-8, 8).exp(), torch.as_tensor(a).to(states.device)
        total = states.new_zeros(len(states), 1).index_add(0, into, weights)
        heard = torch.zeros_like(states).index_add(0, into, weights * pairs) / (total + 1e-6)
        updated: Tensor = states + self.update(heard)
        return updated


def _title(procedure: Procedure) -> str:
    return f"{procedure.topic}: {procedure.section}" if procedure.section else procedure.topic
