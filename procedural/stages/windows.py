"""A transcript as short, overlapping stretches of words, which the paper preset quotes."""

from collections.abc import Sequence
from itertools import pairwise

from procedural.backends.chats import Span
from procedural.backends.outputs import ModelOutputs
from procedural.core.records import Source
from procedural.core.settings import Evidence
from procedural.stages.lines import SENTENCE_END, WORD, quote
from procedural.stages.passages import Document, as_passages, embed

_SHORTEST_SENTENCE = 3


def embed_sources(
    sources: Sequence[Source], settings: Evidence, outputs: ModelOutputs
) -> dict[str, Document]:
    """The lines of each step list, and the windows of each transcript."""
    groups = (
        as_passages(step.gist for step in source.steps)
        if source.steps
        else tuple(quote(source, windows(source.transcript, settings)))
        for source in sources
    )
    return dict(zip((source.id for source in sources), embed(groups, outputs), strict=True))


def windows(text: str, settings: Evidence) -> list[Span]:
    """Spans that cover every word. None crosses the end of a sentence, where the text has any."""
    size, stride = settings.window_words, min(settings.window_stride, settings.window_words)
    words = [match.span() for match in WORD.finditer(text)]
    spans = []
    for first, stop in pairwise(_sentence_bounds(text, words)):
        if stop - first < size + stride:
            spans.append((words[first][0], words[stop - 1][1]))
        else:
            starts = [*range(first, stop - size, stride), stop - size]
            spans += [(words[start][0], words[start + size - 1][1]) for start in starts]
    return spans


def _sentence_bounds(text: str, words: list[Span]) -> list[int]:
    bounds = [0]
    for count, word in enumerate(words, 1):
        long_enough = count - bounds[-1] >= _SHORTEST_SENTENCE
        if count == len(words) or (long_enough and SENTENCE_END.search(text, *word)):
            bounds.append(count)
    return bounds
