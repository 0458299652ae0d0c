"""Stage 1: a language model lists the steps of each transcript."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from procedural import progress
from procedural.backends.protocols import Chat, LanguageModel, Reply
from procedural.errors import InputError
from procedural.records import Record
from procedural.steps.accounts import Span

_SMALLEST_PART = 100  # Characters. If this does not fit, the prompt leaves no room for any text.
_BREAKS = (re.compile(r"[.!?]\s+|[。！？\n]"), re.compile(r"\s+"))


class Part(Record):
    """The reply to `transcript[begin:stop]`, unparsed, so that the cache outlives the parser."""

    begin: int
    stop: int
    reply: Reply


class Summary(Record):
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Summarizer:
    model: LanguageModel
    prompt: Callable[[str], Chat]
    reply_tokens: int

    def summarize(self, transcripts: Sequence[str]) -> Iterator[tuple[str, Summary]]:
        """Each of some distinct transcripts with its summary, as soon as all its parts are in."""
        waiting = [
            (text, span) for text in transcripts for span in self._split(text, (0, len(text)))
        ]
        parts: dict[str, list[Part]] = defaultdict(list)
        self.model.load()
        while waiting:
            refused: list[tuple[str, Span]] = []
            for text, span, reply in self._ask(waiting):
                if reply.finish == "too_long":  # A server's count of tokens differed from ours.
                    refused += [(text, half) for half in self._halves(text, span)]
                    continue
                parts[text].append(Part(begin=span[0], stop=span[1], reply=reply))
                if sum(part.stop - part.begin for part in parts[text]) == len(text):
                    in_order = sorted(parts.pop(text), key=lambda part: part.begin)
                    yield text, Summary(parts=tuple(in_order))
            waiting = refused

    def _ask(self, parts: list[tuple[str, Span]]) -> Iterator[tuple[str, Span, Reply]]:
        chats = [self.prompt(text[slice(*span)]) for text, span in parts]
        count = len({text for text, _ in parts})
        with progress.bar(
            f"Summarising {count} transcript{'s' * (count > 1)}", len(chats)
        ) as advance:
            for index, reply in self.model.generate(chats, self.reply_tokens, advance):
                yield *parts[index], reply

    def _split(self, text: str, span: Span) -> list[Span]:
        if self.model.fits(self.prompt(text[slice(*span)]), self.reply_tokens):
            return [span]
        return [part for half in self._halves(text, span) for part in self._split(text, half)]

    def _halves(self, text: str, span: Span) -> tuple[Span, Span]:
        """Cut near the middle: after a sentence if there is one, else between words."""
        begin, stop = span
        if stop - begin < _SMALLEST_PART:
            raise InputError(
                f"The model's context cannot hold the prompt and a reply of {self.reply_tokens}"
                " tokens. Lower summarize.reply_tokens, raise runtime.context_tokens, or choose a"
                " model with a longer context."
            )
        middle, slack = (begin + stop) // 2, (stop - begin) // 10
        found = (pattern.search(text, middle, middle + slack) for pattern in _BREAKS)
        cut = next((match.end() for match in found if match), middle)
        return (begin, cut), (cut, stop)
