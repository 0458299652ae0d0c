"""What the columns of a table hold, by the names that people and process-mining tools give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from procedural.sources.decoding import visible

# Each in order of preference, without spaces or punctuation.
_CASE = (
    "case caseconceptname run trace job workorder ticket session conversation batch source order id"
)
_STEP = "activity conceptname action step event operation tool task description instruction"
_POSITION = "position pos seq sequence stepnumber stepno steporder stepindex order index"
_START = "starttime starttimestamp start started startedat"
_TIME = "timestamp timetimestamp datetime time when"
_END = "endtime endtimestamp end ended endedat completetimestamp completed completedat finishedat"
_SORTING = "sorting sort sortkey sortorder sortindex sortingkey eventorder eventindex"
_LIFE = "lifecycletransition lifecycle transition eventtype"
_TIME_LIKE = re.compile(
    r"time(?!taken|spent|zone)|date|^(?:end|completed?|finished|created)(?:at)?$"
)
_ENDINGS = ("", "id", "name", "no", "number", "key")
_STEP_ENDINGS = ("name", "label", "description", "", "en", "de", "fr", "es")  # Celonis: ACTIVITY_EN


@dataclass(frozen=True)
class Columns:
    """Indexes into a row. `steps` are the candidates, since one may hold only numbers."""

    names: list[str]
    case: int | None = None
    steps: tuple[int, ...] = ()
    position: int | None = None
    time: tuple[int, ...] = ()  # A date may have its time of day in another column.
    task: int | None = None
    end: tuple[int, ...] = ()
    sorting: int | None = None  # Among rows of the same time.
    life: int | None = None  # Whether a row is a step's start or its end.
    transcript: tuple[int, int | None, int] | None = None  # Start, end and text.

    @property
    def is_transcript(self) -> bool:
        return self.transcript is not None


def find_columns(header: Sequence[str]) -> Columns | None:
    """None if this row is not a header."""
    names = [tidy(cell) for cell in header]
    free = {_key(name): at for at, name in reversed(list(enumerate(names)))}

    def take(aliases: str, endings: Sequence[str] = ("",)) -> int | None:
        keys = (alias + ending for alias in aliases.split() for ending in endings)
        return next((free.pop(key) for key in keys if key in free), None)

    case = take(_CASE.removesuffix(" id") if {"start", "text"} <= {*free} else _CASE, _ENDINGS)
    if case is None:
        start, end, text = take("start"), take("end"), take("text")
        return (
            None if start is None or text is None else Columns(names, transcript=(start, end, text))
        )
    position, task = take(_POSITION), free.get("task")
    found = (take(alias, _STEP_ENDINGS) for alias in _STEP.split() * 2)
    steps = tuple(at for at in found if at is not None)
    if not steps:
        return None
    day, start, stamp = take("date startdate day"), take(_START), take(_TIME)
    time = tuple(at for at in (day, stamp if start is None else start) if at is not None)
    if not time:
        time = tuple(sorted(at for key, at in free.items() if _TIME_LIKE.search(key))[:1])
    ends = tuple(at for at in (take("enddate"), take(_END)) if at is not None and at not in time)
    if not ends and start is not None and stamp is not None:  # As pm4py writes an interval.
        ends = (stamp,)
    return Columns(names, case, steps, position, time, task, ends, take(_SORTING), take(_LIFE))


def tidy(cell: str) -> str:
    return " ".join(visible(cell).split())


def _key(name: str) -> str:
    """Without a unit, as in "Time (s)"."""
    return re.sub(r"[(\[][^()\[\]]*[)\]]|[\W_]", "", name.casefold())
