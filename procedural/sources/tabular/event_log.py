"""A table with a row for each step that was done. Each case becomes a step list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from pydantic import ValidationError

from procedural.core.errors import InputError, describe
from procedural.core.records import MAX_LISTED_STEPS, Source
from procedural.sources import limits
from procedural.sources.tabular.columns import Columns
from procedural.sources.tabular.moments import Moment, in_order, moment
from procedural.sources.tabular.rows import Table

_SAMPLED_ROWS = 100
_WHOLE = re.compile(r"^(\d+)\.0$")  # As pandas writes a whole number in a column with gaps.
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)


class _Event(NamedTuple):
    row: int
    step: str
    when: str


def log_sources(table: Table, stem: str) -> Iterator[tuple[str, Source]]:
    """A case that cannot be read is a source with an `error`, and costs no other."""
    cases, problems = _cases(table, stem)
    readings = _readings({event.when for events in cases.values() for event in events} - {""})
    for (task, id), events in cases.items():
        place = f"{table.place} {events[0].row}"
        try:
            if problem := problems.get((task, id)):
                raise InputError(problem)
            steps = [events[at].step for at in _order(events, readings, table.place)]
            yield place, Source.model_validate({"id": id, "task": task or None, "steps": steps})
        except ValidationError as error:
            yield place, Source(id=id, task=task or None, error=f"{place}: {describe(error)}.")
        except InputError as error:
            yield place, Source(id=id, task=task or None, error=str(error))


Case = tuple[str, str]  # Its task and its name.


def _cases(table: Table, stem: str) -> tuple[dict[Case, list[_Event]], dict[Case, str]]:
    columns, width = table.columns, len(table.columns.names)
    assert columns.case is not None, "a table without cases is a transcript"
    head = list(islice(table.rows, _SAMPLED_ROWS))
    step, order, task = _roles(columns, [cells for _, cells in head])
    cases: dict[Case, list[_Event]] = defaultdict(list)
    problems: dict[Case, str] = {}
    for row, cells in chain(head, table.rows):
        name, place = _WHOLE.sub(r"\1", cells[columns.case]), f"{table.place} {row}"
        if not cells[step] or (_TOTAL.fullmatch(name) and not _has_words(cells[step])):
            continue
        case = "" if task is None else cells[task], name or f"{stem}:{row}"
        if not name:
            problems[case] = f"{place}: it has a step, but no case. Give every row its case."
        elif any(cells[width:]):
            problems[case] = f"{place}: more cells than the header has. Put its step in quotes."
        cases[case].append(_Event(row, cells[step], " ".join(cells[at] for at in order).strip()))
        limits.check(place, len(cases[case]), MAX_LISTED_STEPS, "steps in one case")
        limits.check(place, len(cases), limits.SOURCES, "cases")
    return cases, problems


def _roles(columns: Columns, rows: Sequence[list[str]]) -> tuple[int, tuple[int, ...], int | None]:
    """The columns of the step, the order and the task. A "Step" of numbers is the position."""
    worded = [at for at in columns.steps if any(_has_words(cells[at]) for cells in rows)]
    step = next((at for at in worded if at != columns.task), (worded or columns.steps)[0])
    numbered = (
        at for at in columns.steps if at not in worded and columns.names[at].lower() == "step"
    )
    position = columns.position if columns.position is not None else next(numbered, None)
    filled = position is not None and position != step and any(cells[position] for cells in rows)
    order = (position,) if position is not None and filled else columns.time
    return step, order, None if columns.task == step else columns.task


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _readings(texts: set[str]) -> list[dict[str, Moment | None]]:
    """Of the two ways to read the whole column, those under which most of it makes sense."""
    ways = [{text: moment(text, other_way=way) for text in texts} for way in (False, True)]
    misses = [sum(found is None for found in way.values()) for way in ways]
    return [way for way, count in zip(ways, misses, strict=True) if count == min(misses)]


def _order(
    events: list[_Event], readings: list[dict[str, Moment | None]], place: str
) -> Sequence[int]:
    if not any(event.when for event in events):
        return range(len(events))
    kind = (readings[0].get(events[0].when) or ("", 0))[0]
    for row, _, when in events:
        if not (found := readings[0].get(when)) or found[0] != kind:
            problem = "is not written as the others are" if found else "cannot be read"
            raise InputError(
                f"{place} {row}: its time or position {when[:40]!r} {problem}."
                " Write it as 2026-03-14 09:30, or as a number."
            )
    first, *others = (in_order([way[event.when] for event in events]) for way in readings)
    if others and others[0] != first:
        row, _, when = next(events[a] for a, b in zip(first, others[0], strict=True) if a != b)
        raise InputError(
            f"{place} {row}: {when!r} has two readings, which put the steps in different orders."
            " Write dates as 2026-03-14, times as 09:30:00 and numbers without commas."
        )
    return first
