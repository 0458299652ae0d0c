"""How busy a batch keeps the language model, and how many of its tokens a prefix cache saves."""

import json
import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from benchmarks.data import Data, Row
from benchmarks.stand_in import made_up_transcripts, standing_in
from procedural import Settings, run_batch
from procedural.backends import hub
from procedural.backends.chats import Answer, ChatRequest
from procedural.backends.models import Models
from procedural.backends.outputs import ModelOutputs
from procedural.backends.protocols import Chat
from procedural.backends.requests import Request
from procedural.backends.tokens import Tokens
from procedural.core import storage
from procedural.core.settings import THOROUGH_CONTEXT_TOKENS, Runtime
from procedural.pipeline.building import build_with
from procedural.stages.cluster.cliques import NoCliqueError

T = TypeVar("T")

_TASKS, _FEWEST_SOURCES, _MOST_SOURCES = 200, 3, 120
_SLOTS, _TOKEN_S = 16, 0.001
_BLOCK_TOKENS = 16  # vLLM caches whole blocks of this many.


def occupancy(_: Data) -> Iterator[Row]:
    rng = random.Random(0)
    sizes = [round(rng.lognormvariate(1.9, 0.9)) for _ in range(_TASKS)]
    sizes = [min(max(size, _FEWEST_SOURCES), _MOST_SOURCES) for size in sizes]
    with tempfile.TemporaryDirectory() as folder, standing_in(_SLOTS, _TOKEN_S) as server:
        for number, size in enumerate(sizes):
            records = made_up_transcripts(f"make part {number}", size)
            storage.write(
                f"{folder}/in/{number}.jsonl", "\n".join(map(json.dumps, records)).encode()
            )
        settings = Settings(llm="stand-in", llm_url=server.url, runtime=Runtime(concurrency=_SLOTS))
        manifest = run_batch(f"{folder}/in", out=f"{folder}/out", settings=settings)
    if failed := [entry.error for entry in manifest.tasks if entry.error]:
        raise SystemExit(f"{len(failed)} tasks failed: {failed[0]}")
    starts, ends = zip(*server.busy, strict=True)
    seconds = max(ends) - min(starts)
    yield {
        "tasks": _TASKS,
        "sources of a task": f"{min(sizes)} to {max(sizes)}",
        "chats": len(starts),
        "slots": _SLOTS,
        "seconds": round(seconds),
        "slots' time used": round(100 * (sum(ends) - sum(starts)) / (_SLOTS * seconds), 1),
    }


def tokens(data: Data) -> Iterator[Row]:
    """Counted with the default model's tokenizer, against a cache that forgets nothing."""
    name = Settings().llm
    counter = Tokens(name, hub.locate(name).folder, THOROUGH_CONTEXT_TOKENS)
    for label, preset in {"thorough": "default", "paper preset": "paper"}.items():
        chats: dict[Chat, str] = {}
        trials = data.trials("labelled", "sources.jsonl", preset=preset, **data.thorough)
        for trial in trials:
            outputs = _Listening(Models(trial.settings.with_effort(is_fast=True)))
            with suppress(NoCliqueError):  # It has had its chats by then.
                build_with(outputs, trial.sources, trial.reference.task)
            chats |= outputs.chats
        prompts, sources = list(map(counter.of_chat, chats)), sum(len(t.sources) for t in trials)
        read = sum(map(len, prompts))
        written = sum(len(counter.tokenizer.encode(reply)) for reply in chats.values())
        yield {
            "method": label,
            "chats a task": round(len(chats) / len(trials)),
            "read, a source": round(read / sources),
            "written, a source": round(written / sources),
            "share of the read that is cached": round(100 * _cached_tokens(prompts) / read, 1),
        }


class _Listening(ModelOutputs):
    def __init__(self, models: Models) -> None:
        super().__init__(models)
        self.chats: dict[Chat, str] = {}  # With their replies.

    def fetch(self, requests: Sequence[Request[T]]) -> list[T]:
        answers = super().fetch(requests)
        for asked, answer in zip(requests, answers, strict=True):
            if isinstance(asked, ChatRequest) and isinstance(answer, Answer):
                self.chats |= {asked.chat((p.begin, p.stop)): p.reply.text for p in answer.parts}
        return answers


def _cached_tokens(prompts: Sequence[Sequence[int]]) -> int:
    seen: dict[tuple[int, ...], Any] = {}
    cached = 0
    for prompt in prompts:
        branch = seen
        for end in range(_BLOCK_TOKENS, len(prompt), _BLOCK_TOKENS):
            block = tuple(prompt[end - _BLOCK_TOKENS : end])
            cached += _BLOCK_TOKENS * (block in branch)
            branch = branch.setdefault(block, {})
    return cached
