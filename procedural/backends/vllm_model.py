"""A language model in a vLLM engine, for a GPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed
from functools import cached_property
from typing import Any

from procedural.backends import hub
from procedural.backends.protocols import Chat, Likelihood, Reply, Schema
from procedural.backends.tokens import Tokens
from procedural.backends.vllm_engine import Engine
from procedural.core import progress
from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.settings import Runtime

# Scoring holds the logits of every token, and is a known way to run out of GPU memory.
_SCORE_BATCH = 8


class VllmModel:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._runtime = runtime
        self._files = hub.locate(name)
        self._tokens = Tokens(name, self._files.folder, runtime.context_tokens)
        if self._tokens.config.is_encoder_decoder:
            raise InputError(
                f"vLLM does not run encoder-decoder models such as {name}."
                " Set runtime.backend to transformers."
            )

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        return self._tokens.fits(chat, reply_tokens)

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: progress.Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        asked: dict[Future[Any], int] = {}
        try:
            for index, prompt in enumerate(map(self._tokens.of_chat, chats)):
                if len(prompt) + reply_tokens > self._engine.context:  # vLLM may have chosen it.
                    advance(1)
                    yield index, Reply("", "too_long")
                else:
                    asked[self._engine.submit(prompt, schema, max_tokens=reply_tokens)] = index
            for future in as_completed(asked):
                advance(1)
                yield asked[future], self._reply(future.result())
        finally:
            for future in asked:
                future.cancel()

    def check_scoring(self) -> None:
        """Any model that vLLM runs can score."""

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        for start in range(0, len(texts), _SCORE_BATCH):
            batch = texts[start:][:_SCORE_BATCH]
            pairs = [self._tokens.of_continuation(prompt, text) for text in batch]
            asked = [self._engine.submit(a + b, max_tokens=1, prompt_logprobs=0) for a, b in pairs]
            for (given, scored), future in zip(pairs, asked, strict=True):
                places = zip(future.result().prompt_logprobs[len(given) :], scored, strict=True)
                yield Likelihood(sum(place[token].logprob for place, token in places), len(scored))

    def load(self) -> None:
        _ = self._engine

    @cached_property
    def _engine(self) -> Engine:
        folder = self._files.download()
        progress.say(f"Loading {self._files.name} in vLLM")
        options = {
            "dtype": self._runtime.precision,
            "max_model_len": self._tokens.context,
            # With a schema that bounds the length of strings, xgrammar is slower than the model.
            "structured_outputs_config": {"backend": "guidance"},
        }
        try:
            return Engine(folder, options | self._runtime.vllm)
        except Exception as error:  # vLLM has many kinds of its own.
            raise InputError(
                f"vLLM could not start {self._files.name} ({first_line(error)})."
                " Change runtime.vllm, or set runtime.backend to transformers."
            ) from error

    def _reply(self, result: Any) -> Reply:
        output = result.outputs[0]
        if output.finish_reason not in ("stop", "length", "repetition"):
            raise ModelError(f"vLLM gave up a reply ({output.finish_reason}). Run again to resume.")
        finish: Any = "stop" if output.finish_reason == "stop" else "length"
        return Reply(output.text, finish, len(result.prompt_token_ids), len(output.token_ids))
