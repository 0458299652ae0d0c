"""A language model behind an OpenAI-compatible server."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import openai

from procedural.backends.protocols import (
    Chat,
    Likelihood,
    Reply,
    Schema,
    as_messages,
    estimated_tokens,
)
from procedural.core import progress
from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.settings import Runtime, without_credentials

KEY_VARIABLE = "OPENAI_API_KEY"

_FIRST_CONTACT_S = 10
_TOO_LONG = re.compile(r"context.(length|size|window)|too long|too many tokens", re.IGNORECASE)
# What the client lets through when a reply has status 200 but is not the API's.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)

T = TypeVar("T")
R = TypeVar("R")


class ServerModel:
    def __init__(self, name: str, url: str, runtime: Runtime) -> None:
        self._name = name
        self._server = f"The server at {without_credentials(url)}"
        self._runtime = runtime
        self._takes_schemas = True
        # The client retries time-outs, 429 and 5xx with back-off, and honours Retry-After.
        self._client = openai.OpenAI(
            base_url=url,
            api_key=os.environ.get(KEY_VARIABLE) or "none",
            timeout=runtime.timeout_s,
            max_retries=runtime.retries,
        )
        self._context = min(
            runtime.context_tokens, self._stated_context() or runtime.context_tokens
        )

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        return estimated_tokens(chat) + reply_tokens <= self._context

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: progress.Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        for answered in self._concurrently(
            lambda chat: self._chat(chat, reply_tokens, schema), chats
        ):
            advance(1)
            yield answered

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

    def load(self) -> None:
        """The server holds the weights."""

    def _stated_context(self) -> int | None:
        """Make first contact. Some servers list their models, and a few with their context."""
        brief = self._client.with_options(
            max_retries=0, timeout=min(_FIRST_CONTACT_S, self._runtime.timeout_s)
        )
        try:
            with suppress(openai.APIStatusError, *_MALFORMED):
                served = (model for model in brief.models.list().data if model.id == self._name)
                return int(getattr(next(served, None), "max_model_len", 0))
        except openai.APIConnectionError as error:
            raise InputError(
                f"{self._server} cannot be reached ({first_line(error.__cause__ or error)})."
                " Check that it is running, and the URL, which usually ends in /v1."
            ) from error
        return None

    def _chat(self, chat: Chat, reply_tokens: int, schema: Schema | None) -> Reply:
        asked: dict[str, Any] = {"messages": as_messages(chat), "max_tokens": reply_tokens}
        if shaped := bool(schema and self._takes_schemas):
            shape = {"name": "reply", "schema": schema, "strict": True}
            asked["response_format"] = {"type": "json_schema", "json_schema": shape}
        with self._explained():
            try:
                response = self._client.chat.completions.create(
                    model=self._name, temperature=0, **asked
                )
            except openai.APIStatusError as error:
                if error.status_code in (400, 413, 422) and _TOO_LONG.search(error.message):
                    return Reply("", "too_long")
                if shaped and error.status_code in (400, 422):  # The prompt shows the shape too.
                    self._takes_schemas = False
                    return self._chat(chat, reply_tokens, None)
                raise
            choice, usage = response.choices[0], response.usage
            return Reply(
                choice.message.content or "",
                "length" if choice.finish_reason in ("length", "content_filter") else "stop",
                (usage and usage.prompt_tokens) or 0,
                (usage and usage.completion_tokens) or 0,
            )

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

    def _concurrently(self, ask: Callable[[T], R], items: Sequence[T]) -> Iterator[tuple[int, R]]:
        """Results as they arrive. After a failure, requests in flight still yield theirs."""
        pool = ThreadPoolExecutor(self._runtime.concurrency)
        try:
            asked = {pool.submit(ask, item): index for index, item in enumerate(items)}
            for future in as_completed(asked):
                index = asked.pop(future)
                if failure := future.exception():
                    pool.shutdown(cancel_futures=True)
                    for other, index in asked.items():
                        if not other.cancelled() and not other.exception():
                            yield index, other.result()
                    raise failure
                yield index, future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the client's errors into ours: the user's to fix, or the server's."""
        try:
            yield
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise InputError(f"{self._server} refused the key. Set {KEY_VARIABLE}.") from error
        except (
            openai.RateLimitError,
            openai.InternalServerError,
            openai.APIConnectionError,
        ) as error:
            raise ModelError(
                f"{self._server} still failed after {self._runtime.retries} retries"
                f" ({first_line(error)[:200]}). Run again to resume."
            ) from error
        except (openai.APIError, *_MALFORMED) as error:
            raise InputError(
                f"{self._server} gave no usable answer for the model {self._name}"
                f" ({first_line(error)[:200]}). Check the name, and the URL,"
                " which usually ends in /v1."
            ) from error
