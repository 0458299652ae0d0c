"""Tying each line of a summary to the words of the transcript that back it."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from procedural.backends.chats import Answer, Span
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Vectors
from procedural.graph.model import SummaryReport
from procedural.stages.passages import Document, Passage, as_passages, embed
from procedural.stages.support import support

# The summary's order chooses between windows that back a line about equally, such as the
# introduction that promises a step and the place where it is done.
_NEARLY_AS_GOOD = 0.15
# Many lines share an object, and a summary mostly keeps the speaker's verb.
_VERB_WEIGHT = 2


@dataclass(frozen=True)
class Grounded:
    """By source: the lines that its transcript supports, if any, and what became of the rest."""

    documents: dict[str, Document]
    reports: dict[str, SummaryReport]


def ground_summaries(
    summaries: Mapping[str, Answer],
    lines: Mapping[str, list[list[str]]],
    windows: Mapping[str, Document],
    min_support: float,
    outputs: ModelOutputs,
) -> Grounded:
    """`lines` has the steps of each part of each summary."""
    embedded = iter(embed((as_passages(part) for id in summaries for part in lines[id]), outputs))
    documents, reports = {}, {}
    for id, summary in summaries.items():
        passages, vectors, unsupported = [], [], []
        for part, listed in zip(summary.parts, embedded, strict=False):
            nearby = within(windows[id], (part.begin, part.stop))
            for at, quoted in enumerate(ground(listed, nearby, min_support)):
                if quoted:
                    passages.append(quoted)
                    vectors.append(listed.vectors[at])
                else:
                    unsupported.append(listed.passages[at].text)
        reports[id] = SummaryReport(
            parts=len(summary.parts),
            truncated=sum(part.reply.finish == "length" for part in summary.parts),
            failed=sum(not part for part in lines[id]),
            steps=len(passages),
            unsupported=tuple(unsupported),
        )
        if passages:
            documents[id] = Document(tuple(passages), np.array(vectors))
    return Grounded(documents, reports)


def ground(lines: Document, windows: Document, min_support: float) -> list[Passage | None]:
    """Each line with its quote, or None for one that the model made up."""
    if not lines.passages or not windows.passages:
        return [None] * len(lines.passages)
    scores = support(windows, lines.texts, lines.vectors, _VERB_WEIGHT)
    best = scores.max(axis=0)
    path = _ordered_path(scores - (best - _NEARLY_AS_GOOD).clip(min_support))
    return [
        replace(windows.passages[path.get(at, int(scores[:, at].argmax()))], text=line)
        if best[at] >= min_support
        else None
        for at, line in enumerate(lines.texts)
    ]


def within(windows: Document, part: Span) -> Document:
    """The windows that overlap the part of the transcript that a reply was about."""
    first = bisect_right(windows.passages, part[0], key=lambda window: window.span[1])
    stop = bisect_left(windows.passages, part[1], key=lambda window: window.span[0])
    return replace(
        windows, passages=windows.passages[first:stop], vectors=windows.vectors[first:stop]
    )


def _ordered_path(gains: Vectors) -> dict[int, int]:
    """The window of each line that gives the greatest total gain, with lines in order.

    `gains[w, s]` is what placing line s at window w is worth. A line may be left out, and
    consecutive lines may have the same window.
    """
    windows, lines = gains.shape
    # best[s, w] is the most that the first s lines can gain in the first w windows.
    best = np.zeros((lines + 1, windows + 1))
    placed = np.zeros((lines, windows))
    for line in range(lines):
        placed[line] = gains[:, line] + best[line, 1:]
        best[line + 1, 1:] = np.maximum(best[line, 1:], np.maximum.accumulate(placed[line]))
    path, stop = {}, windows
    for line in reversed(range(lines)):
        if best[line + 1, stop] > best[line, stop]:
            path[line] = int(placed[line, :stop].argmax())
            stop = path[line] + 1
    return path
