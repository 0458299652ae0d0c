"""A language model behind an OpenAI-compatible server."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import openai

from procedural.backends.protocols import (
    Chat,
    Likelihood,
    Reply,
    Schema,
    as_messages,
    estimated_tokens,
)
from procedural.backends.server import MALFORMED, Served
from procedural.backends.server_dialect import Dialect
from procedural.core import progress
from procedural.core.errors import InputError, ModelError
from procedural.core.settings import Runtime

_TOO_LONG = re.compile(r"context.(length|size|window)|too long|too many tokens", re.IGNORECASE)
_TRIES, _THINKING_TOKENS = 3, 8000


class ServerModel(Served):
    def __init__(self, name: str, url: str, runtime: Runtime) -> None:
        super().__init__(name, url, runtime)
        self._dialect, self._has_answered, self._replies = Dialect(), False, 0
        self._context = min(runtime.context_tokens, self._stated_tokens or runtime.context_tokens)

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        return estimated_tokens(chat) + reply_tokens <= self._context

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: progress.Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        cut_off = False
        for answered in self._concurrently(
            lambda chat: self._chat(chat, reply_tokens, schema), chats
        ):
            advance(1)
            self._replies += 1
            cut_off |= answered[1].finish == "length"
            yield answered
        if not self._has_answered and (cut_off or self._replies > 1):
            advice = "Its model spends every reply on thinking: turn that off." if cut_off else ""
            raise ModelError(
                f"{self._server} sent only empty replies, and none was kept."
                f" {advice or 'Check its log.'} Then run again."
            )

    def check_scoring(self) -> None:
        try:
            self._likelihood("First boil the water.", " Then pour it.")
        except (InputError, ModelError) as error:
            raise InputError(
                f"{self._name} cannot rank: that needs /completions with echo and logprobs."
                f" {error} Give --ranker a model that runs here, and no --ranker-url."
            ) from error

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        for text in texts:
            yield self._likelihood(prompt, text)

    def _chat(self, chat: Chat, reply_tokens: int, schema: Schema | None) -> Reply:
        """An empty reply is asked for again. Thought that cannot be turned off gets more room."""
        with self._explained():
            for tries_left in reversed(range(_TRIES)):
                try:
                    reply, has_thought = self._ask(chat, reply_tokens, schema)
                except MALFORMED:
                    if tries_left:
                        continue
                    raise
                is_starved = reply.finish == "length" and (has_thought or reply.is_empty)
                if has_thought or is_starved:
                    self._dialect.stop_thinking()
                if reply.finish == "too_long" or not (reply.is_empty or is_starved):
                    self._has_answered = True
                    break
                if is_starved and tries_left == 1:
                    reply_tokens += _THINKING_TOKENS
                    if self._stated_tokens:
                        reply_tokens = min(
                            reply_tokens, self._stated_tokens - estimated_tokens(chat)
                        )
            return reply

    def _ask(self, chat: Chat, reply_tokens: int, schema: Schema | None) -> tuple[Reply, bool]:
        """With whether the model thought first."""
        messages: Any = as_messages(chat)
        while True:
            asked = self._dialect.parameters(reply_tokens, schema)
            try:
                response = self._client.chat.completions.create(
                    model=self._name, messages=messages, extra_body=asked
                )
                break
            except openai.APIStatusError as error:
                if error.status_code in (400, 413, 422) and _TOO_LONG.search(error.message):
                    return Reply("", "too_long"), False
                if error.status_code not in (400, 422) or not self._dialect.adapt(error, asked):
                    raise
        choice, usage = response.choices[0], response.usage
        reply = Reply(
            choice.message.content or "",
            "length" if choice.finish_reason in ("length", "content_filter") else "stop",
            (usage and usage.prompt_tokens) or 0,
            (usage and usage.completion_tokens) or 0,
        )
        apart = (getattr(choice.message, key, None) for key in ("reasoning", "reasoning_content"))
        return reply, any(apart) or reply.answer != reply.text

    def _likelihood(self, prompt: str, text: str) -> Likelihood:
        with self._explained():
            # Not every server accepts max_tokens=0, so one is generated and ignored.
            asked = {"prompt": prompt + text, "echo": True, "logprobs": 1, "max_tokens": 1}
            response: Any = self._client.post(
                "/completions", body={"model": self._name, **asked}, cast_to=object
            )
            echoed = response["choices"][0]["logprobs"]
            *places, (end, _) = zip(echoed["text_offset"], echoed["token_logprobs"], strict=True)
            # From the end, because a server may put a start token's text before the prompt.
            scored = [value for offset, value in places if offset >= end - len(text)]
            if not scored:
                raise ValueError("it did not echo the prompt")
            return Likelihood(sum(scored), len(scored))
