"""A source as lines, which are what a model cites and what gets quoted.

A line is a sentence. Automatic captions have no punctuation, so there it is a clause or a few: the
cuts that best balance how clauses begin against an even length.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from procedural.backends.chats import Span
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Vectors
from procedural.core.english import INSTRUCTIONS, SMALL_TALK, clause_start
from procedural.core.languages import UNSPACED
from procedural.core.records import Source
from procedural.stages.passages import Document, Passage, as_passages, embed

# Scripts without spaces count two characters as a word. The bound keeps any quote short.
WORD = re.compile(rf"[{UNSPACED}]{{1,2}}(?<![。！？].)[。！？]?|[^\s{UNSPACED}]{{1,40}}")
SENTENCE_END = re.compile(r"[.!?。！？][\"')”’]*$")

_SOUND = re.compile(r"\[[^\[\]]{0,40}\]|♪")
_SHORTEST, _SHORT, _LONG, _LONGEST = 3, 9, 16, 40  # Words.
_WORDS_A_STOP = 50  # A text with fewer full stops than one in so many words is unpunctuated.
_AT_SENTENCE, _AT_COMMA, _INSIDE_SENTENCE, _PER_LONG_WORD = 20, 2, -5, 0.25


def lines_of(source: Source) -> tuple[Passage, ...]:
    if source.steps:
        return as_passages(step.gist for step in source.steps)
    return tuple(quote(source, split_lines(source.transcript)))


def embed_lines(sources: Sequence[Source], outputs: ModelOutputs) -> dict[str, Document]:
    documents = embed(map(lines_of, sources), outputs)
    return {source.id: lines for source, lines in zip(sources, documents, strict=True)}


def instruction_axis(outputs: ModelOutputs) -> Vectors:
    """The direction in the encoder's space from small talk towards instructions."""
    doing, chatting = outputs.vectors([INSTRUCTIONS, SMALL_TALK])
    axis: Vectors = doing.mean(axis=0) - chatting.mean(axis=0)
    return axis


def is_punctuated(text: str) -> bool:
    return _WORDS_A_STOP * len(re.findall(r"[.!?]\s|[.!?]$|[。！？]", text)) >= len(text.split())


@lru_cache(maxsize=1024)  # A batch builds a task again in each round, and this is half of the work.
def split_lines(text: str) -> tuple[Span, ...]:
    """Spans that cover every word, but for sounds such as "[Music]"."""
    punctuated = is_punctuated(text)
    edges = [0, *(edge for sound in _SOUND.finditer(text) for edge in sound.span()), len(text)]
    spans: list[Span] = []
    for begin, stop in zip(edges[::2], edges[1::2], strict=True):
        words = list(WORD.finditer(text, begin, stop))
        cuts = _best_cuts([0, *(_gain(a, b, punctuated) for a, b in pairwise(words)), 0])
        spans += [(words[a].start(), words[b - 1].end()) for a, b in pairwise(cuts) if words]
    return tuple(spans)


def quote(source: Source, spans: Iterable[Span]) -> Iterator[Passage]:
    """Each span of the transcript, with the times of the segments that hold it."""
    transcript, segments = source.transcript, source.segments or ()
    stops = list(accumulate(len(segment.text) + 1 for segment in segments))
    for begin, stop in spans:
        held = segments[bisect_right(stops, begin) : bisect_right(stops, stop - 1) + 1]
        start = min((segment.start for segment in held), default=None)
        end = max((segment.end for segment in held), default=None)
        said = transcript[begin:stop]
        yield Passage(said, said, start, end, (begin, stop))


def _gain(last: re.Match[str], first: re.Match[str], punctuated: bool) -> float:
    """What a cut between two words is worth."""
    if SENTENCE_END.search(last[0]):
        return _AT_SENTENCE
    gain = clause_start(last[0], first.string, first.start()) + _INSIDE_SENTENCE * punctuated
    return gain + _AT_COMMA * (last[0][-1] in ",;:、，")


def _best_cuts(gains: Sequence[float]) -> list[int]:
    """`gains[i]` is for a cut before word i. The first and last cuts are the text's two ends."""
    costs = [
        (_AT_SENTENCE if n < _SHORTEST else 0) + max(_SHORT - n, _PER_LONG_WORD * (n - _LONG), 0)
        for n in range(_LONGEST + 1)
    ]
    best, previous = [0.0], [0]
    for stop in range(1, len(gains)):
        starts = range(max(0, stop - _LONGEST), stop)
        value, start = max((best[start] - costs[stop - start], start) for start in starts)
        best.append(value + gains[stop])
        previous.append(start)
    cuts = [len(gains) - 1]
    while cuts[-1]:
        cuts.append(previous[cuts[-1]])
    return cuts[::-1]
