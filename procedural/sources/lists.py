"""A written procedure: the numbered or bulleted steps of a text or a document."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from functools import cache
from typing import Any

from procedural.core import progress
from procedural.core.records import MAX_LISTED_STEPS, MAX_TRANSCRIPT_CHARACTERS, ListedStep
from procedural.core.text import normal_form
from procedural.sources import limits
from procedural.sources.decoding import visible
from procedural.sources.sections import Topic, topic_of, with_tables_as_lists

_HEADING = re.compile(r"#{1,6}\s+")
_MARKER = re.compile(
    r"(?P<bold>\*\*|__)?(?:"
    r"(?P<NAMED>(?i:step|schritt|paso|étape|passo|stap)\s*\d{1,4}\b\s*[-–—:.)]?)"
    r"|(?P<DECIMAL>\d{1,3}(?:\.\d{1,3})+\.?(?=\s+[A-Z]))"
    r"|(?P<NUMBER>[(（]?\d{1,5}(?:[.:．](?!\d)|[)）、]|\s[-–—](?=\s+\D)|(?=\t))|[①-⑳])"
    r"|(?P<BULLET>[-*+–—](?=\s)|[•◦▪●○■□☐☑✓·・‣\uf0b7]|\[[ xX]\]|\(?[a-z][.)](?=\s))"
    r")(?P<closed>\*\*|__)?\s*(?:\[[ xX]\]\s+)?"
)
_FRONT_MATTER = re.compile(r"\A---\n(?:\w+:.*\n(?:[ -].*\n){0,50}?){1,50}?---\n")
_RULE = re.compile(r"(?:[-*_=]\s*){3,}")
_CONTENTS_ENTRY = re.compile(r"\[[^\]]*\]\(#[^)]*\)|.{0,200}\.{4} ?\d{1,4}")
_HEADING_WORDS, _LOWEST, _NEAR = 5, 7, 6


class Markup(Enum):
    """BLOCKS has Markdown's headings and lists, but takes the characters in a line as they are."""

    NONE, BLOCKS, MARKDOWN = range(3)


class _Kind(IntEnum):
    """The steps of a file are its items of the first kind that it has two of."""

    NAMED, NUMBER, DECIMAL, NUMBERED_HEADING, BULLET = range(5)


@dataclass
class _Line:
    text: str
    indent: int = 0
    kind: _Kind | None = None
    is_heading: bool = False
    is_aside: bool = False
    level: int = 0  # Of a heading that states it.
    is_section_number: bool = False  # As 3.0 is.
    at: int = 0
    topic: Topic | None = None  # Of its section.
    heading: str = ""
    more: list[str] = field(default_factory=list)


def parse_list(text: str, name: str, markup: Markup) -> tuple[str | None, list[ListedStep]]:
    """The title and the steps. There are no steps if the text is not mainly a list."""
    limits.check(name, len(text), MAX_TRANSCRIPT_CHARACTERS, "characters")
    plain: Callable[[str], str] = _without_markdown if markup is Markup.MARKDOWN else _in_one_line
    lines = _lines(text)
    opening = next((line for line in lines if line.text), _Line(""))
    is_title = opening.is_heading and opening.kind is None and not topic_of(opening.text)
    title = plain(opening.text).removesuffix(":") if is_title else None
    items = _steps(lines, markup, name)
    limits.check(name, len(items), MAX_LISTED_STEPS, "steps")
    _attach(lines, items)
    longest = max((len(item.text) + sum(map(len, item.more)) for item in items), default=0)
    limits.check(name, longest, limits.LINE_CHARACTERS, "characters in one step")
    worded = ((plain(item.text), plain(" ".join(item.more))) for item in items)
    return title, [ListedStep(gist=gist, explanation=more or None) for gist, more in worded if gist]


def _lines(text: str) -> list[_Line]:
    text = "\n".join(line.rstrip() for line in visible(text).replace("\xa0", " ").split("\n"))
    lines, in_code = list[_Line](), False
    for raw in with_tables_as_lists(_FRONT_MATTER.sub("", text).split("\n")):
        content = raw.strip()
        in_code ^= (fence := content.startswith(("```", "~~~")))
        line = _marked("" if fence or in_code or _RULE.fullmatch(content) else content)
        line.indent = len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip())
        line.at = len(lines)
        lines.append(line)
    for mark in (_drop_contents, _promote_sections, _mark_asides, _mark_sections):
        mark(lines)
    return lines


def _drop_contents(lines: list[_Line]) -> None:
    """Its entries are links, lead to a page, or name a section that comes again further down."""
    last = {normal_form(line.text): line.at for line in lines if topic_of(line.text)}
    for line in lines:
        comes_again = last.get(normal_form(line.text), -1) > line.at and not line.is_heading
        if line.kind is not None and (comes_again or _CONTENTS_ENTRY.fullmatch(line.text)):
            line.text, line.kind = "", None


def _promote_sections(lines: list[_Line]) -> None:
    """Where "1. Purpose" and "3. Procedure" are items, all items of that rank are headings."""
    for kind in (_Kind.NUMBER, _Kind.NUMBERED_HEADING, _Kind.DECIMAL):
        own = [line for line in lines if line.kind == kind and not line.indent]
        own = [line for line in own if line.is_section_number or kind != _Kind.DECIMAL]
        topics = [topic_of(line.text) for line in own]
        if Topic.PROCEDURE in topics or sum(map(bool, topics)) > max(1, len(own) / 2):
            for line, topic in zip(own, topics, strict=True):
                if topic or line.is_heading or line.text.isupper() or _has_inner(line, lines):
                    line.kind, line.is_heading, line.level = None, True, line.level or _LOWEST


