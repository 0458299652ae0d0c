"""A transcript as short, overlapping stretches of words, which are what gets quoted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from procedural.backends.outputs import ModelOutputs
from procedural.core.english import negations
from procedural.core.languages import UNSPACED
from procedural.core.records import Source
from procedural.core.settings import Evidence
from procedural.stages.passages import Document, Passage, Span, as_passages, embed

# Scripts without spaces count two characters as a word. The bound keeps any quote short.
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]{{1,40}}")
_ENDS_SENTENCE = re.compile(r"[.!?。！？][\"')”’]*$")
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
    words = [match.span() for match in _WORD.finditer(text)]
    spans = []
    for first, stop in pairwise(_sentence_bounds(text, words)):
        if stop - first < size + stride:
            spans.append((words[first][0], words[stop - 1][1]))
        else:
            starts = [*range(first, stop - size, stride), stop - size]
            spans += [(words[start][0], words[start + size - 1][1]) for start in starts]
    return spans


def quote(source: Source, spans: Sequence[Span]) -> Iterator[Passage]:
    """Each span of the transcript, with the times of the segments that hold it."""
    transcript, segments = source.transcript, source.segments or ()
    stops = list(accumulate(len(segment.text) + 1 for segment in segments))
    denials = negations(transcript)
    for begin, stop in spans:
        held = segments[bisect_right(stops, begin) : bisect_right(stops, stop - 1) + 1]
        start = min((segment.start for segment in held), default=None)
        end = max((segment.end for segment in held), default=None)
        first = bisect_right(denials, begin, key=lambda span: span[1])
        last = bisect_left(denials, stop, key=lambda span: span[0])
        negated = " ".join(transcript[slice(*span)] for span in denials[first:last])
        said = transcript[begin:stop]
        yield Passage(said, said, start, end, (begin, stop), negated)


def _sentence_bounds(text: str, words: list[Span]) -> list[int]:
    bounds = [0]
    for count, word in enumerate(words, 1):
        long_enough = count - bounds[-1] >= _SHORTEST_SENTENCE
        if count == len(words) or (long_enough and _ENDS_SENTENCE.search(text, *word)):
            bounds.append(count)
    return bounds
