"""The steps in a model's reply, however it laid them out."""

import re
from itertools import pairwise

from procedural.backends.protocols import Reply

# "1.5 cups" and "10:30" are not numbering, and "**Bold**" is not a bullet.
_MARKER = re.compile(
    r"[#*\s]{0,8}(?P<number>(?:step\s*)?\(?\d{1,3}(?:[.):](?!\d)|\s[-–]\s))|\s*[-*•·–+]\s",
    re.IGNORECASE,
)
_INLINE_NUMBER = re.compile(r"(?:^|\s)(?:step\s*)?(\d{1,2})[.):]\s", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_EMPHASIS = re.compile(r"\*\*|__|`")
_MAX_STEP_CHARACTERS = 300


def parse_steps(reply: Reply) -> list[str]:
    """The steps in order, each once, without preamble, markers or a last step that was cut off."""
    lines = [part for line in reply.answer.split("\n") for part in _unfold(line)]
    if len([line for line in lines if line.strip()]) == 1 and not any(map(_MARKER.match, lines)):
        lines = [part for line in lines for part in _SENTENCE_END.split(line)]
    if reply.finish != "stop" and lines:
        # Its marker stays, since it shows that the unmarked lines before it were a preamble.
        marker = _MARKER.match(lines[-1])
        lines[-1] = marker[0] if marker else ""
    steps: dict[str, str] = {}
    for item in _items(lines):
        step = " ".join(_EMPHASIS.sub("", item).split()).rstrip(".:;, ")
        if any(map(str.isalpha, step)) and not _rambles(step):
            steps.setdefault(step.casefold(), step)
    return list(steps.values())


def _unfold(line: str) -> list[str]:
    """Split "1. Mix 2. Bake": T5 models cannot write a line break."""
    starts = [0]
    for match in _INLINE_NUMBER.finditer(line):
        if int(match[1]) == len(starts):
            starts.append(match.start())
    if len(starts) < 3:
        return [line]
    return [line[begin:stop].strip() for begin, stop in pairwise([*starts, len(line)])]


def _items(lines: list[str]) -> list[str]:
    """The list's outermost items. Those that only head an inner list give way to its items."""
    marked = [(line, match) for line in lines if (match := _MARKER.match(line))]
    if not marked:
        return [line for line in lines if not line.rstrip("* ").endswith(":")]
    numbered = any(match["number"] for _, match in marked)
    depths = [(len(line) - len(line.lstrip()), numbered and not m["number"]) for line, m in marked]
    top = min(depth for depth in depths if not depth[1])
    inner = [indent > top[0] + 1 or bullet for indent, bullet in depths]
    items, under_heading = [], False
    for at, (line, match) in enumerate(marked):
        if not inner[at]:
            under_heading = line.rstrip("* ").endswith(":") and inner[at + 1 : at + 2] == [True]
        if inner[at] == under_heading:
            items.append(line[match.end() :])
    return items


def _rambles(step: str) -> bool:
    """Whether a line is a paragraph, or a loop such as "stir and stir and stir and stir"."""
    words = step.casefold().split()
    return len(step) > _MAX_STEP_CHARACTERS or len(set(words)) * 3 <= len(words)
