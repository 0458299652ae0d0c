"""JSON Lines: one source a line."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from procedural.core.errors import InputError, describe
from procedural.core.records import Source
from procedural.sources import limits
from procedural.sources.tool_calls import is_message, steps_called

_KEYS = {"id", "task", "title", "url", "chapters", "segments", "text", "steps", "logged", "times"}
_CONTENT = {"segments", "text", "steps"}


def parse_records(text: str, name: str, stem: str) -> Iterator[tuple[str, Source]]:
    """Each record with its place. A bad line is a source with an `error`, and costs no other."""
    for count, (number, line) in enumerate(numbered_lines(text), 1):
        limits.check(name, count, limits.SOURCES, "records")
        place, default_id = f"{name}, line {number}", f"{stem}:{number}"
        try:
            yield place, as_source(parse_object(line), place, default_id)
        except ValueError as error:
            yield place, Source(id=default_id, error=bad_record(place, error))


def is_record(content: object) -> bool:
    """For a .json file, which may be anything: a graph has "steps" too, and Whisper "segments"."""
    if not isinstance(content, dict) or {"edges", "start", "format"} & content.keys():
        return False
    if isinstance(messages := content.get("messages"), list) and any(map(is_message, messages)):
        return True
    if "steps" in content:
        return "id" in content or content.keys() <= _KEYS
    return bool({"id", "task"} & content.keys() and {"segments", "text"} & content.keys())


def as_source(record: Any, place: str, default_id: str) -> Source:
    try:
        known = {key: value for key, value in _as_object(record).items() if key in _KEYS}
        if isinstance(record.get("messages"), list) and not _CONTENT & known.keys():
            known |= {"steps": steps_called(record["messages"]), "logged": True}
        return Source.model_validate({"id": default_id} | known)
    except ValueError as error:
        return Source(id=default_id, error=bad_record(place, error))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.finditer("^.*", text, re.MULTILINE), 1):
        if content := line[0].strip().removeprefix("\ufeff"):  # Joined files keep their marks.
            yield number, content


def bad_record(place: str, error: ValueError) -> str:
    cause = describe(error) if isinstance(error, ValidationError) else error
    return f"{place}: {cause}. Correct or remove it."


def as_record(source: Source) -> dict[str, Any]:
    """The record that reads back as this source."""
    record = source.model_dump(mode="json", exclude_none=True)
    if source.steps:
        record["steps"] = [step if len(step) > 1 else step["gist"] for step in record["steps"]]
    return record


def parse_object(line: str) -> dict[str, Any]:
    """One line's object, with its keys in lower case."""
    if len(line) > limits.RECORD_CHARACTERS or _values(line) > limits.VALUES:
        raise ValueError(
            f"past the limit of {limits.RECORD_CHARACTERS:,} characters or {limits.VALUES:,} values"
        )
    try:
        record = from_json(line)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        raise ValueError(f"not a whole JSON object on one line ({cause})") from error
    return _as_object(_lower_keys(record))


def parse_json(text: str, name: str) -> Any:
    """A whole file's value, with its keys in lower case."""
    limits.check(name, _values(text), limits.VALUES, "values")
    try:
        return _lower_keys(from_json(text))
    except ValueError as error:
        fix = "If it has a record a line, name it .jsonl." * ("trailing char" in str(error))
        raise InputError(f"{name}: not valid JSON ({error}). {fix or 'Correct it.'}") from error


def _values(text: str) -> int:
    """At least as many as it has, and known before they take any memory."""
    return sum(map(text.count, ",[{"))


def _as_object(record: object) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise ValueError('not a JSON object such as {"id": "a", "text": "..."}')
    return record


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.strip().lower(): _lower_keys(inner) for key, inner in value.items()}
    return [_lower_keys(inner) for inner in value] if isinstance(value, list) else value
