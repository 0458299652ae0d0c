"""What a heading says of the lists below it, and tables that hold steps."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache


class Topic(Enum):
    PROCEDURE = auto()
    THINGS = auto()  # Its list is of things or remarks, and the steps may follow with no heading.
    ASIDE = auto()  # All of its section is about something else.


_FILLERS = "what|things|you|ll|will|required|needed|list|table|of|safety|additional|and|the|ppe"
_NAMES = {
    Topic.PROCEDURE: "procedures?|steps|instructions|method|directions|process"
    "|step by step(?: guide)?|work instructions?|resolution|implementation",
    Topic.THINGS: "ingredients|tools|materials|equipment|supplies|parts|need|tips|notes|warnings"
    "|references|contents|pre ?requisites|requirements|see also|before you (?:begin|start)"
    "|precautions|hazards",
    Topic.ASIDE: "(?:roll ?back|back ?out)(?: plan| steps| procedure)?|troubleshooting|purpose"
    "|overview|introduction|background|definitions|responsibilities|roles|records|faq|contacts"
    "|escalation|related(?: \\w+)?|(?:revision|change|version) (?:history|log)|attachments|appendix"
    "|scope|known issues|on this page",
}
_TOPICS = {
    topic: re.compile(rf"(?:(?:{_FILLERS}) )*(?:{names})(?: (?:{names}|{_FILLERS}))*")
    for topic, names in _NAMES.items()
}
_DIVIDER = re.compile(r"\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)+\|?")
_CELL_END = re.compile(r"(?<!\\)\|")
_STEP_COLUMNS = ("action", "instruction", "what to do", "task", "activity", "procedure", "step")
_NOTE_COLUMNS = ("note", "detail", "description", "warning", "caution", "comment")


@lru_cache(maxsize=1024)
def topic_of(heading: str) -> Topic | None:
    """Only a heading with no other words has one: "Clean the tools" is a thing to do."""
    words = re.findall(r"[^\W\d_]+", heading.lower().partition("(")[0])
    name = " ".join(words) if len(words) < 10 else ""
    return next((topic for topic, pattern in _TOPICS.items() if pattern.fullmatch(name)), None)


def with_tables_as_lists(lines: Sequence[str]) -> Iterator[str]:
    """A Markdown table that has a column of steps becomes a numbered list."""
    at = 0
    while at < len(lines):
        stop = at + 1
        if "|" in lines[at] and stop < len(lines) and _DIVIDER.fullmatch(lines[stop].strip()):
            while stop < len(lines) and "|" in lines[stop]:
                stop += 1
        yield from _as_list(lines[at:stop]) or lines[at:stop]
        at = stop


def _as_list(table: Sequence[str]) -> list[str]:
    if len(table) < 3:
        return []
    header, _, *rows = (
        [c.strip().replace("\\|", "|") for c in _CELL_END.split(row.strip().strip("|"))]
        for row in table
    )
    names = [name.strip("*_ ").lower() for name in header]
    rows = [row + [""] * len(names) for row in rows]
    wanted = (*_STEP_COLUMNS, *["description"] * any(name.startswith("step") for name in names))
    worded = [
        at
        for at in range(len(names))
        if any(re.search(r"[^\W\d]", row[at].lower().removeprefix("step")) for row in rows)
    ]
    step = next((at for start in wanted for at in worded if names[at].startswith(start)), None)
    if step is None:
        return []
    notes = [at for at in worded if at != step and names[at].startswith(_NOTE_COLUMNS)]
    listed = []
    for number, row in enumerate((row for row in rows if row[step]), 1):
        listed += [f"{number}. {row[step]}", "", *(f"    {row[at]}" for at in notes)]
    return listed
