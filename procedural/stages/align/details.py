"""Amounts, times and warnings beside a step, found by their words where no language model reads."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from procedural.core.english import is_warning, remarks_in, things
from procedural.core.records import Source
from procedural.stages.lines import lines_of
from procedural.stages.passages import Occurrence, Passage
from procedural.stages.tagging import Remark, RemarkKind

_WARNING_REACH = 3  # Lines from its step, if it names one of the step's things.


def find_remarks(source: Source, found: Sequence[Occurrence]) -> list[Remark]:
    if not found:
        return []
    return list(_in_list(source, found) if source.steps else _in_transcript(source, found))


def _in_list(source: Source, found: Sequence[Occurrence]) -> Iterator[Remark]:
    """A line that only warns is about the step before it."""
    last_seen: dict[int, int] = {}
    for turn, (_, again, said) in enumerate(found):
        if turn - last_seen.get(again, turn) > 1:  # Two lines in a row tell one doing of it.
            yield Remark(again, "repeat", said)
        last_seen[again] = turn
    steps, step = {one.at: one.step for one in found}, found[0].step
    for at, line in enumerate(source.steps or ()):
        step = steps.get(at, step)
        if at in steps or is_warning(line.gist):
            for text in (line.gist, line.explanation or ""):
                for sentence in lines_of(Source(id=source.id, text=text)):
                    yield from _remarks(step, sentence)


def _in_transcript(source: Source, found: Sequence[Occurrence]) -> Iterator[Remark]:
    """Speakers remark on a step in its own line or the next. A warning may stand further off."""
    lines = lines_of(source)
    starts = [line.span[0] for line in lines]
    places = [(bisect_right(starts, one.passage.span[0]) - 1, one) for one in found]
    for at, line in enumerate(lines):
        if not remarks_in(line.text):
            continue
        named = set(things(f"_ {line.text}"))
        near = [
            (not shares, abs(at - place), place > at, one.step)
            for place, one in places
            for shares in [bool(named.intersection(things(one.passage.text)))]
            if 0 <= at - place <= 1 or (shares and abs(at - place) <= _WARNING_REACH)
        ]
        if near:
            _, distance, ahead, step = min(near, key=lambda one: (one[1] > 0, *one))
            is_beside = distance <= 1 and not ahead
            yield from (r for r in _remarks(step, line) if is_beside or r.kind == "warning")


def _remarks(step: int, line: Passage) -> Iterator[Remark]:
    for kind, words in remarks_in(line.text).items():
        yield Remark(step, cast(RemarkKind, kind), replace(line, text=words))
