"""What a person's words for a step were taken for."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from procedural.core.errors import InputError
from procedural.core.records import Record


class Candidate(Record):
    id: str
    label: str
    score: float


class Match(Record):
    """What some words were taken for."""

    words: str
    step: str | None = Field(description="Null if they are doubtful or fit no step.")
    by: Literal["id", "label", "wording", "meaning"] | None = None
    candidates: tuple[Candidate, ...] = Field(default=(), description="If in doubt, best first.")
    done: bool = Field(
        default=True, exclude_if=bool, description="False for a question, a denial or a plan."
    )

    @property
    def is_loose(self) -> bool:
        return self.by in ("wording", "meaning")

    @property
    def doubt(self) -> str:
        if not self.done:
            return f'"{self.words}" does not say that a step was done.'
        if not self.candidates:
            return f'No step is like "{self.words}".'
        listed = " or ".join(f'"{one.label}" ({one.id})' for one in self.candidates)
        return f'It is not clear which step "{self.words}" is. Is it {listed}?'


class UnclearStepError(InputError):
    """Some words name no step beyond doubt. `matches` has them, with their candidates."""

    def __init__(self, matches: Sequence[Match]) -> None:
        super().__init__(matches)
        self.matches = tuple(matches)

    def __str__(self) -> str:
        return " ".join(match.doubt for match in self.matches)
