"""A language model in this process, run by transformers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    LogitsProcessorList,
)

from procedural.backends import cpu_decoding, devices, hub, int8
from procedural.backends.grammar import Grammar, vocabulary_of
from procedural.backends.protocols import Chat, Likelihood, Reply, Schema
from procedural.backends.tokens import Tokens
from procedural.core import progress
from procedural.core.errors import InputError, first_line
from procedural.core.settings import Precision, Runtime

_MAX_BATCH = 16
_SMALL_MODEL_BYTES = 1 << 31


class TransformersModel:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._runtime = runtime
        self._files = hub.locate(name)
        self._tokens = Tokens(name, self._files.folder, runtime.context_tokens)
        self._is_seq2seq: bool = self._tokens.config.is_encoder_decoder
        kinds = self._tokens.config.architectures or []
        if kinds and not any(word in kinds[0] for word in ("CausalLM", "LMHead", "Generation")):
            raise InputError(f"{name} is a {kinds[0]}, not a language model. Choose another.")
        if runtime.precision == "int8" and not int8.is_supported():
            raise InputError("runtime.precision: int8 needs an x86 processor. Use auto.")

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        return self._tokens.fits(chat, reply_tokens)

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: progress.Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        prompts = [self._tokens.of_chat(chat) for chat in chats]
        lengths = [len(prompt) + reply_tokens for prompt in prompts]
        decode = cpu_decoding.decode if cpu_decoding.can_decode(self._model) else _decode_padded
        share = len(prompts) / max(sum(lengths), 1)  # Time goes by tokens, and not by chats.
        for batch in batches(lengths, self._runtime.batch_tokens):
            rows = [prompts[index] for index in batch]
            # The vocabularies of encoder-decoder models such as T5 have no braces.
            grammar = None
            if schema and not self._is_seq2seq:
                grammar = Grammar(self._vocabulary, schema, len(rows))
            for row, written in decode(
                self._model, rows, reply_tokens, lambda n: advance(n * share), grammar
            ):
                advance((reply_tokens - len(written)) * share)
                yield batch[row], self._reply(rows[row], written)

    def check_scoring(self) -> None:
        """Any model that runs here can score."""

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        for text in texts:
            yield self._likelihood(*self._tokens.of_continuation(prompt, text))

    def load(self) -> None:
        _ = self._model

    @cached_property
    def _model(self) -> Any:
        folder = self._files.download()
        progress.say(f"Loading {self._files.name}")
        device = devices.best_device()
        precision = self._runtime.precision
        if precision == "auto":
            size = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
            precision = _best_precision(device, size)
        loader = AutoModelForSeq2SeqLM if self._is_seq2seq else AutoModelForCausalLM
        try:
            model = loader.from_pretrained(
                folder,
                dtype="auto" if precision == "int8" else precision,
                use_safetensors=True,
                trust_remote_code=False,
            )
        except hub.LOAD_ERRORS as error:
            raise InputError(f"Cannot load {self._files.name}: {first_line(error)}") from error
        model.generation_config = _greedy(model.generation_config, self._tokens.tokenizer)
        if precision == "int8":
            int8.quantize(model, self._files.derived_folder(int8.FORMAT))
            return model
        return model.to(device)

    @cached_property
    def _vocabulary(self) -> Any:
        return vocabulary_of(self._model, self._tokens.tokenizer)

    def _reply(self, prompt: list[int], written: list[int]) -> Reply:
        ends = self._model.generation_config.eos_token_id
        for at, token in enumerate(written):
            if token in ends:
                return Reply(self._tokens.decode(written[:at]), "stop", len(prompt), at + 1)
        return Reply(self._tokens.decode(written), "length", len(prompt), len(written))

    @torch.inference_mode()
    def _likelihood(self, given: list[int], scored: list[int]) -> Likelihood:
        targets = self._tensor([scored])
        if self._is_seq2seq:
            logits = self._model(input_ids=self._tensor([given]), labels=targets).logits
        else:
            logits = self._model(self._tensor([given + scored])).logits[:, len(given) - 1 : -1]
        loss = torch.nn.functional.cross_entropy(logits[0].float(), targets[0], reduction="sum")
        return Likelihood(-loss.item(), len(scored))

    def _tensor(self, rows: list[list[int]]) -> torch.Tensor:
        return torch.tensor(rows, device=self._model.device)


def batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in groups of like length, each of at most `budget` tokens once it is padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == _MAX_BATCH or (len(batch) + 1) * lengths[index] > budget):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _best_precision(device: torch.device, weight_bytes: int) -> Precision:
    if weight_bytes < _SMALL_MODEL_BYTES:
        return "float32"
    return "int8" if device.type == "cpu" and int8.is_supported() else "bfloat16"


def _greedy(shipped: GenerationConfig, tokenizer: Any) -> GenerationConfig:
    """The model's special tokens, without the sampling and penalties that it ships with."""
    own = shipped.eos_token_id
    named = [*(own if isinstance(own, list) else [own]), tokenizer.eos_token_id]
    ends = [token for token in named if token is not None]
    return GenerationConfig(
        do_sample=False,
        eos_token_id=ends,
        pad_token_id=ends[0] if shipped.pad_token_id is None else shipped.pad_token_id,
        decoder_start_token_id=shipped.decoder_start_token_id,
    )


def _decode_padded(
    model: Any,
    prompts: list[list[int]],
    reply_tokens: int,
    advance: progress.Advance,
    grammar: Grammar | None,
) -> Iterator[tuple[int, list[int]]]:
    """The same as `cpu_decoding.decode`, for any model on any device."""
    is_seq2seq = model.config.is_encoder_decoder
    side = "right" if is_seq2seq else "left"
    rows = [torch.tensor(prompt, device=model.device) for prompt in prompts]
    ids = pad_sequence(rows, True, model.generation_config.pad_token_id, side)
    mask = pad_sequence([torch.ones_like(row) for row in rows], True, 0, side)
    outputs = model.generate(
        input_ids=ids,
        attention_mask=mask,
        max_new_tokens=reply_tokens,
        logits_processor=LogitsProcessorList([grammar] if grammar else []),
    )
    written = outputs[:, 1 if is_seq2seq else ids.shape[1] :]
    advance(sum(map(len, prompts)) + written.numel())
    yield from enumerate(written.tolist())
