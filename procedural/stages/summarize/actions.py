"""Cutting the lines of summaries down to one action each, fit to be a label."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from procedural.core.english import base_forms, is_warning, stems, verb

_ASIDE = re.compile(r"\s*\([^()]*\)")
_OPENING = re.compile(
    r"^(?:(?:once|when|after|before|while|if|for|to)\b[^,]*|first|next|then|now|\w+ly), ",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"\w+[^s]s")  # Alone on a line, as in "Materials", it is a heading.
_JOINT = re.compile(r"(,? and then|,? and|,? then|[,;])\s+(?=\w)", re.IGNORECASE)
_PARTICIPLE = re.compile(r"\w*[aeiouy]\w*ing\b")  # As in "Cut it, leaving a stub".
_TAKES_AN_OBJECT = re.compile(r"\w+ (?:an?|the|it|them|your)\b", re.IGNORECASE)


def single_actions(
    summaries: Sequence[list[list[str]]], texts: Iterable[str]
) -> list[list[list[str]]]:
    """Each summary's parts with one action a line. A warning is no action.

    The summary of a story may say "Baked", which becomes "Bake" if that word is in the texts.
    """
    plain = base_forms([*texts, *(line for parts in summaries for line in chain(*parts))])
    verbs = _verbs(_bare(line) for parts in summaries for line in chain(*parts))

    def split(lines: list[str]) -> list[str]:
        whole = (part for line in lines for part in (_bare(line), *_actions_aside(line, verbs)))
        doing = (line for line in whole if line and not is_warning(line))
        parts = (part for line in doing for part in _actions(line, verbs) if not is_warning(part))
        return list(dict.fromkeys(_as_order(part, plain) for part in parts))

    return [list(map(split, parts)) for parts in summaries]


def _as_order(line: str, plain: Mapping[str, str]) -> str:
    first, space, rest = line.partition(" ")
    first = plain.get(first.casefold(), first)
    return first[:1].upper() + first[1:] + space + rest


def _bare(line: str) -> str:
    """Without asides. Of "Sealing: Tape it" or "Seal it: use tape", the half that is a step."""
    heading, _, rest = _ASIDE.sub("", line).strip().partition(": ")
    step = rest.strip() if rest and len(heading.split()) < 2 else heading
    return "" if _PLURAL.fullmatch(step) else _OPENING.sub("", step)


def _actions_aside(line: str, verbs: Collection[str]) -> list[str]:
    """Small models put the real steps in brackets, as in "Prepare the wall (fill the holes)"."""
    items = (item.strip() for aside in re.findall(r"\((.*?)\)", line) for item in aside.split(","))
    return [item for item in items if " " in item and verb(item) in verbs]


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
        if starts and len(done.split()) > 1 and not _PARTICIPLE.match(rest):
            yield done
            begin = joint.end()
    yield line[begin:]
