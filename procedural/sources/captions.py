"""WebVTT and SRT.

One reader takes both, because files mix their habits. It is ours because caption libraries go by
cue numbers and blank lines, and so lose a cue that says "350" or gain a comment as speech.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from procedural.errors import InputError
from procedural.records import Segment

_CLOCK = r"(?:(\d{1,5}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,9}))?"
_TIMING = re.compile(rf"{_CLOCK}\s*-->\s*{_CLOCK}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"[\d:.,]*\d\s*-->|\d+:\d+:\d+[.,]\d+\s*[-–—]*>")
_ASIDE = re.compile(r"(?:NOTE(?:\s.*)?|STYLE|REGION)")
_WORD_TIME = re.compile(r"<\d[\d:]*\.\d{3}>")
_MARKUP = re.compile(rf"</?[A-Za-z][^<>]*>|{_WORD_TIME.pattern}|\{{\\[^{{}}]*\}}")


@dataclass
class _Cue:
    start: float
    end: float
    lines: list[str] = field(default_factory=list)


def parse_captions(text: str, name: str) -> tuple[Segment, ...]:
    """The cues of a file, in order of time and without markup, overlap or rolling repeats."""
    is_vtt = text.lstrip()[:6].upper() == "WEBVTT"
    cues = sorted(_cues(text, name, is_vtt), key=lambda cue: cue.start)
    if not cues and not is_vtt and text.strip():
        raise InputError(
            f"{name}: no line such as '00:00:01,000 --> 00:00:03,000', so these are not captions."
            " If it is plain text, name it .txt."
        )
    for cue in cues:
        cue.lines = [line for line in map(_plain, cue.lines) if line]
    if _WORD_TIME.search(text):
        _unroll(cues)
    spoken = [cue for cue in cues if cue.lines]
    for cue, following in pairwise(spoken):
        # A cue stays on screen while the next is spoken. Its speech ends where the next begins.
        if cue.start < following.start < cue.end:
            cue.end = following.start
    return tuple(Segment(start=c.start, end=c.end, text=" ".join(c.lines)) for c in spoken)


def _cues(text: str, name: str, is_vtt: bool) -> Iterator[_Cue]:
    lines = [(at, line.strip()) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    cue: _Cue | None = None
    next_number = None
    padded = [(-1, ""), *lines, (-1, "")]
    for (above, _), (at, line), (below, following) in zip(padded, lines, padded[2:], strict=False):
        opens_block = above != at - 1
        if timing := _TIMING.fullmatch(line):
            start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
            cue = _Cue(start, max(start, end))
            yield cue
        elif _MEANT_AS_TIMING.match(line):
            raise InputError(
                f"{name}, line {at}: cannot read the times in {line[:60]!r}."
                " Write them as 00:00:01.000 --> 00:00:03.000."
            )
        elif is_vtt and opens_block and _ASIDE.fullmatch(line):
            cue = None
        elif _TIMING.fullmatch(following) and (
            not cue or line == next_number or (opens_block and below == at + 1)
        ):
            # The next cue's name. Where blank lines are missing or doubled, only its count tells.
            next_number = str(int(line) + 1) if re.fullmatch(r"\d{1,9}", line) else None
        elif cue:
            cue.lines.append(line)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    whole = int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)
    return float(f"{whole}.{fraction or 0}")


def _plain(line: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub("", line)).split())


def _unroll(cues: list[_Cue]) -> None:
    """Automatic captions scroll: each cue opens with the line that the one before ended on."""
    shown: list[str] = []
    for cue in cues:
        carried, shown = shown[-1:], cue.lines
        if cue.lines[:1] == carried:
            cue.lines = cue.lines[1:]
