"""The kinds of correction. Each reads as a sentence, whose verb is its first key."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints

from procedural.core.records import MAX_KEY_STEPS, Record

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Texts = Annotated[
    tuple[Text, ...],
    Field(max_length=MAX_KEY_STEPS),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]

NOW = "now"


class Edit(Record):
    model_config = ConfigDict(extra="forbid")

    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def __str__(self) -> str:
        def quoted(value: str | list[str]) -> str:
            return f'"{value}"' if isinstance(value, str) else ", ".join(map(quoted, value))

        return " ".join(f"{key} {quoted(value)}" for key, value in self.written().items())


class Add(Edit):
    add: Text
    after: Texts = ()
    before: Texts = ()


class Rename(Edit):
    rename: Text
    to: Text


class Merge(Edit):
    merge: Texts = Field(min_length=2)
    to: Text | None = None


class Split(Edit):
    split: Text
    into: Texts = Field(min_length=2)


class Drop(Edit):
    drop: Text


class MarkOptional(Edit):
    optional: Text
    method: Text | None = None


class MarkRequired(Edit):
    required: Text
    method: Text | None = None


class Require(Edit):
    require: Text
    before: Text


class Forbid(Edit):
    forbid: Text
    before: Text


class Warn(Edit):
    warn: Text
    text: Text


class Unwarn(Edit):
    unwarn: Text
    words: Text


class Unquote(Edit):
    unquote: Text
    source: Text
    words: Text | None = None


class Move(Edit):
    move: Text
    source: Text
    words: Text | None = None
    onto: Text


class Wording(Edit):
    wording: Text
    means: Text


class Approve(Edit):
    approve: Text  # A hash of the steps and their order, or else `NOW`.


class Exclude(Edit):
    exclude: Text


class Restore(Edit):
    restore: Text


KINDS = {next(iter(kind.model_fields)): kind for kind in Edit.__subclasses__()}
# The keys that name steps which the graph should have.
STEP_KEYS = {"after", "before", "onto", "means", *KINDS}
STEP_KEYS -= {"add", "wording", "approve", "exclude", "restore"}


def parse_edit(fields: object) -> Edit:
    """Raises ValueError, or pydantic's subclass of it."""
    given = fields.items() if isinstance(fields, Mapping) else ()
    lowered = {str(key).lower(): value for key, value in given}
    verbs = [key for key in lowered if key in KINDS]
    if len(verbs) != 1:
        raise ValueError(f"it needs exactly one of {', '.join(KINDS)}, as in '- drop: STEP'")
    return KINDS[verbs[0]].model_validate(lowered)


def wanted_sources(edits: Iterable[Edit]) -> dict[str, bool]:
    """The last word on each source that was excluded or restored."""
    return {
        edit.exclude if isinstance(edit, Exclude) else edit.restore: isinstance(edit, Restore)
        for edit in edits
        if isinstance(edit, Exclude | Restore)
    }
