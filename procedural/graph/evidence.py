"""Where the sources that were used speak of each step, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from procedural.graph.model import Mention, SourceReport, Step

_YOUTUBE = ("youtube.com", "www.youtube.com", "m.youtube.com", "youtu.be")
_WORD_START = re.compile(r"\b\w{3,4}")  # Near enough to a stem, in any language.


class Witness(NamedTuple):
    """A source's first mentions of two steps, in its own order."""

    source: SourceReport
    first: Mention
    second: Mention


class Evidence:
    def __init__(self, sources: Iterable[SourceReport]) -> None:
        self._sources = [source for source in sources if source.used]
        self._first: dict[str | None, dict[int, int]] = defaultdict(dict)
        for number, source in enumerate(self._sources):
            for at, mention in enumerate(source.mentions):
                self._first[mention.step].setdefault(number, at)

    def mentions(self, step: str) -> list[tuple[SourceReport, Mention]]:
        """The first of each source that has the step."""
        places = self._first.get(step, {}).items()
        return [(self._sources[n], self._sources[n].mentions[at]) for n, at in places]

    def clearest(self, step: Step) -> list[tuple[SourceReport, Mention]]:
        """Its mentions, with those first that have most of the label's words, and are short."""
        wanted = set(_WORD_START.findall(step.label.casefold())) - {"the", "and"}

        @cache
        def obscurity(quote: str) -> tuple[int, int]:
            return len(wanted.difference(_WORD_START.findall(quote.casefold()))), len(quote)

        return sorted(self.mentions(step.id), key=lambda said: obscurity(said[1].quote))

    def witnesses(self, earlier: str, later: str, most: int | None = None) -> list[Witness]:
        """The sources that have the two steps in this order. One line with both tells no order."""
        found, seconds = list[Witness](), self._first.get(later, {})
        for number, at in self._first.get(earlier, {}).items():
            if len(found) == most:
                break
            if at < seconds.get(number, -1):
                source = self._sources[number]
                first, second = source.mentions[at], source.mentions[seconds[number]]
                if (first.quote, first.start) != (second.quote, second.start):
                    found.append(Witness(source, first, second))
        return found


def link(url: str | None, seconds: float | None) -> str | None:
    """A link to that second of a source. None unless it is a web address, since others can run."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    if seconds is None:
        return parts.geturl()
    if parts.hostname in _YOUTUBE:
        query = dict(parse_qsl(parts.query)) | {"t": f"{int(seconds)}s"}
        return parts._replace(query=urlencode(query)).geturl()
    return parts._replace(fragment=parts.fragment or f"t={int(seconds)}").geturl()


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def cite(source: str, seconds: float | None) -> str:
    return source if seconds is None else f"{source} at {clock(seconds)}"
