"""Cutting the lines of summaries down to one action each, fit to be a label."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

from procedural.core.english import is_warning, stems, verb

_ASIDE = re.compile(r"\s*\([^()]*\)")
_OPENING = re.compile(
    r"^(?:(?:once|when|after|before|while|if|for|to)\b[^,]*|first|next|then|now|\w+ly), ",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"\w+[^s]s")  # Alone on a line, as in "Materials", it is a heading.
_JOINT = re.compile(r"(,? and then|,? and|,? then|[,;])\s+(?=\w)", re.IGNORECASE)
_TAKES_AN_OBJECT = re.compile(r"\w+ (?:an?|the|it|them|your)\b", re.IGNORECASE)


def single_actions(summaries: Mapping[str, list[list[str]]]) -> dict[str, list[list[str]]]:
    """Each summary's parts with one action a line. A warning is no action."""
    verbs = _verbs(_bare(line) for parts in summaries.values() for line in chain(*parts))

    def split(lines: list[str]) -> list[str]:
        doing = (line for line in map(_bare, lines) if line and not is_warning(line))
        parts = (part for line in doing for part in _actions(line, verbs) if not is_warning(part))
        return list(dict.fromkeys(part[0].upper() + part[1:] for part in parts))

    return {id: list(map(split, parts)) for id, parts in summaries.items()}


def _bare(line: str) -> str:
    """Without asides. Of "Sealing: Tape it" or "Seal it: use tape", the half that is a step."""
    heading, _, rest = _ASIDE.sub("", line).strip().partition(": ")
    step = rest.strip() if rest and len(heading.split()) < 2 else heading
    return "" if _PLURAL.fullmatch(step) else _OPENING.sub("", step)


def _verbs(lines: Iterable[str]) -> set[str]:
    """The stems that start a clause at least as often as they stand inside one."""
    leading, inside = Counter[str](), Counter[str]()
    for line in lines:
        leading[verb(line)] += 1
        inside.update(stem for clause in _JOINT.split(line)[::2] for stem in stems(clause)[1:])
    return {stem for stem, count in leading.items() if count >= inside[stem]}


def _actions(line: str, verbs: Collection[str]) -> Iterator[str]:
    """A line cut where another action starts, as in "Drain it and add salt"."""
    begin = 0
    for joint in _JOINT.finditer(line):
        done, rest = line[begin : joint.start()], line[joint.end() :]
        starts = "then" in joint[1] or verb(rest) in verbs or _TAKES_AN_OBJECT.match(rest)
        if starts and len(done.split()) > 1:
            yield done
            begin = joint.end()
    yield line[begin:]
