"""Greedy decoding of a batch on a CPU, where padding and finished rows cost as much as real work.

So prompts are read one at a time, after the start that they share. Replies are written together,
and a row leaves when it is done.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import takewhile
from typing import Any

import torch
from transformers import Cache, DynamicCache, DynamicLayer

from procedural.backends.grammar import Grammar
from procedural.core.progress import Advance


def can_decode(model: Any) -> bool:
    """Whether the model is a decoder on a CPU, with plain attention in every layer."""
    if model.config.is_encoder_decoder or model.device.type != "cpu":
        return False
    layers = DynamicCache(config=model.config).layers
    return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)


@torch.inference_mode()
def decode(
    model: Any,
    prompts: list[list[int]],
    reply_tokens: int,
    advance: Advance,
    grammar: Grammar | None,
) -> Iterator[tuple[int, list[int]]]:
    """Each prompt's index and new tokens, with its end token if it came. Advances by tokens."""
    width = max(map(len, prompts)) - 1
    layers = _read(model, prompts, width, reply_tokens, advance)
    cache = Cache(layers=list(layers))
    written: dict[int, list[int]] = {index: [] for index in range(len(prompts))}
    for step in range(reply_tokens):
        positions = torch.tensor([[len(prompts[index]) - 1 + step] for index in written])
        logits = model(
            torch.tensor([(reply or prompts[index])[-1:] for index, reply in written.items()]),
            attention_mask=torch.arange(width + step, -1, -1) <= positions,
            position_ids=positions,
            cache=cache,
        ).logits
        advance(len(written))
        going = []
        for row, index in enumerate(list(written)):
            scores = logits[row, -1]
            token = grammar.choose(index, scores) if grammar else int(scores.argmax())
            written[index].append(token)
            if token in model.generation_config.eos_token_id or step == reply_tokens - 1:
                yield index, written.pop(index)
            else:
                going.append(row)
        if not going:
            return
        if len(going) < len(logits):
            for layer in layers:
                layer.keep(going)


def _read(
    model: Any, prompts: list[list[int]], width: int, reply_tokens: int, advance: Advance
) -> list["_Layer"]:
    """The attention cache for all but the last token of each prompt, aligned on the right."""
    layers: list[_Layer] = []
    shared = _shared_length(prompts)
    start = DynamicCache()
    if shared:
        model.base_model(torch.tensor([prompts[0][:shared]]), cache=start, use_cache=True)
    for row, prompt in enumerate(prompts):
        own: Any = deepcopy(start)
        model.base_model(torch.tensor([prompt[shared:-1]]), cache=own, use_cache=True)
        layers = layers or [_Layer(read, len(prompts), width, reply_tokens) for read in own.layers]
        for layer, read in zip(layers, own.layers, strict=True):
            layer.keys[row, :, 1 - len(prompt) :] = read.keys[0]
            layer.values[row, :, 1 - len(prompt) :] = read.values[0]
        advance(len(prompt))
    return layers


def _shared_length(prompts: list[list[int]]) -> int:
    """How many tokens all prompts start with, leaving each at least one to read."""
    columns = zip(*(prompt[:-2] for prompt in prompts), strict=False)
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))


class _Layer(DynamicLayer):
    """A layer's keys and values with room for the replies, so that a step copies nothing."""

    keys: torch.Tensor
    values: torch.Tensor

    def __init__(self, like: Any, rows: int, width: int, room: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._buffers = [
            held.new_zeros(rows, held.shape[1], width + room, held.shape[3])
            for held in (like.keys, like.values)
        ]
        self._show(rows, width)
        self.is_initialized = True

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self._show(len(self.keys), self.keys.shape[2] + 1)
        self.keys[:, :, -1:], self.values[:, :, -1:] = key_states, value_states
        return self.keys, self.values

    def keep(self, rows: list[int]) -> None:
        for buffer in self._buffers:
            buffer[: len(rows)] = buffer[rows]
        self._show(len(rows), self.keys.shape[2])

    def _show(self, rows: int, width: int) -> None:
        self.keys, self.values = (buffer[:rows, :, :width] for buffer in self._buffers)
