"""The input records, which every stage shares."""

from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

MAX_KEY_STEPS = 200
MAX_LISTED_STEPS = 10_000
MAX_TRANSCRIPT_CHARACTERS = 2_000_000

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Instant = Annotated[float, Field(ge=-6e10, le=2.5e11)]  # What a date can hold.
Interval = tuple[Instant, Instant | None]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class Segment(Record):
    """A stretch of speech, such as a caption cue."""

    start: Seconds
    end: Seconds
    text: str

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"it ends at {self.end} s, before its start at {self.start} s")
        return self


class Chapter(Record):
    start: Seconds
    end: Seconds | None = None
    title: str


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Records may use this key for something else."""
    try:
        return validate(value)
    except ValidationError:
        return None


class ListedStep(Record):
    """One line of a step list. A bare string is taken as the gist."""

    gist: str
    explanation: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"gist": value} if isinstance(value, str) else value


class Source(Record):
    """One account of a task: timed `segments`, untimed `text`, or a list of `steps`.

    With more than one of them, steps are used before segments, and segments before text.
    """

    id: str = Field(min_length=1)
    task: str | None = None
    title: Annotated[str | None, WrapValidator(_or_none)] = None
    url: str | None = None
    chapters: Annotated[tuple[Chapter, ...] | None, WrapValidator(_or_none)] = None
    segments: tuple[Segment, ...] | None = None
    text: str | None = None
    steps: tuple[ListedStep, ...] | None = Field(default=None, max_length=MAX_LISTED_STEPS)
    logged: Annotated[bool | None, WrapValidator(_or_none)] = Field(
        default=None, description="Whether it is a case of a log, whose names are exact."
    )
    times: Annotated[tuple[Interval, ...] | None, WrapValidator(_or_none)] = Field(
        default=None, description="Each step's start and end, in seconds since 1970."
    )
    error: str | None = Field(default=None, description="Why the file or record could not be read.")

    @field_validator("segments")
    @classmethod
    def _in_time_order(cls, segments: tuple[Segment, ...] | None) -> tuple[Segment, ...] | None:
        return segments and tuple(sorted(segments, key=lambda segment: segment.start))

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if (self.segments, self.text, self.steps, self.error) == (None,) * 4:
            raise ValueError('it needs "segments", "text" or "steps"')
        if len(self.transcript) > MAX_TRANSCRIPT_CHARACTERS:
            raise ValueError(f"longer than the limit of {MAX_TRANSCRIPT_CHARACTERS:,} characters")
        return self

    @property
    def transcript(self) -> str:
        """Everything said, as the one string that quotes are cut from."""
        if self.segments:
            return " ".join(segment.text for segment in self.segments)
        return self.text or ""
