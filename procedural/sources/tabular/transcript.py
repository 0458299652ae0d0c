"""A table with a row for each stretch of speech, as Whisper and whisper.cpp write."""

from itertools import islice

from procedural.core.errors import InputError
from procedural.sources import limits
from procedural.sources.tabular.moments import moment
from procedural.sources.tabular.rows import Table
from procedural.sources.timed.cues import Cue, in_seconds


def table_cues(table: Table) -> list[Cue]:
    assert table.columns.transcript, "a table with cases is an event log"
    start, end, text = table.columns.transcript
    last, cues = text == len(table.columns.names) - 1, []
    for row, cells in islice(table.rows, limits.CUES + 1):
        if said := " ".join(cells[text:]) if last else cells[text]:
            place = f"{table.place} {row}"
            stop = _time(cells[end], place) if end is not None and cells[end] else None
            cues.append(Cue(_time(cells[start], place), stop, [said]))
    return in_seconds(cues)


def _time(text: str, place: str) -> float:
    found = moment(text, other_way=False)
    if not found or found[0] not in ("number", "clock"):
        raise InputError(f"{place}: cannot read the time {text[:40]!r}. Write milliseconds.")
    return found[1]
