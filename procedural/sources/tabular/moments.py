"""Putting a case's rows in order by their times or positions, however those are written."""

import re
import unicodedata
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from procedural.sources.timed.cues import seconds

_NUMBER = re.compile(
    r"(?:#|step ?)?([-+]?\d[\d ,.'’]*(?:e[-+]?\d{1,3})?) ?(?:s|ms|\.|\)|st|nd|rd|th)?"
)
_CLOCK = re.compile(r"\d{1,5}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b")
_SOME_DAY = datetime(2000, 1, 1)
_LONGEST = 64
_ISO, _ZONE_NAME = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\b[A-Z]{3,4}\b")
_ZONES = {  # Hours east of UTC.
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "MEZ": 1,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "EST": -5,
    "EDT": -4,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CDT": -5,
    "HST": -10,
    "MSK": 3,
    "SAST": 2,
    "SGT": 8,
    "HKT": 8,
    "JST": 9,
    "KST": 9,
    "NZST": 12,
    "NZDT": 13,
    "AWST": 8,
    "ACST": 9.5,
    "ACDT": 10.5,
    "AEST": 10,
    "AEDT": 11,
}
_SEASONS = {"CST": (-6, "CDT"), "BST": (1, "GMT")}

UNKNOWN_ZONE = "date in "

Moment = tuple[str, float]  # Its kind, and its place among those of that kind.
Reading = dict[str, Moment | None]


def moment(text: str, *, other_way: bool, zones: Mapping[str, float] = _ZONES) -> Moment | None:
    """03/04/2026, 1,250 and 10:30 each have two readings. None if this one is impossible."""
    text = unicodedata.normalize("NFKC", text)
    with suppress(ValueError, OverflowError):
        if len(text) > _LONGEST:
            return None
        if _ISO.match(text):
            return _dated(text, zones)
        if _CLOCK.fullmatch(text):
            return "clock", seconds(text) * (60 if other_way and text.count(":") == 1 else 1)
        if date := _DAY_AND_MONTH.match(text):
            first, mark, second, year = date.groups()
            day, month = (first, second) if other_way or mark == "." else (second, first)
            iso = datetime(int(year if year[2:] else f"20{year}"), int(month), int(day)).date()
            return _dated(f"{iso}{text[date.end() :]}", zones)
        if number := _NUMBER.fullmatch(text.lower()):
            with suppress(ValueError):
                return "number", _number(number[1], other_way)
        return _dated(text, zones)
    return None


def readings(texts: Set[str]) -> list[Reading]:
    """Of the two ways to read a whole log's times, those under which most of them make sense."""
    zones = _zones(texts)
    first = {text: moment(text, other_way=False, zones=zones) for text in texts}
    unsure = (text for text in texts if not _ISO.match(text))
    other = first | {text: moment(text, other_way=True, zones=zones) for text in unsure}
    ways = [first] if other == first else [first, other]
    misses = [sum(found is None for found in way.values()) for way in ways]
    return [way for way, count in zip(ways, misses, strict=True) if count == min(misses)]


def _zones(texts: Set[str]) -> dict[str, float]:
    """An ambiguous name is settled by the name of the same zone's other season."""
    named = {name for text in texts for name in _ZONE_NAME.findall(text)}
    return _ZONES | {name: hours for name, (hours, other) in _SEASONS.items() if other in named}


def _number(text: str, other_way: bool) -> float:
    text = re.sub(r"[ '’]", "", text)
    both = "," in text and "." in text
    grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", text) and not other_way
    comma_is_point = text.rfind(",") > text.rfind(".") and (both or not grouped)
    return float(
        text.replace(".", "").replace(",", ".") if comma_is_point else text.replace(",", "")
    )


def _dated(text: str, zones: Mapping[str, float]) -> Moment:
    unknown = []

    def zone(name: str | None, offset: int | None) -> int | None:
        if name is None or offset is not None:
            return offset
        if name not in zones:
            unknown.append(name)
        return round(3600 * zones.get(name, 0))

    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        found = parser.parse(text, default=_SOME_DAY, tzinfos=zone)
    kind = UNKNOWN_ZONE + unknown[0] if unknown else "date with a zone" if found.tzinfo else "date"
    return kind, (found if found.tzinfo else found.replace(tzinfo=UTC)).timestamp()
