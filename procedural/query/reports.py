"""A person's report of their progress, as clauses that each may tell of one step."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from procedural.core.english import IRREGULAR_PAST, stems

_SENTENCE = re.compile(r"(?:[^.!?;\n]|\.(?=\w))+[.!?;]*")
_JOINT = re.compile(
    r"((?:\s*,\s*|\s+)(?:(?:and|but|so|then|also|after that|after)\b,?\s+)+|\s*,\s+)", re.IGNORECASE
)
_FILLER = r"(?:ok(?:ay)?|well|yes|so|now|next|first|then|just|already|also|finally|and)\b,?\s*"
_SUBJECT = r"(?:i|we)(?:['’](?:ve|m|re|d))?\b(?!['’])\s*"
_HELPER = r"(?:have|had|am|are|did|finished|done(?: with)?)\s+(?=\w+(?:ed|ing)\b)"
_LEAD_IN = re.compile(rf"(?:{_FILLER}|{_SUBJECT}|{_HELPER}|(?<=\s)(?:have|had|am)\s+)*", re.I)
_HAS_SUBJECT = re.compile(rf"(?:{_FILLER})*(?:i|we|it['’]s|the \w+ (?:is|are|was|has))\b", re.I)
_ASKS = re.compile(
    rf"(?:{_FILLER})*(?:(?:should|shall|can|could|must|may|do|did|have|am|will) (?:i|we)\b"
    r"|(?:is|does|should) (?:it|the)\b|(?:what|how|why|which)\b"
    r"|(?:when|where) (?:do|should|can|is)\b)",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"n['’]t\b|\b(?:not|never|cannot|(?:have|has|did|do|ca|wo)nt|forg[eo]t(?:ten)?|skip(?:ped)?"
    r"|yet to|about to|gonna|unable|failed to)\b|\b(?:i|we)['’]ll\b"
    r"|\b(?:i|we)(?:['’]\w+| am| are)? (?:still |also |now )?"
    r"(?:will|should|must|might|(?:need|have|want|plan|ready|got) to|going to(?! the\b))\b"
    r"|^\W*still (?:need|have) to\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:until|till|so that|so it|because|without|before)\b.*", re.IGNORECASE)


class Clause(NamedTuple):
    words: str
    is_done: bool  # False for a question, a denial or a plan.


def clauses(report: str, verbs: Mapping[str, str]) -> list[Clause]:
    """`verbs` has the verbs of the task's steps, by their stems."""
    found = [c for sentence in _SENTENCE.findall(report) for c in _of_sentence(sentence, verbs)]
    return found or [Clause(report, True)]


def as_order(words: str, verbs: Mapping[str, str]) -> str:
    """Steps are worded as orders, so "I've dug a hole" is nearer to one as "dig a hole"."""
    first, space, rest = _without_lead_in(words).partition(" ")
    plain = IRREGULAR_PAST.get(first.casefold(), first)
    return (verbs.get("".join(stems(plain)), plain) + space + rest) or words


def _of_sentence(sentence: str, verbs: Mapping[str, str]) -> Iterator[Clause]:
    """A clause with no subject of its own is as done as the one before, unless "but" joins them."""
    parts, is_done = _parts(sentence.strip(" .!;"), verbs), True
    asks = [bool(_ASKS.match(words)) for _, words in parts]
    for at, (joint, words) in enumerate(parts):
        is_new = "but" in joint.casefold() or _HAS_SUBJECT.match(words)
        is_question = asks[at] or ("?" in sentence and not any(asks))
        is_denied = _NOT_YET.search(_CONDITION.sub("", words))
        is_done = bool(is_done or is_new) and not (is_question or is_denied)
        if stems(bare := _without_lead_in(words)):
            follower = parts[at + 1][1] if len(bare.split()) == 1 and parts[at + 1 :] else ""
            shared = _without_lead_in(follower).partition(" ")[2]  # "I washed and dried the pan"
            yield Clause(f"{words} {shared}".strip(), is_done)


def _parts(sentence: str, verbs: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each with the words that join it on. "And" between two things starts no clause."""
    first, *rest = _JOINT.split(sentence)
    parts = [("", first)]
    for joint, words in zip(rest[::2], rest[1::2], strict=True):
        if _starts_clause(words, verbs) or "but" in joint.casefold():
            parts.append((joint, words))
        else:
            parts[-1] = parts[-1][0], parts[-1][1] + joint + words
    return parts


def _starts_clause(words: str, verbs: Mapping[str, str]) -> bool:
    if _HAS_SUBJECT.match(words) or _ASKS.match(words) or _NOT_YET.search(words):
        return True
    first, *rest = _without_lead_in(words).casefold().split() or [""]
    is_past = first in IRREGULAR_PAST or first.endswith("ed")
    return is_past or bool(rest and "".join(stems(first)) in verbs)


def _without_lead_in(words: str) -> str:
    return _LEAD_IN.sub("", words.strip(), count=1)
