"""JSON Lines: one source a line."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from procedural.errors import describe
from procedural.records import Source

_KEYS = ("id", "task", "url", "segments", "text", "steps")


def parse_records(text: str, name: str, stem: str) -> Iterator[tuple[str, Source]]:
    """Each record with its place. A bad line is a source with an `error`, and costs no other."""
    for number, line in enumerate(text.split("\n"), 1):
        if content := line.strip().removeprefix("\ufeff"):  # Joined files keep their marks.
            place, default_id = f"{name}, line {number}", f"{stem}:{number}"
            try:
                source = Source.model_validate({"id": default_id} | _fields(content))
            except ValueError as error:
                cause = describe(error) if isinstance(error, ValidationError) else error
                source = Source(id=default_id, error=f"{place}: {cause}. Correct or remove it.")
            yield place, source


def as_record(source: Source) -> dict[str, Any]:
    """The record that reads back as this source."""
    record = source.model_dump(mode="json", exclude_none=True)
    if source.steps:
        record["steps"] = [step if len(step) > 1 else step["gist"] for step in record["steps"]]
    return record


def _fields(line: str) -> dict[str, Any]:
    try:
        record = from_json(line)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise ValueError(f"not a whole JSON object on one line ({cause})") from error
    if not isinstance(record, dict):
        raise ValueError('not a JSON object such as {"id": "a", "text": "..."}')
    return {key: value for key, value in _lower_keys(record).items() if key in _KEYS}


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.strip().lower(): _lower_keys(inner) for key, inner in value.items()}
    return [_lower_keys(inner) for inner in value] if isinstance(value, list) else value
