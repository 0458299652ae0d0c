"""TTML, and YouTube's srv1, srv2 and srv3."""

import html
import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from procedural.core.errors import InputError, NotASourceError
from procedural.sources import limits
from procedural.sources.timed.cues import CLOCK, Cue, seconds, word_time

_OFFSET = re.compile(r"(\d+(?:\.\d+)?)(h|ms|m|s|f|t|)")
_FRAMES = re.compile(r"(\d+:\d\d:\d\d):(\d+)(?:\.\d+)?")


def xml_cues(text: str, name: str) -> Iterator[Cue]:
    root = _parse(text, name)
    try:
        if root.tag == "tt":
            yield from _ttml(root, _units(root), 0, None)
        elif root.tag in ("transcript", "timedtext"):
            yield from (_youtube(line) for line in root.iter() if line.tag in ("p", "text"))
        else:
            raise NotASourceError(f"{name}: XML, but not TTML or YouTube's captions.")
    except (ValueError, ArithmeticError) as error:
        raise InputError(f"{name}: cannot read a time ({error}). Correct it.") from error


def _parse(text: str, name: str) -> Element:
    """Without namespaces, of which TTML has had several."""
    limits.check(name, text.count("<") + text.count('="'), limits.VALUES, "tags and attributes")
    depth, content = 0, text.lstrip()
    element: Element
    try:
        for event, element in iterparse(io.StringIO(content), ("start", "end")):
            depth += 1 if event == "start" else -1
            limits.check(name, depth, limits.NESTING, "levels of nesting")
            if event == "end":
                element.tag = _local(element.tag)
                element.attrib = {_local(key): value for key, value in element.items()}
    except DefusedXmlException as error:
        problem = f"{name}: it declares XML entities, which are not expanded. Remove its DOCTYPE."
        raise InputError(problem) from error
    except ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(content))
        cause = str(error).partition(":")[0]
        raise InputError(f"{name}, line {line}: not valid XML ({cause}). Correct it.") from error
    return element


def _local(name: str) -> str:
    return name.rpartition("}")[2].lower()


def _youtube(line: Element) -> Cue:
    if "start" in line.attrib:  # srv1, in seconds, whose text is escaped twice.
        start, length, scale = float(line.attrib["start"]), line.get("dur"), 1
    else:
        start, length, scale = float(line.get("t", "")) / 1000, line.get("d"), 1000
    parts = [line.text or ""]
    for word in line:
        offset = word.get("t")
        mark = word_time(start + float(offset) / 1000) if offset else "\n" * (word.tag == "br")
        parts += [mark, *word.itertext(), word.tail or ""]
    end = round(start + float(length) / scale, 3) if length else None
    return Cue(start, end, "".join(parts).split("\n"))


def _units(root: Element) -> dict[str, float]:
    """The seconds in each of TTML's units."""
    times, over = map(float, root.get("frameratemultiplier", "1 1").split())
    frame = over / times / float(root.get("framerate", 30))
    tick = 1 / float(root.attrib["tickrate"]) if "tickrate" in root.attrib else None
    tick = tick or (frame if "framerate" in root.attrib else 1)
    return {"h": 3600, "m": 60, "s": 1, "": 1, "ms": 0.001, "f": frame, "t": tick}


def _ttml(
    part: Element, units: dict[str, float], origin: float, end: float | None
) -> Iterator[Cue]:
    """Times count from the start of the element around."""
    start = round(origin + _time(part.get("begin", "0"), units), 3)
    if "end" in part.attrib:
        end = round(origin + _time(part.attrib["end"], units), 3)
    elif "dur" in part.attrib:
        end = round(start + _time(part.attrib["dur"], units), 3)
    timed_within = "begin" not in part.attrib and any("begin" in inner.attrib for inner in part)
    if part.tag in ("p", "span") and not (timed_within and not (part.text or "").strip()):
        yield Cue(start, end, "".join(_text(part)).split("\n"))
    elif part.tag != "head":
        for inner in part:
            yield from _ttml(inner, units, start, end)


def _time(text: str, units: dict[str, float]) -> float:
    if offset := _OFFSET.fullmatch(text := text.strip()):
        return float(offset[1]) * units[offset[2]]
    if framed := _FRAMES.fullmatch(text):
        return seconds(framed[1]) + int(framed[2]) * units["f"]
    if re.fullmatch(CLOCK, text):
        return seconds(text)
    raise ValueError(repr(text[:40]))


def _text(part: Element) -> Iterator[str]:
    yield "\n" if part.tag == "br" else html.escape((part.text or "").replace("\n", " "))
    for inner in part:
        if inner.tag != "metadata":
            yield from _text(inner)
        yield html.escape((inner.tail or "").replace("\n", " "))
