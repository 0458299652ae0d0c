"""Which procedures teach a model, which choose its checkpoint, and which test it."""

from collections.abc import Sequence
from dataclasses import dataclass

from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.hashing import digest
from procedural.core.procedures import Procedure

_MIN_TASKS = 2  # A step is irrelevant only to some other task.


@dataclass(frozen=True)
class Splits:
    """No task is in two of them. Each is in a shuffled order that its content decides."""

    train: list[Procedure]
    validation: list[Procedure]
    test: list[Procedure]


def split(procedures: Sequence[Procedure], validation: Sequence[Procedure] | None = None) -> Splits:
    """Without `validation`, a tenth of the tasks each are held out for it and for the test."""
    train = usable(procedures)
    if validation is None:
        topics = sorted({procedure.topic for procedure in train}, key=digest)
        _require(len(topics), 3 * _MIN_TASKS, "To be split in three, the data")
        tenth = max(_MIN_TASKS, round(len(topics) / 10))
        chosen, tested = set(topics[:tenth]), set(topics[tenth : 2 * tenth])
        return Splits(
            [p for p in train if p.topic not in chosen and p.topic not in tested],
            [p for p in train if p.topic in chosen],
            [p for p in train if p.topic in tested],
        )
    held_out = usable(validation)
    chosen = {procedure.topic for procedure in held_out}
    kept = [procedure for procedure in train if procedure.topic not in chosen]
    if leaked := len(train) - len(kept):
        lists = progress.counted(leaked, "training list")
        progress.say(f"Left out {lists} whose task is in the validation data")
    _require(len(chosen), _MIN_TASKS, "The validation data")
    _require(len({p.topic for p in kept}), _MIN_TASKS, "Apart from those, the training data")
    return Splits(kept, held_out, [])


def usable(procedures: Sequence[Procedure]) -> list[Procedure]:
    """Those with a task and a step, shuffled."""
    kept = [procedure for procedure in procedures if procedure.steps and procedure.topic]
    if skipped := len(procedures) - len(kept):
        progress.say(f"Passed over {progress.counted(skipped, 'list')} with no task or no steps")
    return sorted(kept, key=fingerprint)


def fingerprint(procedure: Procedure) -> str:
    return digest(procedure.model_dump(exclude={"id"}))


def _require(tasks: int, least: int, subject: str) -> None:
    if tasks < least:
        raise InputError(
            f"{subject} needs step lists of {least} or more tasks, and has {tasks}."
            ' Add articles, and check that each record has a "task" or a "title".'
        )
