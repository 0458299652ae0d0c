"""A language model lists the steps of each transcript."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Chat, ChatBackend, Reply
from procedural.backends.requests import Request
from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.records import Record, Source
from procedural.stages.passages import Span
from procedural.stages.summarize import prompts
from procedural.stages.summarize.parsing import parse_steps

_SMALLEST_PART = 100  # Characters. If this does not fit, the prompt leaves no room for any text.
_BREAKS = (re.compile(r"[.!?]\s+|[。！？\n]"), re.compile(r"\s+"))


class Part(Record):
    """The reply to `transcript[begin:stop]`, unparsed, so that the cache outlives the parser."""

    begin: int
    stop: int
    reply: Reply


class Summary(Record):
    parts: tuple[Part, ...]

    @property
    def tokens(self) -> int:
        return sum(part.reply.tokens for part in self.parts)

    @property
    def lines(self) -> list[list[str]]:
        """The steps of each part."""
        return [parse_steps(part.reply) for part in self.parts]


class SummaryRequest(Request[Summary]):
    kind, role = "summaries", "llm"

    task: str
    transcript: str
    as_in_paper: bool
    language: str | None
    reply_tokens: int
    context_tokens: int

    @property
    def whole(self) -> Span:
        return 0, len(self.transcript)

    def chat(self, span: Span) -> Chat:
        prompt = prompts.paper_prompt if self.as_in_paper else prompts.example_prompt
        return prompts.in_language(prompt(self.task, self.transcript[slice(*span)]), self.language)

    def key(self) -> dict[str, object]:
        sizes = self.model_dump(include={"reply_tokens", "context_tokens"})
        return {"chat": self.chat(self.whole), **sizes}

    @classmethod
    def answer(cls, requests: Sequence[Any], models: Models) -> Iterator[tuple[Any, bytes]]:
        for asked, summary in Summarizer(models.llm, requests[0].reply_tokens).summarize(requests):
            yield asked, to_json(summary)

    @staticmethod
    def parse(stored: bytes) -> Summary:
        return Summary.model_validate_json(stored)


def summarize(
    task: str, transcripts: Sequence[Source], outputs: ModelOutputs, *, as_in_paper: bool
) -> dict[str, Summary]:
    settings = outputs.models.settings
    requests = [
        SummaryRequest(
            about=source.id,
            task=task,
            transcript=source.transcript,
            as_in_paper=as_in_paper,
            language=settings.language_name,
            reply_tokens=settings.summarize.reply_tokens,
            context_tokens=settings.runtime.context_tokens,
        )
        for source in transcripts
    ]
    summaries = outputs.fetch(requests)
    outputs.models.release_llm()
    return {source.id: summary for source, summary in zip(transcripts, summaries, strict=True)}


_Piece = tuple[SummaryRequest, Span]


@dataclass(frozen=True)
class Summarizer:
    model: ChatBackend
    reply_tokens: int

    def summarize(
        self, requests: Sequence[SummaryRequest]
    ) -> Iterator[tuple[SummaryRequest, Summary]]:
        """Each of some distinct requests with its summary, as soon as all its parts are in."""
        waiting = [(asked, span) for asked in requests for span in self._split(asked, asked.whole)]
        parts: dict[SummaryRequest, list[Part]] = defaultdict(list)
        self.model.load()
        while waiting:
            refused: list[_Piece] = []
            for (asked, span), reply in self._ask(waiting):
                if reply.finish == "too_long":  # A server's count of tokens differed from ours.
                    refused += [(asked, half) for half in self._halves(asked.transcript, span)]
                    continue
                parts[asked].append(Part(begin=span[0], stop=span[1], reply=reply))
                if sum(part.stop - part.begin for part in parts[asked]) == len(asked.transcript):
                    in_order = sorted(parts.pop(asked), key=lambda part: part.begin)
                    yield asked, Summary(parts=tuple(in_order))
            waiting = refused

    def _ask(self, pieces: list[_Piece]) -> Iterator[tuple[_Piece, Reply]]:
        chats = [asked.chat(span) for asked, span in pieces]
        count = len({asked for asked, _ in pieces})
        with progress.bar(
            f"Summarising {count} transcript{'s' * (count > 1)}", len(chats)
        ) as advance:
            for index, reply in self.model.generate(chats, self.reply_tokens, advance):
                yield pieces[index], reply

    def _split(self, asked: SummaryRequest, span: Span) -> list[Span]:
        if self.model.fits(asked.chat(span), self.reply_tokens):
            return [span]
        halves = self._halves(asked.transcript, span)
        return [part for half in halves for part in self._split(asked, half)]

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
