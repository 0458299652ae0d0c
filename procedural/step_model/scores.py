"""From a network's logits to its loss, its accuracies and its calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from procedural.core.procedures import NO_ORDER, Procedure
from procedural.core.progress import Advance
from procedural.step_model.card import Calibration, Figures
from procedural.step_model.networks.batches import Batch, asking, in_groups
from procedural.step_model.networks.network import Answers, Network

_DOUBT = 2.0  # How many answers it takes to move a calibration from none.


@dataclass(frozen=True)
class Marked:
    """Logits beside the truth. The weights balance the two classes, or the lists."""

    logits: Tensor
    truth: Tensor
    weights: Tensor

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        rows = [(part.logits.detach(), part.truth, part.weights) for part in parts]
        return cls(*(torch.cat(column).cpu() for column in zip(*rows, strict=True)))

    def loss(self) -> Tensor:
        total = binary_cross_entropy_with_logits(
            self.logits, self.truth, self.weights, reduction="sum"
        )
        return total / self.weights.sum().clamp(min=1e-9)

    def accuracy(self) -> float | None:
        """Over the questions that have a right answer. A tie counts as half."""
        weights = self.weights * (self.truth != NO_ORDER)
        right = 0.5 + self.logits.sign() * (self.truth - 0.5)
        return float((right * weights).sum() / weights.sum()) if weights.any() else None


Marks = tuple[Marked, Marked]  # Of relevance and of order.


def mark(batch: Batch, answers: Answers, evenness: float = 1) -> Marks:
    """At an `evenness` of 1 each list weighs the same, and at 0 each pair of steps."""
    relevant, lists = batch.relevance.truth.astype(int), batch.owners[batch.order.first]
    counts = np.bincount(relevant, minlength=2)
    by_class, by_list = counts[1] / counts[relevant], np.bincount(lists)[lists] ** -float(evenness)
    tensor = answers.relevance.new_tensor
    return (
        Marked(answers.relevance, tensor(batch.relevance.truth), tensor(by_class)),
        Marked(answers.order, tensor(batch.order.truth), tensor(by_list)),
    )


def answer(network: Network, batch: Batch, calibrations: Sequence[Calibration] = ()) -> Answers:
    """Logits by each procedure's calibration. The two ways to ask about a pair are averaged."""
    if not len(batch.owners):
        return Answers(torch.zeros(0), torch.zeros(0))
    with torch.inference_mode():
        relevance, order = (logits.float().cpu() for logits in network(batch))
    reverse = batch.both_ways()
    chance = torch.logaddexp(logsigmoid(order), logsigmoid(-order[reverse]))
    order = chance - chance[reverse]
    if calibrations:
        rows = [[c.relevance_scale, c.relevance_shift, c.order_scale] for c in calibrations]
        by_step = torch.tensor(rows)[batch.owners]
        scale, shift, _ = by_step[batch.relevance.second].T
        relevance, order = scale * relevance + shift, by_step[batch.order.first, 2] * order
    return Answers(relevance, order)


def examine(
    network: Network, procedures: Sequence[Procedure], advance: Advance = lambda _: None
) -> Marks:
    """Ask about every pair of steps, and about each step with its own task and a random other."""
    rng, marks = np.random.default_rng(0), []
    for group in in_groups(procedures):
        batch = asking(group, rng)
        marks.append(mark(batch, answer(network, batch)))
        advance(len(group))
    return gathered(marks)


def gathered(marks: Iterable[Marks]) -> Marks:
    relevance, order = zip(*marks, strict=True)
    return Marked.joined(relevance), Marked.joined(order)


def figures(marks: Marks) -> Figures:
    relevance, order = marks
    return Figures(
        relevance=relevance.accuracy(),
        order=order.accuracy(),
        relevance_loss=float(relevance.loss()) if len(relevance.logits) else None,
        order_loss=float(order.loss()) if len(order.logits) else None,
    )


def calibrate(marks: Marks) -> Calibration:
    """Platt scaling, held back where there are few answers to go by."""
    scale, shift = _platt(marks[0], shifts=True)
    order_scale, _ = _platt(marks[1], shifts=False)
    return Calibration(relevance_scale=scale, relevance_shift=shift, order_scale=order_scale)


def calibrated(marks: Marks, by: Calibration) -> Marks:
    return (
        _scaled(marks[0], by.relevance_scale, by.relevance_shift),
        _scaled(marks[1], by.order_scale, 0),
    )


def _platt(marked: Marked, *, shifts: bool) -> tuple[float, float]:
    exact = Marked(marked.logits.double(), marked.truth.double(), marked.weights.double())

    def cost(values: Sequence[float]) -> float:
        log_scale, shift = values
        loss = _scaled(exact, np.exp(log_scale), shifts * shift).loss() * exact.weights.sum()
        return float(loss) + _DOUBT * (log_scale**2 + shift**2) / 2

    log_scale, shift = minimize(cost, [0, 0], bounds=[(-5, 5), (-20, 20)]).x
    return float(np.exp(log_scale)), float(shift)


def _scaled(marked: Marked, scale: float, shift: float) -> Marked:
    return Marked(marked.logits * scale + shift, marked.truth, marked.weights)
