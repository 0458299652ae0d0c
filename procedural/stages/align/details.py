"""The amounts, times and warnings that a source gives beside its steps, and its asides on them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from procedural.core.english import NEGATOR, is_warning
from procedural.core.records import Source
from procedural.stages.passages import Alignment, Occurrence, Passage, Span
from procedural.stages.windows import quote

Kind = Literal["amount", "time", "warning", "optional", "repeat"]

_NUMBER = (
    r"(?:\d{1,6}(?:[.,/]\d{1,3})?|[½¼¾⅓⅔]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten"
    r"|twelve|fifteen|twenty|thirty|forty|fifty|sixty|hundred|half|quarter|couple|few))"
    r"(?:[ -](?:and a half|of an?|of|an?|more|full|whole|heaped|heaping|level))?[ -]?"
)
_MEASURE = (
    r"cup|tablespoon|teaspoon|spoonful|spoon|tbsp|tsp|ounce|oz|pound|lb|gram|kilo|kg|g|ml|cl"
    r"|millilit(?:er|re)|lit(?:er|re)|gallon|quart|pint|shot|part|drop|pinch|inch|foot|feet|mm|cm"
    r"|(?:centi|milli)?met(?:er|re)|degree|percent|psi|nm|turn|time|mile"
)
_PATTERNS: dict[Kind, str] = {
    "amount": rf"{_NUMBER}(?:(?:{_MEASURE})(?:e?s)?\b|°|%)"
    r"|\b(?:a|an) (?:cup|tablespoon|teaspoon|ounce|pinch|shot|gallon|inch)\b",
    "time": rf"{_NUMBER}(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month)s?\b"
    r"|\bovernight\b|\b(?:for|about) an? (?:minute|hour|day|week|month)\b",
    # Who says "I don't" tells of themselves.
    "warning": rf"(?<!\bI )(?<!\bwe )(?<!\bthey )(?<!\bif you )(?:{NEGATOR}|\bbe careful\b)"
    r"(?: +[\w'’-]+){1,3}",
    "optional": r"\boptional(?:ly)?\b|\bif (?:you (?:like|want|wish|prefer)|desired)\b(?! to)",
    "repeat": r"\brepeat(?:ed|ing)?\b|\b(?:do|doing) (?:it|this|that) again\b",
}
_FINDERS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _PATTERNS.items()}
# How far from a step's mention a remark on it may be, in characters.
_REACH: dict[Kind, int] = {"amount": 40, "time": 80, "warning": 200, "optional": 30, "repeat": 30}
_LEAD = re.compile(r"(?:(?<![^\s])[^\s.!?;]+ +){0,5}[^\s.!?;]*$")
_TAIL = re.compile(r"(?:[^\s.!?;]|\.\d)*(?: +(?:[^\s.!?;]|\.\d)+){0,8}")
_SENTENCE_END = re.compile(r"[.!?](?!\d)")
_CONTEXT = 100  # Characters.


@dataclass(frozen=True)
class Remark:
    """`said.text` is the very words that make it one, and `said.quote` has those around them."""

    step: int
    kind: Kind
    source: str
    said: Passage


def remarks(source: Source, found: Sequence[Occurrence]) -> list[Remark]:
    if not found:
        return []
    if source.steps:
        return list(_in_list(source, [(one.at, one.step) for one in found]))
    return list(_in_transcript(source, [(one.passage.span, one.step) for one in found]))


def _in_list(source: Source, alignment: Alignment) -> Iterator[Remark]:
    """A line that only warns is about the step before it."""
    steps, step = dict(alignment), alignment[0][1]
    last_seen: dict[int, int] = {}
    for turn, (at, again) in enumerate(alignment):
        if turn - last_seen.get(again, turn) > 1:  # Two lines in a row tell one doing of it.
            gist = (source.steps or ())[at].gist
            yield Remark(again, "repeat", source.id, Passage(gist, gist))
        last_seen[again] = turn
    for at, line in enumerate(source.steps or ()):
        step = steps.get(at, step)
        if at in steps or is_warning(line.gist):
            for text in (line.gist, line.explanation or ""):
                for kind, words, span in _find(text):
                    yield Remark(step, kind, source.id, Passage(words, text[slice(*span)]))


def _in_transcript(source: Source, mentions: list[tuple[Span, int]]) -> Iterator[Remark]:
    found = list(_find(source.transcript))
    quotes = quote(source, [span for _, _, span in found])
    for (kind, words, span), quoted in zip(found, quotes, strict=True):
        place = span[0] + quoted.quote.index(words)
        following = bisect_right(mentions, place, key=lambda mention: mention[0][0])
        # Speakers mostly remark on the step that they have just named, or on one in this sentence.
        near = mentions[max(0, following - 1) : following + 1]
        if near[1:] and _SENTENCE_END.search(source.transcript, place, near[1][0][0]):
            near.pop()
        gap, step = min(
            (max(0, place - stop, 3 * (begin - place - len(words))), step)
            for (begin, stop), step in near
        )
        if gap <= _REACH[kind]:
            yield Remark(
                step, kind, source.id, Passage(words, quoted.quote, quoted.start, quoted.end)
            )


def _find(text: str) -> Iterator[tuple[Kind, str, Span]]:
    for kind, finder in _FINDERS.items():
        for match in finder.finditer(text):
            lead = _LEAD.search(text, max(0, match.start() - _CONTEXT), match.start())
            tail = _TAIL.match(text, match.end(), match.end() + _CONTEXT)
            assert lead and tail, "both match the empty string"
            yield kind, match[0], (lead.start(), tail.end())
