"""From the outcome of training to a calibrated model with its card."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from procedural.core import progress
from procedural.core.procedures import Procedure
from procedural.step_model import scores
from procedural.step_model.card import TOY_LISTS, Calibration, Card, Figures, Size
from procedural.step_model.model import StepModel
from procedural.step_model.networks.blueprint import Blueprint
from procedural.step_model.networks.network import Network
from procedural.step_model.training.loop import Outcome
from procedural.step_model.training.splits import Splits

_MAX_SCORED_LISTS = 2000  # Of a split. With so many, an accuracy is good to half a point.


@dataclass(frozen=True)
class Trained:
    blueprint: Blueprint
    outcome: Outcome
    checkpoints: str  # The run's own folder, which is of no use once the model is saved.
    trials: tuple[dict[str, Any], ...] = ()

    def finish(self, splits: Splits, encoder: str | None, files: Sequence[str]) -> StepModel:
        best = replace(self.blueprint, weights=self.blueprint.weights | self.outcome.weights)
        network = best.network()
        # The paper's model stays as it is published.
        calibrations, figures = _score(network, splits, calibrates=best.preset != "paper")
        card = Card(
            note=_note(splits.train),
            preset=best.preset,
            encoder=encoder,
            files=tuple(files),
            data={name: _size(lists) for name, lists in vars(splits).items() if lists},
            scores=figures,
            training=best.training,
            best_update=self.outcome.best.update,
            curves=tuple(self.outcome.curves),
            trials=self.trials,
            explained=calibrations.get("explained", Calibration()),
            bare=calibrations.get("bare", Calibration()),
        )
        return StepModel(card, replace(best, weights=network.state_dict()))


def _score(
    network: Network, splits: Splits, *, calibrates: bool
) -> tuple[dict[str, Calibration], dict[str, Figures]]:
    calibrations, figures = {}, {}
    for split, procedures in {"validation": splits.validation, "test": splits.test}.items():
        for kind, lists in _views(procedures[:_MAX_SCORED_LISTS]).items():
            name = split if kind == "explained" else f"{split} without explanations"
            with progress.bar(f"Scoring on {name}", len(lists)) as advance:
                marks = scores.examine(network, lists, advance)
            if split == "validation" and calibrates:
                calibrations[kind] = scores.calibrate(marks)
            calibration = calibrations.get(kind, Calibration())
            figures[name] = scores.figures(scores.calibrated(marks, calibration))
    return calibrations, figures


def _views(procedures: Sequence[Procedure]) -> dict[str, list[Procedure]]:
    """The lists as they are, if any has explanations, and the lists without them."""
    views = {
        "explained": list(procedures) if any(p.is_explained for p in procedures) else [],
        "bare": [procedure.without_explanations() for procedure in procedures],
    }
    return {kind: lists for kind, lists in views.items() if lists}


def _note(train: Sequence[Procedure]) -> str | None:
    if len(train) < TOY_LISTS:
        return f"This model is a toy: it learned from only {len(train)} step lists."
    return None


def _size(procedures: Sequence[Procedure]) -> Size:
    return Size(
        tasks=len({procedure.topic for procedure in procedures}),
        lists=len(procedures),
        steps=sum(len(procedure.steps) for procedure in procedures),
    )
