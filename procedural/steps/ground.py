"""Tying each line of a summary to the words of the transcript that back it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from procedural.steps.accounts import Account, Statement
from procedural.steps.path import ordered_path
from procedural.steps.support import support
from procedural.steps.windows import Span

# The summary's order chooses between windows that back a line about equally, such as the
# introduction that promises a step and the place where it is done.
_NEARLY_AS_GOOD = 0.15
# Many lines share an object, and a summary mostly keeps the speaker's verb.
_VERB_WEIGHT = 2


def ground(lines: Account, windows: Account, min_support: float) -> list[Statement | None]:
    """Each line with its quote, or None for one that the model made up."""
    if not lines.statements or not windows.statements:
        return [None] * len(lines.statements)
    scores = support(windows, lines.texts, lines.vectors, _VERB_WEIGHT)
    best = scores.max(axis=0)
    path = ordered_path(scores - (best - _NEARLY_AS_GOOD).clip(min_support), shared=True)
    return [
        replace(windows.statements[path.get(at, int(scores[:, at].argmax()))], text=line)
        if best[at] >= min_support
        else None
        for at, line in enumerate(lines.texts)
    ]


def within(windows: Account, spans: Sequence[Span], part: Span) -> Account:
    """The windows that overlap the part of the transcript that a reply was about."""
    first = bisect_right(spans, part[0], key=lambda span: span[1])
    stop = bisect_left(spans, part[1], key=lambda span: span[0])
    return Account(windows.statements[first:stop], windows.vectors[first:stop])
