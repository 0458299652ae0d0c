"""From what was shown on screen to what was said: each word once, in order of time."""

import html
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from procedural.core.errors import InputError
from procedural.core.records import MAX_TRANSCRIPT_CHARACTERS, Segment
from procedural.sources import limits
from procedural.sources.decoding import visible
from procedural.sources.timed.loops import without_loops
from procedural.sources.timed.marks import speaker_pattern, spoken

CLOCK = r"(?:\d{1,5}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,9})?"

_WORD_TIME = re.compile(r"<((?:\d{1,5}:){0,2}\d{1,9}\.\d{3})>")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|\{\\[^{}]*\}")
_PAUSE_S = 3.0  # After so long without a word, the rest of a cue is a segment of its own.
_LONGEST_CUE_S, _SLOWEST_WORD_S = 100, 30
_CUE_S = 5.0  # For a last cue whose end is not given.


@dataclass
class Cue:
    """Its lines may hold WebVTT's markup, such as the time of each word."""

    start: float
    end: float | None
    lines: list[str] = field(default_factory=list)


def seconds(clock: str) -> float:
    whole, _, fraction = clock.replace(",", ".").partition(".")
    total = sum(int(part) * 60**at for at, part in enumerate(reversed(whole.split(":"))))
    return float(f"{total}.{fraction or 0}")


def word_time(time: float) -> str:
    return f"<{time:.3f}>"


def in_seconds(cues: list[Cue]) -> list[Cue]:
    """Some programs write milliseconds under the names that others give to seconds."""
    following = [*cues[1:], *cues[-1:]]
    lengths = sorted((a.end or b.start) - a.start for a, b in zip(cues, following, strict=True))
    speech = sorted(len(" ".join(cue.lines).split()) for cue in cues)
    if not cues or not all(float(cue.start).is_integer() for cue in cues):
        return cues
    if lengths[len(cues) // 2] < max(_LONGEST_CUE_S, _SLOWEST_WORD_S * speech[len(cues) // 2]):
        return cues
    return [Cue(cue.start / 1000, cue.end and cue.end / 1000, cue.lines) for cue in cues]


def as_speech(found: Iterable[Cue], name: str) -> tuple[Segment, ...]:
    cues = list(islice(found, limits.CUES + 1))
    limits.check(name, len(cues), limits.CUES, "cues")
    for number, cue in enumerate(cues, 1):
        if not all(0 <= time < math.inf for time in (cue.start, cue.end or 0)):
            raise InputError(f"{name}, cue {number}: its times are not seconds from 0. Correct it.")
        cue.lines = [line for text in cue.lines for line in _BREAK.split(text) if _plain(line)]
    cues.sort(key=lambda cue: cue.start)
    cues = _unrolled(_unhighlighted(cues))
    speaker = speaker_pattern([_plain(cue.lines[0]) for cue in cues])
    said = [
        Cue(part.start, part.end, [text])
        for cue in cues
        for part in _at_pauses(cue)
        if (text := spoken(map(_plain, part.lines), speaker))
    ]
    length = sum(len(cue.lines[0]) for cue in said)
    limits.check(name, length, MAX_TRANSCRIPT_CHARACTERS, "characters")
    _end_overlaps(said)
    texts = without_loops([cue.lines[0] for cue in said])
    kept = ((cue, text) for cue, text in zip(said, texts, strict=True) if text)
    return tuple(Segment(start=cue.start, end=cue.end or 0, text=text) for cue, text in kept)


def _plain(line: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", _WORD_TIME.sub("", visible(line)))).split())


def _unhighlighted(cues: list[Cue]) -> list[Cue]:
    """With highlighted words, Whisper repeats a cue for each of its words."""
    if not any("<u>" in line for cue in cues for line in cue.lines):
        return cues
    kept = cues[:1]
    for last, cue in pairwise(cues):
        same = list(map(_plain, cue.lines)) == list(map(_plain, last.lines))
        if same and cue.lines != last.lines and not cue.lines[0].startswith("<u>"):
            kept[-1].end = cue.end
        else:
            kept.append(cue)
    return kept


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Automatic captions scroll: each cue opens with the lines that the one before ended on."""
    shown = [list(map(_plain, cue.lines)) for cue in cues]
    carried = [_carried(last, lines) for last, lines in pairwise([[], *shown])]
    scrolls = sum(0 < count < len(lines) for count, lines in zip(carried, shown, strict=True))
    # Between two lines, YouTube shows the first alone for 10 ms.
    holds = any(n and 0 < (c.end or 0) - c.start < 0.02 for n, c in zip(carried, cues, strict=True))
    if holds or scrolls >= max(1, len(cues) / 4):
        for cue, count in zip(cues, carried, strict=True):
            while count and _WORD_TIME.search(cue.lines[count - 1]):  # Timed words are new.
                count -= 1
            del cue.lines[:count]
    return [cue for cue in cues if cue.lines]


def _carried(last: list[str], lines: list[str]) -> int:
    most = min(3, len(last), max(1, len(lines) - 1), len(lines))
    return next((count for count in range(most, 0, -1) if lines[:count] == last[-count:]), 0)


def _at_pauses(cue: Cue) -> Iterator[Cue]:
    text, *timed = _WORD_TIME.split("\n".join(cue.lines))
    start = latest = cue.start
    texts = [text]
    for clock, words in zip(timed[::2], timed[1::2], strict=True):
        time = seconds(clock)
        between_words = words.startswith((" ", "<c> ")) or texts[-1][-1:].isspace()
        if latest + _PAUSE_S < time < (cue.end or math.inf) and between_words and texts[-1].strip():
            yield Cue(start, latest + _PAUSE_S, "".join(texts).split("\n"))
            start, texts = time, []
        texts.append(words)
        latest = max(latest, time)
    yield Cue(start, cue.end, "".join(texts).split("\n"))


def _end_overlaps(cues: list[Cue]) -> None:
    """A cue stays on screen while the next is spoken. Its speech ends where the next begins."""
    cues.sort(key=lambda cue: cue.start)
    following = math.inf
    for at in reversed(range(len(cues))):
        cue = cues[at]
        if at + 1 < len(cues) and cues[at + 1].start > cue.start:
            following = cues[at + 1].start
        end = cue.start + _CUE_S if cue.end is None else cue.end
        cue.end = max(cue.start, min(end, following))
