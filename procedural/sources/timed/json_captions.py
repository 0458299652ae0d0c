"""YouTube's json3, and the JSON of Whisper, whisper.cpp and youtube-transcript-api."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from procedural.core.errors import InputError
from procedural.sources.timed.cues import CLOCK, Cue, in_seconds, seconds, word_time

Entry = dict[str, Any]


def json_cues(content: object, name: str) -> Iterable[Cue] | None:
    """None for JSON of another kind. Its keys are in lower case."""
    if isinstance(content, dict):
        key = next((key for key in _READERS if isinstance(content.get(key), list)), None)
        return _cues(content[key], _READERS[key], name) if key else None
    if not isinstance(content, list) or not content:
        return None
    if len(content) == 1 and isinstance(content[0], list):  # The command line lists its videos.
        return json_cues(content[0], name)
    is_cue = isinstance(content[0], dict) and {"text", "start"} <= content[0].keys()
    if not is_cue:
        return None
    cues = list(_cues(content, _segment, name))
    return in_seconds(cues) if "end" in content[0] else cues  # As AssemblyAI's utterances need.


def _cues(entries: list[Any], read: Callable[[Entry], Cue], name: str) -> Iterator[Cue]:
    for number, entry in enumerate(entries, 1):
        try:
            yield read(entry)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"{name}, entry {number}: it needs a text and its times. Correct it."
            raise InputError(problem) from error


def _segment(entry: Entry) -> Cue:
    start, end, length = _time(entry["start"]), entry.get("end"), entry.get("duration")
    if end is None and length is not None:
        end = round(start + _time(length), 3)
    return Cue(start, None if end is None else _time(end), _lines(entry["text"]))


def _event(entry: Entry) -> Cue:
    start, length = float(entry.get("tstartms", 0)), entry.get("ddurationms")
    words = (
        word_time((start + float(word.get("toffsetms", 0))) / 1000) * ("toffsetms" in word)
        + word.get("utf8", "")
        for word in entry.get("segs", ())
    )
    end = None if length is None else (start + float(length)) / 1000
    return Cue(start / 1000, end, _lines("".join(words)))


def _offsets(entry: Entry) -> Cue:
    start, end = (float(entry["offsets"][key]) / 1000 for key in ("from", "to"))
    return Cue(start, end, _lines(entry["text"]))


def _chunk(entry: Entry) -> Cue:
    start, end = entry["timestamp"]
    return _segment({"start": start, "end": end, "text": entry["text"]})


def _time(value: Any) -> float:
    return seconds(value) if isinstance(value, str) and re.fullmatch(CLOCK, value) else float(value)


def _lines(text: object) -> list[str]:
    if isinstance(text, dict | list):
        raise TypeError(text)
    return [] if text is None else str(text).split("\n")


_READERS: dict[str, Callable[[Entry], Cue]] = {
    "segments": _segment,
    "snippets": _segment,
    "events": _event,
    "transcription": _offsets,
    "chunks": _chunk,
}
