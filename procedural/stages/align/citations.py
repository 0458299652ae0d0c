"""Checking a model's citation: its words must stand in the source, at or near the line it names."""

from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from procedural.core.english import words
from procedural.core.records import Source
from procedural.stages.lines import quote
from procedural.stages.passages import Passage

_LEAST_COPIED = 0.75  # Of the words. A model mends misheard ones, and drops an "um".
_FEWEST_TO_MOVE = 3  # Words. Fewer than these could stand anywhere by chance.
_MOST_LINES = 3


class Citations:
    def __init__(self, source: Source, lines: Sequence[Passage]) -> None:
        self._source, self._lines = source, lines
        by_line = [words(line.text) for line in lines]
        self._words = [word for own in by_line for word in own]
        self._starts = list(accumulate(map(len, by_line), initial=0))
        self.checked = self.refused = 0

    def check(self, number: int, copied: str) -> tuple[int, Passage] | None:
        """The first line's index and the whole lines that have the words, or None if none do."""
        wanted, at = words(copied), min(max(number - 1, 0), len(self._lines) - 1)
        found = wanted and (self._near(wanted, at) or self._anywhere(wanted, at))
        self.checked += 1
        if not found:
            self.refused += 1
            return None
        first, last = (bisect_right(self._starts, word) - 1 for word in found)
        span = self._lines[first].span[0], self._lines[min(last, first + _MOST_LINES - 1)].span[1]
        return first, next(quote(self._source, [span]))

    def _near(self, wanted: list[str], at: int) -> tuple[int, int] | None:
        """The first and last word of the match, in the line or else in those around it."""
        for above, below in ((0, 0), (0, _MOST_LINES - 1), (1, _MOST_LINES - 1)):
            begin = self._starts[max(0, at - above)]
            stop = self._starts[min(len(self._lines), at + below + 1)]
            matcher = SequenceMatcher(None, self._words[begin:stop], wanted, autojunk=False)
            blocks = matcher.get_matching_blocks()[:-1]
            if sum(block.size for block in blocks) >= _LEAST_COPIED * len(wanted):
                return begin + blocks[0].a, begin + blocks[-1].a + blocks[-1].size - 1
        return None

    def _anywhere(self, wanted: list[str], at: int) -> tuple[int, int] | None:
        """A model that copies well may still count badly."""
        if len(wanted) < _FEWEST_TO_MOVE:
            return None
        firsts = (n for n, word in enumerate(self._words) if word == wanted[0])
        places = [n for n in firsts if self._words[n : n + len(wanted)] == wanted]
        first = min(places, key=lambda n: abs(n - self._starts[at]), default=None)
        return None if first is None else (first, first + len(wanted) - 1)
