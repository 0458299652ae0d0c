"""A step model's probabilities and the integer program together: the order of a list."""

from collections.abc import Iterator, Sequence
from typing import Any

from procedural.core.procedures import Procedure
from procedural.core.settings import Ordering
from procedural.step_model.integer_program.partial_order import Ambiguous, decide
from procedural.step_model.model import StepModel


def arrange(
    model: StepModel, procedures: Sequence[Procedure], ambiguous: Ambiguous, settings: Ordering
) -> Iterator[dict[str, Any]]:
    """The records that `procedural order` prints."""
    for procedure, prediction in zip(procedures, model.predict(procedures), strict=True):
        yield {"id": procedure.id, **decide(prediction.before, ambiguous, settings)}
