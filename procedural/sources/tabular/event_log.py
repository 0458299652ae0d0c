"""A table with a row for each step that was done. Each case becomes a step list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from pydantic import ValidationError

from procedural.core import progress
from procedural.core.errors import InputError, describe
from procedural.core.records import MAX_LISTED_STEPS, ListedStep, Source
from procedural.core.text import normal_form
from procedural.sources import limits
from procedural.sources.tabular.columns import Columns
from procedural.sources.tabular.moments import UNKNOWN_ZONE, Moment, Reading, readings
from procedural.sources.tabular.rows import Table

_SAMPLED_ROWS = 100
_WHOLE = re.compile(r"^(\d+)\.0$")  # As pandas writes a whole number in a column with gaps.
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d\S*(?: ?[ap]m)?", re.IGNORECASE)
_STARTS, _ABORTS = {"start", "started", "begin"}, {"ate_abort", "pi_abort", "withdraw"}
_ENDS = {"", "complete", "completed", "end", "ended", "finish", "finished"}
_BETWEEN = {"schedule", "assign", "reassign", "suspend", "resume", "autoskip", "manualskip"}


class _Event(NamedTuple):
    row: int
    step: str
    position: str  # Where a column gives it. Otherwise `start` decides, and then `sorting`.
    start: str
    sorting: str
    end: str
    life: str


def log_sources(table: Table, stem: str) -> Iterator[tuple[str, Source]]:
    """A case that cannot be read is a source with an `error`, and costs no other."""
    cases, problems = _cases(table, stem)
    ways = readings({text for events in cases.values() for e in events for text in e[2:6]} - {""})
    if unsure := [text for text in ways[0] if ways[0][text] != ways[-1][text]]:
        progress.say(
            f"Warning: {stem} has times with two readings, such as {min(unsure)!r}, so no"
            " durations are taken from them. Write them as 2026-03-14 09:30:00."
        )
    listed = cache(lambda step: ListedStep(gist=step))
    for (task, id), events in cases.items():
        place = f"{table.place} {events[0].row}"
        try:
            if problem := problems.get((task, id)):
                raise InputError(problem)
            done = _activities(_in_order(events, ways, table.place))
            steps, times = tuple(listed(event.step) for event in done), _times(done, ways)
            yield place, Source(id=id, task=task or None, steps=steps, logged=True, times=times)
        except ValidationError as error:
            yield place, Source(id=id, task=task or None, error=f"{place}: {describe(error)}.")
        except InputError as error:
            yield place, Source(id=id, task=task or None, error=str(error))


Case = tuple[str, str]  # Its task and its name.


def _cases(table: Table, stem: str) -> tuple[dict[Case, list[_Event]], dict[Case, str]]:
    columns, width = table.columns, len(table.columns.names)
    assert columns.case is not None, "a table without cases is a transcript"
    head = list(islice(table.rows, _SAMPLED_ROWS))
    step, position, task = _roles(columns, [cells for _, cells in head])
    cases: dict[Case, list[_Event]] = defaultdict(list)
    problems: dict[Case, str] = {}
    for row, cells in chain(head, table.rows):
        name = _WHOLE.sub(r"\1", cells[columns.case])
        if not cells[step] or (_TOTAL.fullmatch(name) and not _has_words(cells[step])):
            continue
        case = "" if task is None else cells[task], name or f"{stem}:{row}"
        if not name:
            problems[case] = (
                f"{table.place} {row}: it has a step, but no case. Give every row its case."
            )
        elif any(cells[width:]):
            problems[case] = (
                f"{table.place} {row}: more cells than the header has. Put its step in quotes."
            )
        cases[case].append(_event(row, cells, step, position, columns))
        if len(cases[case]) > MAX_LISTED_STEPS or len(cases) > limits.SOURCES:
            limits.check(f"{table.place} {row}", len(cases), limits.SOURCES, "cases")
            limits.check(
                f"{table.place} {row}", len(cases[case]), MAX_LISTED_STEPS, "steps in one case"
            )
    return cases, problems


def _event(row: int, cells: list[str], step: int, position: int | None, columns: Columns) -> _Event:
    start, end = (
        " ".join([cells[at] for at in own]).strip() for own in (columns.time, columns.end)
    )
    if columns.time[1:] and _TIME_OF_DAY.fullmatch(end):
        end = f"{cells[columns.time[0]]} {end}"
    place, sorting, life = (
        "" if at is None else cells[at] for at in (position, columns.sorting, columns.life)
    )
    return _Event(row, cells[step], place, start, sorting, end, life.casefold())


def _roles(columns: Columns, rows: Sequence[list[str]]) -> tuple[int, int | None, int | None]:
    """The columns of the step, the position and the task. A "Step" of numbers is the position."""
    worded = [at for at in columns.steps if any(_has_words(cells[at]) for cells in rows)]
    step = next((at for at in worded if at != columns.task), (worded or columns.steps)[0])
    numbered = (
        at for at in columns.steps if at not in worded and columns.names[at].lower() == "step"
    )
    position = columns.position if columns.position is not None else next(numbered, None)
    filled = position is not None and position != step and any(cells[position] for cells in rows)
    return step, position if filled else None, None if columns.task == step else columns.task


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _in_order(events: list[_Event], ways: list[Reading], place: str) -> list[_Event]:
    """Rows that nothing sets apart keep their order."""
    is_numbered = any(event.position for event in events)
    whens = [event.position if is_numbered else event.start for event in events]
    if any(whens):
        _check_alike(events, whens, ways[0], place)

    def order(way: Reading) -> list[int]:
        keys = [
            (way.get(w) or ("", 0), way.get(e.sorting) or ("", 0))
            for w, e in zip(whens, events, strict=True)
        ]
        return sorted(range(len(events)), key=keys.__getitem__)

    first, *others = map(order, ways)
    if others and others[0] != first:
        at = next(a for a, b in zip(first, others[0], strict=True) if a != b)
        raise InputError(
            f"{place} {events[at].row}: {whens[at]!r} has two readings, which put the steps in"
            " different orders. Write dates as 2026-03-14, times as 09:30:00 and numbers without"
            " commas."
        )
    return [events[at] for at in first]


def _check_alike(events: list[_Event], whens: list[str], way: Reading, place: str) -> None:
    kind = (way.get(whens[0]) or ("", 0))[0]
    for event, when in zip(events, whens, strict=True):
        if (found := way.get(when)) and found[0] == kind:
            continue
        if found and (zones := [k for k in (found[0], kind) if k.startswith(UNKNOWN_ZONE)]):
            raise InputError(
                f"{place} {event.row}: the zone name {zones[0].removeprefix(UNKNOWN_ZONE)} is"
                " ambiguous or unknown, and this case has another too. Write offsets, as in +01:00."
            )
        problem = "is not written as the others are" if found else "cannot be read"
        raise InputError(
            f"{place} {event.row}: its time or position {when[:40]!r} {problem}."
            " Write it as 2026-03-14 09:30, or as a number."
        )


def _activities(events: list[_Event]) -> list[_Event]:
    """One for each time that a step was done, though its start and end may have a row each."""
    done: list[_Event | None] = []
    begun: dict[str, list[int]] = defaultdict(list)
    ended = {(normal_form(event.step), event.start) for event in events if event.life in _ENDS}
    for event in events:
        waiting = begun[name := normal_form(event.step)]
        if event.life in _STARTS:
            if (name, event.start) not in ended or waiting:  # Or its end's row will do.
                waiting.append(len(done))
                done.append(event)
        elif waiting and event.life in _ENDS | _ABORTS:
            first = done[at := waiting.pop(0)]
            done[at] = first._replace(end=event.start) if first and event.life in _ENDS else None
        elif event.life not in _BETWEEN and event.life not in _ABORTS:
            done.append(event)
    return [event for event in done if event]


def _times(
    events: list[_Event], ways: list[Reading]
) -> tuple[tuple[float, float | None], ...] | None:
    """Only if they are beyond doubt. A bare number has no unit."""

    def seconds(text: str) -> float | None:
        found: set[Moment | None] = {way.get(text) for way in ways}
        one = found.pop()
        return None if found or not one or one[0] == "number" else one[1]

    times = []
    for event in events:
        start, end = seconds(event.start), seconds(event.end)
        if start is None:
            return None
        times.append((start, end if end is not None and end >= start else None))
    return tuple(times)
