"""A language model in a vLLM engine, for a GPU."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from procedural.backends import hub
from procedural.backends.protocols import Chat, Likelihood, Reply, Schema
from procedural.backends.tokens import Tokens
from procedural.core import progress
from procedural.core.errors import InputError, ModelError, first_line
from procedural.core.settings import Runtime

# A call returns when all its prompts are done. This many fill a GPU, and bound what a crash loses.
_GENERATE_BATCH = 256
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
        for start in range(0, len(chats), _GENERATE_BATCH):
            prompts = [self._tokens.of_chat(chat) for chat in chats[start:][:_GENERATE_BATCH]]
            results = self._run(prompts, schema, max_tokens=reply_tokens)
            for index, result in enumerate(results, start):
                advance(1)
                yield index, self._reply(result)

    def check_scoring(self) -> None:
        """Any model that vLLM runs can score."""

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        for start in range(0, len(texts), _SCORE_BATCH):
            batch = texts[start:][:_SCORE_BATCH]
            pairs = [self._tokens.of_continuation(prompt, text) for text in batch]
            prompts = [given + scored for given, scored in pairs]
            results = self._run(prompts, max_tokens=1, prompt_logprobs=0)
            for (given, scored), result in zip(pairs, results, strict=True):
                places = zip(result.prompt_logprobs[len(given) :], scored, strict=True)
                yield Likelihood(sum(place[token].logprob for place, token in places), len(scored))

    def load(self) -> None:
        _ = self._engine

    @cached_property
    def _engine(self) -> Any:
        from vllm import LLM

        folder = self._files.download()
        progress.say(f"Loading {self._files.name} in vLLM")
        options = {"dtype": self._runtime.precision, "max_model_len": self._tokens.context}
        try:
            return LLM(str(folder), **options | self._runtime.vllm)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"vLLM could not start {self._files.name} ({first_line(error)})."
                " Change runtime.vllm, or set runtime.backend to transformers."
            ) from error

    def _run(self, prompts: list[list[int]], schema: Schema | None = None, **sampling: int) -> Any:
        from vllm import SamplingParams
        from vllm.sampling_params import StructuredOutputsParams
        from vllm.v1.engine.exceptions import EngineDeadError

        requests = [{"prompt_token_ids": prompt} for prompt in prompts]
        shape = StructuredOutputsParams(json=schema) if schema else None
        greedy = SamplingParams(temperature=0, structured_outputs=shape, **sampling)
        try:
            return self._engine.generate(requests, greedy, use_tqdm=False)
        except EngineDeadError as error:
            raise ModelError("The vLLM engine died. Run again to resume.") from error

    def _reply(self, result: Any) -> Reply:
        output = result.outputs[0]
        if output.finish_reason not in ("stop", "length", "repetition"):
            raise ModelError(f"vLLM gave up a reply ({output.finish_reason}). Run again to resume.")
        finish: Any = "stop" if output.finish_reason == "stop" else "length"
        return Reply(output.text, finish, len(result.prompt_token_ids), len(output.token_ids))
