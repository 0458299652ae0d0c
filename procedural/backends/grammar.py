"""Keeping the replies of a model in this process to a JSON Schema."""

from typing import Any

import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer

from procedural.backends.protocols import Schema


def vocabulary_of(model: Any, tokenizer: Any) -> LLTokenizer:
    """It takes a second to make."""
    size = model.config.get_text_config().vocab_size
    return from_tokenizer(tokenizer, size, model.generation_config.eos_token_id)


class Grammar:
    """Follows each reply of a batch, and masks the tokens that would break its shape."""

    def __init__(self, vocabulary: LLTokenizer, schema: Schema, replies: int) -> None:
        # Free white space would let a model write it forever.
        layout: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(schema, layout)
        start = LLMatcher(vocabulary, grammar, log_level=0)
        self._matchers = [start.deep_copy() for _ in range(replies)]

    def choose(self, reply: int, logits: torch.Tensor) -> int:
        """The likeliest token that the schema allows next. It is taken as written."""
        matcher = self._matchers[reply]
        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
        token = int(logits.masked_fill(allowed.to(logits.device) == 0, -torch.inf).argmax())
        matcher.consume_token(token)
        return token

    def __call__(self, _written: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """As a logits processor of transformers, for greedy decoding."""
        chosen = torch.full_like(logits, -torch.inf)
        for reply, row in enumerate(logits):
            chosen[reply, self.choose(reply, row)] = 0
        return chosen
