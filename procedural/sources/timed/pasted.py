"""Transcripts as text, as Teams, Zoom, Meet, Otter and YouTube's transcript pane give them.

All put a clock, often with a name, above what was said or at the start of its line.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from procedural.core.records import Chapter
from procedural.sources.decoding import visible
from procedural.sources.timed.cues import Cue, seconds

_CLOCK = r"(?P<clock>(?:\d{1,2}:)?\d{1,3}:\d\d(?:[.,]\d{1,3}\b)?)(?: ?(?P<half>[AP]M)\b)?"
_NAME = r"[^\W\d][^:!?\n]{0,60}?"
_SPOKEN_TIME = r"(?:\d{1,2} (?:hour|minute|second)s?,? ?){1,3}"  # For screen readers.
_LAYOUTS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<clock>\d+:\d+:\d+[.,]\d+) --> [\d:.,]+(?P<text>)",
        rf"\[[^\]]{{1,60}}\] ?{_CLOCK}\s*(?P<text>.*)",
        rf"(?:{_SPOKEN_TIME})?[\[(]?{_CLOCK}[\])]?(?:{_SPOKEN_TIME})?(?:\s*[-–:]\s)?\s*(?P<text>.*)",
        rf"{_NAME} ?[\[(]{_CLOCK}[\])]:?\s*(?P<text>.*)",
        rf"{_NAME}(?:\s\s+|\t){_CLOCK}\s*(?P<text>.*)",
        rf"(?:[A-Z][\w.,'’-]{{0,30}} |\d ){{1,4}}{_CLOCK}(?P<text>)",
    )
]
_NOT_SPEECH = re.compile(
    r".{0,60} (?:started|stopped) transcription|Transcribed by \S+"
    r"|(?:Meeting|Transcription) ended after .*|This editable transcript was computer generated.*"
)
_TIME_IN_WORDS = re.compile(rf"(?:{_NAME} )?({_SPOKEN_TIME})")
_NAMED_LINE = re.compile(rf"{_NAME}: \S")
_LEAST_SHARE, _LEAST_NAMED, _WORDS_A_SECOND = 0.15, 0.6, 2
_HOUR, _DAY = 3600, 86_400
_SECONDS = {"h": _HOUR, "m": 60, "s": 1}


class _Turn(NamedTuple):
    start: float
    lines: list[str]


def pasted_cues(text: str) -> tuple[list[Cue], list[Chapter]] | None:
    """None for text of another kind."""
    lines = [
        line for raw in visible(text).split("\n") if (line := raw.replace("\xa0", " ").strip())
    ]
    lines = [line for line in lines if not _NOT_SPEECH.fullmatch(line)]
    layout = max(_LAYOUTS, key=lambda one: sum(bool(one.fullmatch(line)) for line in lines))
    turns = _turns(lines, layout)
    said = [line for turn in turns for line in turn.lines]
    # Meet has a clock only every few minutes, and a name on every line.
    is_named = sum(bool(_NAMED_LINE.match(line)) for line in said) >= _LEAST_NAMED * len(lines)
    is_dense = len(turns) >= max(2, _LEAST_SHARE * len(lines))
    backward = sum(a.start > b.start for a, b in pairwise(turns))
    if not said or not (is_named or is_dense) or backward > len(turns) // 10:
        return None
    turns = _without_names(turns)
    chapters = _take_chapters(turns) if layout is _LAYOUTS[2] and not is_named else []
    cues = [
        Cue(t.start, t.start + 1 + len(" ".join(t.lines).split()) / _WORDS_A_SECOND, [line])
        for t in turns
        for line in t.lines
    ]
    return cues, chapters


def _turns(lines: list[str], layout: re.Pattern[str]) -> list[_Turn]:
    """Times of day count from the first. What stands above the first clock is a title."""
    turns: list[_Turn] = []
    for line in lines:
        if found := layout.fullmatch(line):
            turns.append(_Turn(_seconds(found), [found["text"]] if found["text"] else []))
        elif turns and not _repeats_clock(line, turns[-1].start):
            turns[-1].lines.append(line)
    if turns and turns[0].start >= _HOUR:
        return [turn._replace(start=(turn.start - turns[0].start) % _DAY) for turn in turns]
    return turns


def _repeats_clock(line: str, start: float) -> bool:
    """As "1 minute, 5 seconds" does below 1:05. "Bake it for 5 minutes" is speech."""
    found = _TIME_IN_WORDS.fullmatch(line)
    parts = re.findall(r"(\d+) (\w)", found[1]) if found else []
    return bool(parts) and sum(int(count) * _SECONDS[unit] for count, unit in parts) == int(start)


def _seconds(found: re.Match[str]) -> float:
    clock, half = found["clock"], found.groupdict().get("half")
    if not half:
        return seconds(clock)
    return seconds(clock + ":00" * (clock.count(":") == 1)) % (_DAY / 2) + _DAY / 2 * (half == "PM")


def _without_names(turns: list[_Turn]) -> list[_Turn]:
    """Teams may give the speaker a line of their own, below the clock or above the next."""
    for edge in (0, -1):
        names = [turn.lines[edge] for turn in turns if turn.lines[1:]]
        if len(names) >= max(2, len(turns) - 1) and all(map(_is_name, names)):
            for turn in turns:
                if turn.lines[1:]:
                    del turn.lines[edge]
    return turns


def _is_name(line: str) -> bool:
    words = re.findall(r"[^\W\d]+", line)
    return (
        0 < len(words) <= 5
        and line[-1] not in ".!?"
        and words[0][0].isupper()
        and words[-1][0].isupper()
    )


def _take_chapters(turns: list[_Turn]) -> list[Chapter]:
    """YouTube has one line under each clock, so a second is the title of what follows."""
    titled = [(turn, after) for turn, after in pairwise(turns) if len(turn.lines) == 2]
    if 3 * len(titled) > len(turns) or any(turn.lines[2:] for turn in turns):
        return []
    titled = [
        (turn, after)
        for turn, after in titled
        if turn.lines[1][0].isupper() and turn.lines[1][-1] != "."
    ]
    return [Chapter(start=after.start, title=turn.lines.pop()) for turn, after in titled]
