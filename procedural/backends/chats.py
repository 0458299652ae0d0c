"""A chat with the language model about a text, which may be too long for its context."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic_core import to_json

from procedural.backends.models import Models
from procedural.backends.protocols import Chat, ChatBackend, Reply
from procedural.backends.requests import Request
from procedural.core import progress
from procedural.core.errors import InputError
from procedural.core.records import Record

Span = tuple[int, int]  # Of characters.

_SMALLEST_PART = 100  # Characters. If this does not fit, the prompt leaves no room for any text.
_BREAKS = (re.compile(r"\n"), re.compile(r"[.!?]\s+|[。！？]"), re.compile(r"\s+"))


class Part(Record):
    """The reply to `text[begin:stop]`, unparsed, so that the cache outlives the parser."""

    begin: int
    stop: int
    reply: Reply


class Answer(Record):
    parts: tuple[Part, ...]

    @property
    def tokens(self) -> int:
        return sum(part.reply.tokens for part in self.parts)

    @property
    def reply_tokens(self) -> int:
        return sum(part.reply.reply_tokens for part in self.parts)


class ChatRequest(Request[Answer]):
    """The last turn is `before`, then the text or a part of it, then `after`."""

    kind, role = "chats", "llm"

    doing: str  # The title of the progress bar.
    example: Chat = ()  # Earlier turns.
    before: str = ""
    text: str
    after: str = ""
    splits: bool = True  # Or else the model gets only as much of the text's start as fits.
    reply_schema: str | None = None  # As JSON.
    reply_tokens: int
    context_tokens: int

    def chat(self, span: Span) -> Chat:
        return (*self.example, self.before + self.text[slice(*span)] + self.after)

    def key(self) -> dict[str, object]:
        fields = {"splits", "reply_schema", "reply_tokens", "context_tokens"}
        chat = self.chat((0, len(self.text)))
        return {"chat": chat, **self.model_dump(include=fields, exclude_defaults=True)}

    @classmethod
    def answer(cls, requests: Sequence[Self], models: Models) -> Iterator[tuple[Self, bytes]]:
        alike = defaultdict(list)
        for asked in requests:
            alike[asked.reply_tokens, asked.reply_schema].append(asked)
        for group in alike.values():
            yield from ((asked, to_json(answer)) for asked, answer in _ask(group, models.llm))

    @staticmethod
    def is_whole(answer: Answer) -> bool:
        return not any(part.reply.is_empty or part.reply.finish != "stop" for part in answer.parts)

    @staticmethod
    def parse(stored: bytes) -> Answer:
        return Answer.model_validate_json(stored)


def _ask(requests: Sequence[ChatRequest], model: ChatBackend) -> Iterator[tuple[Any, Answer]]:
    """Each request with its answer, as soon as all its parts are in."""
    first = requests[0]
    schema = json.loads(first.reply_schema) if first.reply_schema else None
    spans = {asked: _fitting(asked, (0, len(asked.text)), model) for asked in requests}
    parts: dict[ChatRequest, list[Part]] = defaultdict(list)
    model.load()
    while pieces := [(asked, span) for asked, own in spans.items() for span in own]:
        chats = [asked.chat(span) for asked, span in pieces]
        with progress.bar(first.doing, len(chats)) as advance:
            for index, reply in model.generate(chats, first.reply_tokens, advance, schema):
                asked, span = pieces[index]
                spans[asked].remove(span)
                if reply.finish == "too_long":  # A server's count of tokens differed from ours.
                    spans[asked] += _smaller(asked, span)
                    continue
                parts[asked].append(Part(begin=span[0], stop=span[1], reply=reply))
                if not spans[asked]:
                    in_order = sorted(parts.pop(asked), key=lambda part: part.begin)
                    yield asked, Answer(parts=tuple(in_order))


def _fitting(asked: ChatRequest, span: Span, model: ChatBackend) -> list[Span]:
    if model.fits(asked.chat(span), asked.reply_tokens):
        return [span]
    return [part for less in _smaller(asked, span) for part in _fitting(asked, less, model)]


def _smaller(asked: ChatRequest, span: Span) -> list[Span]:
    """Cut near the middle: after a line or a sentence if there is one, else between words."""
    begin, stop = span
    if stop - begin < _SMALLEST_PART:
        raise InputError(
            f"The model's context cannot hold the prompt and a reply of {asked.reply_tokens}"
            " tokens. Raise runtime.context_tokens and any runtime.vllm.max_model_len, choose a"
            " model with a longer context, or use --effort normal with a lower"
            " summarize.reply_tokens."
        )
    middle, slack = (begin + stop) // 2, (stop - begin) // 4
    found = (pattern.search(asked.text, middle, middle + slack) for pattern in _BREAKS)
    cut = next((match.end() for match in found if match), middle)
    return [(begin, cut), (cut, stop)] if asked.splits else [(begin, cut)]