def _has_inner(line: _Line, lines: list[_Line]) -> bool:
    after = lines[line.at + 1 : line.at + _NEAR]
    below = next((other for other in after if other.kind is not None), None)
    return below is not None and below.kind == _Kind.DECIMAL and not below.is_section_number


def _mark_asides(lines: list[_Line]) -> None:
    """A list of things runs to the next heading, or to a list of another kind."""
    is_aside, kind = False, None
    for line in lines:
        if line.is_heading or _is_label(line):
            line.is_heading |= line.text.rstrip("*_").endswith(":") or bool(topic_of(line.text))
            is_aside, kind = topic_of(line.text) is Topic.THINGS, None
        elif line.kind is not None and not line.indent:
            is_aside, kind = is_aside and kind in (None, line.kind), line.kind
        line.is_aside = is_aside


def _mark_sections(lines: list[_Line]) -> None:
    """A section runs to the next heading of its rank or above."""
    above: list[_Line] = []
    for line in lines:
        if line.is_heading and line.kind is None and not line.indent:
            above = [one for one in above if _holds(one, line)]
            above.append(line)
        topics = [topic for one in above if (topic := topic_of(one.text))]
        line.topic, line.heading = topics[-1] if topics else None, above[-1].text if above else ""


def _holds(outer: _Line, inner: _Line) -> bool:
    """Of headings that state no rank, only one such as Procedure has others below it."""
    if outer.level:
        return outer.level < (inner.level or _LOWEST + (not topic_of(inner.text)))
    is_plain = not (inner.level or topic_of(inner.text))
    return is_plain and topic_of(outer.text) is Topic.PROCEDURE


def _steps(lines: list[_Line], markup: Markup, name: str) -> list[_Line]:
    """Those under a heading such as Procedure, or else those under no heading such as Rollback."""
    is_marked = markup is not Markup.NONE
    choices = (
        _items([line for line in lines if line.topic is Topic.PROCEDURE], True),
        _items([line for line in lines if line.topic is not Topic.ASIDE], is_marked),
        _items(lines, is_marked),
    )
    items = next(filter(None, choices), [])
    taken = dict.fromkeys(item.heading for item in items)
    left = dict.fromkeys(item.heading for item in choices[1] if item.heading not in taken)
    if left or (len(taken) > 1 and not choices[0]):
        under = ", ".join(f'"{heading}"' for heading in taken)
        others = ", ".join(f'"{heading}"' for heading in left)
        progress.say(
            f"{name}: took the steps under {under}{others and ', and not those under '}{others}."
        )
    return items


def _is_label(line: _Line) -> bool:
    is_short = 0 < len(line.text.split()) <= _HEADING_WORDS and not line.text.endswith((".", "。"))
    return is_short and line.kind is None and not line.indent


def _marked(content: str) -> _Line:
    heading = _HEADING.match(content)
    level = heading[0].count("#") if heading else 0
    content = content[heading.end() :].rstrip("# ") if heading else content
    if not (marker := _MARKER.match(content)):
        return _Line(content, is_heading=bool(heading), level=level)
    kind = next(_Kind[name] for name in _Kind.__members__ if marker.groupdict().get(name))
    if heading and kind in (_Kind.NUMBER, _Kind.DECIMAL):
        kind = _Kind.NUMBERED_HEADING
    opened = marker["bold"] if marker["bold"] and not marker["closed"] else ""
    line = _Line(opened + content[marker.end() :], kind=kind, is_heading=bool(heading), level=level)
    line.is_section_number = (marker["DECIMAL"] or "").rstrip(".").endswith(".0")
    return line


def _items(lines: list[_Line], is_marked: bool) -> list[_Line]:
    marked = [line for line in lines if line.kind is not None and not line.is_aside]
    for kind in _Kind:
        alike = [line for line in marked if line.kind == kind]
        if len(alike) > 1 or (alike and alike == [line for line in lines if line.text]):
            # Right-aligned numbers differ by a column. An inner list is further in.
            margin = min(line.indent for line in alike) + 1
            items = [line for line in alike if line.indent <= margin]
            # A transcript may mark a few turns with dashes, or start a line with a number.
            counted = kind == _Kind.NAMED or is_marked
            filled = sum(bool(line.text) and not line.indent for line in lines)
            share = 0.5 if kind == _Kind.BULLET else 0.15
            return items if counted or len(marked) + _asides(lines) >= share * filled else []
    return []


def _asides(lines: list[_Line]) -> int:
    return sum(line.is_aside and bool(line.text) for line in lines)


def _attach(lines: list[_Line], items: list[_Line]) -> None:
    """A wrapped line is part of its step. What else stands below the step explains it."""
    chosen, item, wraps = set(map(id, items)), None, False
    for line in lines:
        if id(line) in chosen:
            item, wraps = line, not line.is_heading
        elif not line.text:
            wraps = False
        elif item and not item.text:  # As when "Step 1" stands alone.
            item.text, wraps = line.text, True
        elif line.is_heading or line.is_aside or not item:
            item = None
        elif wraps and line.kind is None and _goes_on(item.text, line):
            item.text += f" {line.text}"
        elif line.indent > item.indent or wraps or item is not items[-1] or item.is_heading:
            item.more.append(line.text)
            wraps = False


def _goes_on(text: str, line: _Line) -> bool:
    ended = text.endswith((".", "!", "?", "。")) or len(text) > limits.LINE_CHARACTERS
    return not ended and not line.text[0].isupper()


def _in_one_line(text: str) -> str:
    return " ".join(text.split())


def _without_markdown(text: str) -> str:
    tokens = _markdown().parseInline(text)[0].children or ()
    return _in_one_line("".join(t.content for t in tokens if t.type in ("text", "code_inline")))


@cache
def _markdown() -> Any:
    """Angle brackets stay text, as in "Press <Enter>"."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})
