"""WebVTT, SRT, SBV and ASS.

One reader takes the first three, because files mix their habits. It is ours because caption
libraries go by cue numbers and blank lines, and so lose a cue that says "350" or gain a comment as
speech, and because they skip a line that they cannot read without naming it.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from procedural.core.errors import InputError
from procedural.sources.decoding import lines_of
from procedural.sources.timed.cues import CLOCK, Cue, seconds

_TIMING = re.compile(rf"({CLOCK})\s*-->\s*({CLOCK})(?:\s.*)?")
_SBV_TIMING = re.compile(r"(\d{1,5}:\d\d:\d\d\.\d{1,9}) ?, ?(\d{1,5}:\d\d:\d\d\.\d{1,9})")
_MEANT_AS_TIMING = re.compile(r"[\d:.,]*\d\s*-->|\d+:\d+:\d+[.,]\d+\s*[-–—]*>|\d+:\d+:[^\s,]+,\d+:")
_ASIDE = re.compile(r"(?:NOTE(?:\s.*)?|STYLE|REGION)")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_ASS_DRAWING = re.compile(r"\{[^{}]*?\\p[1-9][^{}]{0,500}\}[^{]*")


def subtitle_cues(text: str, name: str) -> Iterator[Cue]:
    is_vtt = text[:100].lstrip()[:6].upper() == "WEBVTT"
    filled = ((at, line.strip()) for at, line in lines_of(text, name) if line.strip())
    cue: Cue | None = None
    above, next_number, any_cue = -1, None, False
    for (at, line), (below, following) in pairwise(chain(filled, [(-1, "")])):
        opens_block, above = above != at - 1, at
        if timing := _timing(line):
            cue, any_cue = Cue(seconds(timing[1]), seconds(timing[2])), True
            yield cue
        elif _MEANT_AS_TIMING.match(line):
            raise _bad_times(name, at, line, "00:00:01.000 --> 00:00:03.000")
        elif is_vtt and opens_block and _ASIDE.fullmatch(line):
            cue = None
        elif _TIMING.fullmatch(following) and (
            not cue or line == next_number or (opens_block and below == at + 1)
        ):
            # The next cue's name. Where blank lines are missing or doubled, only its count tells.
            next_number = str(int(line) + 1) if re.fullmatch(r"\d{1,9}", line) else None
        elif cue and line == next_number and opens_block and below == at + 1:
            raise _bad_times(name, below, following, "00:00:01,000 --> 00:00:03,000")
        elif cue:
            cue.lines.append(line)
    if not any_cue and not is_vtt and text.strip():
        raise InputError(
            f"{name}, from line 1: no times such as '00:00:01,000 --> 00:00:03,000', so these are"
            " not captions. If it is plain text, name it .txt."
        )


def ass_cues(text: str, name: str) -> Iterator[Cue]:
    fields, any_section = _ASS_FIELDS.split(","), False
    for at, line in lines_of(text, name):
        kind, _, values = (part.strip() for part in line.partition(":"))
        any_section |= kind.lower() in ("[script info]", "[events]", "dialogue")
        if kind.lower() == "format" and values.lower().endswith("text"):
            fields = values.lower().replace(" ", "").split(",")
        elif kind.lower() == "dialogue":
            event = dict(zip(fields, values.split(",", len(fields) - 1), strict=False))
            times = [event.get(end, "").strip() for end in ("start", "end")]
            if "text" not in event or not all(re.fullmatch(CLOCK, time) for time in times):
                raise _bad_times(name, at, line, "Dialogue: 0,0:00:01.00,0:00:03.00,Style,,0,0,0,,")
            said = re.sub(r"\{[^{}]*\}", "", _ASS_DRAWING.sub("", event["text"]))
            lines = re.split(r"\\[Nn]", said.replace(r"\h", " "))
            yield Cue(seconds(times[0]), seconds(times[1]), lines)
    if not any_section and text.strip():
        raise InputError(f"{name}, from line 1: no [Events], so these are not ASS captions.")


def _timing(line: str) -> re.Match[str] | None:
    return _TIMING.fullmatch(line) or _SBV_TIMING.fullmatch(line)


def _bad_times(name: str, at: int, line: str, example: str) -> InputError:
    return InputError(
        f"{name}, line {at}: cannot read the times in {line[:60]!r}. Write them as in '{example}'."
    )
