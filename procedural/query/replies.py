"""The answers, which are the same in Python, with `--json` and over HTTP."""

from typing import Self

from pydantic import Field

from procedural.core.records import Record
from procedural.graph.model import Edge, Step
from procedural.query.matches import Match


class StepName(Record):
    id: str
    label: str
    optional: bool
    alternatives: tuple[str, ...]

    @classmethod
    def of(cls, step: Step) -> Self:
        return cls(
            id=step.id, label=step.label, optional=step.optional, alternatives=step.alternatives
        )


class Quote(Record):
    source: str
    step: str | None
    quote: str
    start: float | None
    link: str | None = Field(description="To that second of the source.")


class Reason(Record):
    """An edge, and the words of a few sources that keep to it: two quotes of each."""

    edge: Edge
    quotes: tuple[Quote, ...]


class Reply(Record):
    matches: tuple[Match, ...] = Field(
        default=(), description="How words that are no id or label were understood."
    )


class Caution(Quote):
    """A warning. One that a person wrote has an empty source."""

    contradicted_by: Quote | None


class NextStep(StepName):
    warnings: tuple[Caution, ...] = ()
    quotes: tuple[Quote, ...] = Field(default=(), description="The clearest first.")


class Progress(Reply):
    assumed: tuple[StepName, ...] = Field(default=(), description="Taken as done, on request.")
    unclear: tuple[Match, ...] = Field(default=(), description="Words that counted as no step.")
    mixed: tuple[tuple[str, str], ...] = Field(
        default=(), description="Steps of two methods, both done."
    )


class Next(Progress):
    next: tuple[NextStep, ...]
    finished: bool = Field(description="Whether nothing is left but optional steps.")
    left: tuple[StepName, ...] = Field(default=(), description="All that must still be done.")


class Before(Reply):
    step: StepName
    always: tuple[StepName, ...] = Field(description="On every way to the step.")
    sometimes: tuple[StepName, ...] = Field(description="On some ways to it.")
    if_done: tuple[StepName, ...] = Field(description="Not needed, but first if they are done.")
    requires: tuple[tuple[str, ...], ...] = Field(description="Its own OR of ANDs.")
    reasons: tuple[Reason, ...]


class Choices(Reply):
    optional: tuple[StepName, ...]
    alternatives: tuple[StepName, ...] = Field(description="Needed by one method only.")


class Plan(Progress):
    plan: tuple[StepName, ...] = Field(description="What is still to do, in order.")


class Missed(Record):
    step: StepName
    support: int
    reasons: tuple[Reason, ...] = Field(description="Its edges to steps that were done.")
    quotes: tuple[Quote, ...]
    perhaps: tuple[str, ...] = Field(description="Unclear lines of the run that may be this step.")


class Early(Record):
    step: StepName
    at: int = Field(description="Its place in the run, from 0.")
    reasons: tuple[Reason, ...] = Field(description="The edges from steps that were not yet done.")


class Placed(Record):
    at: int = Field(description="Its place in the run, from 0.")
    words: str
    step: str | None


class Review(Reply):
    """Only a strict check fills in `foreign`, `repeated` and `not_redone`."""

    ok: bool = Field(description="Whether it has no finding but `unusual` and `unclear`.")
    steps: tuple[str | None, ...] = Field(description="The id of each line of the run.")
    missed: tuple[Missed, ...]
    early: tuple[Early, ...]
    unusual: tuple[Early, ...] = Field(description="Early only by edges that may be mere habit.")
    mixed: tuple[tuple[str, str], ...] = Field(description="Steps of two methods, both done.")
    foreign: tuple[Placed, ...] = Field(default=(), description="Lines that do not belong.")
    repeated: tuple[Placed, ...] = Field(default=(), description="Repeats outside a loop.")
    not_redone: tuple[StepName, ...] = Field(default=(), description="Due again after rework.")
    unclear: tuple[Match, ...] = Field(description="Lines that count as no step.")
