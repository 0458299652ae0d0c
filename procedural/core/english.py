"""Words and their stems, and the little grammar that steps need: opposites and warnings."""

import re
from collections.abc import Collection
from functools import lru_cache

import snowballstemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from procedural.core.languages import UNSPACED

# "Don't forget to stir" and "don't stir too hard" both say to stir.
NEGATOR = (
    r"\b(?:never|avoid|(?:do|should|must)(?:n['’]?t| not)|(?:careful|sure|try) not to)\b"
    r"(?! (?:ever )?(?:forget|worry|be afraid|be shy|hesitate|know|think|have|need|mind|see)\b)"
)
_WARNING = re.compile(rf"\W*(?:(?:be|make|you|but|please) )?{NEGATOR}", re.IGNORECASE)
_NEGATION = re.compile(
    rf"{NEGATOR}(?: +(?!(?:but|so|just|instead|then|now|until|because)\b)[\w'’-]+){{1,6}}",
    re.IGNORECASE,
)
_OVERDOING = re.compile(r"\b(?:too|over\w+|yet|all the way|completely|fully)\b", re.IGNORECASE)
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_ARTICLES = ("a", "an", "the")  # No longer list: "on", "off" and "up" are what steps differ in.
_POLES = (
    ({"on", "onto"}, {"off"}),
    ({"in", "into", "inside"}, {"out", "outside"}),
    ({"up"}, {"down"}),
    ({"open"}, {"close", "shut"}),
    ({"start"}, {"stop"}),
    ({"left"}, {"right"}),
)
_UNDOING = ("un", "dis")


def words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.casefold()) if word not in _ARTICLES]


def stems(text: str) -> list[str]:
    return [_stem(word) for word in words(text)]


def verb(step: str) -> str:
    """The stem of a step's first word, since steps are imperatives."""
    return next(iter(stems(step)), "")


def things(step: str) -> list[str]:
    """The stems of the words after a step's verb, but for those that only link them."""
    return [_stem(word) for word in words(step)[1:] if word not in ENGLISH_STOP_WORDS]


def keywords(step: str) -> list[str]:
    return [verb(step), *things(step)]


def is_warning(line: str) -> bool:
    """Whether a line says what not to do."""
    return bool(_WARNING.match(line))


def negations(text: str) -> list[tuple[int, int]]:
    """The spans that say not to do something at all."""
    return [match.span() for match in _NEGATION.finditer(text) if not _OVERDOING.search(match[0])]


def directions(step: str, verbs: Collection[str]) -> dict[str, int]:
    """The way, 1 or -1, that a step points on each axis that it names. Opposites differ on one."""
    said, action = set(words(step)), verb(step)
    ways = {min(plus): bool(said & plus) - bool(said & minus) for plus, minus in _POLES}
    undone = (action.removeprefix(start) for start in _UNDOING if action.startswith(start))
    for other in undone:
        if other in verbs:
            ways[f"to {other}"] = -1
    if any(start + action in verbs for start in _UNDOING):
        ways[f"to {action}"] = 1
    return {axis: way for axis, way in ways.items() if way}


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # One is not thread-safe.
