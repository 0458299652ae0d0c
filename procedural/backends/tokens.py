"""Chats and texts as token ids, for the back ends that run a model themselves."""

from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from procedural.backends.protocols import Chat, as_messages
from procedural.core.errors import InputError, first_line

# Some chat templates print today's date, which would make one prompt differ from day to day.
_FIXED_DATE = "{% macro strftime_now(format) %}1 January 2025{% endmacro %}"


class Tokens:
    """A model's tokenizer, and the length of its context."""

    def __init__(self, name: str, folder: Path, context_tokens: int) -> None:
        try:
            self.config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{name} is not a model that transformers can load: {first_line(error)}"
            ) from error
        self.name = name
        positions = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        self.context = min(context_tokens, positions or self.tokenizer.model_max_length)

    def of_chat(self, chat: Chat) -> list[int]:
        if not self.tokenizer.chat_template:
            return self._encode("\n\n".join(chat), add_special_tokens=True)
        ids: list[int] = self.tokenizer.apply_chat_template(
            as_messages(chat),
            chat_template=_FIXED_DATE + self.tokenizer.get_chat_template(),
            add_generation_prompt=True,
            enable_thinking=False,
            sanitize_control_tokens=True,
            return_dict=False,
        )
        return ids

    def of_continuation(self, prompt: str, text: str) -> tuple[list[int], list[int]]:
        """The ids of a prompt and of the text to score after it."""
        given = self._encode(prompt, add_special_tokens=True)
        scored = self._encode(text, add_special_tokens=False)
        if len(given) + len(scored) >= self.context:
            raise InputError(
                f"A sequence of {len(given) + len(scored)} tokens is past the context of"
                f" {self.name} ({self.context}). Choose a ranker with a longer one."
            )
        return given, scored

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        shared_with_reply = 0 if self.config.is_encoder_decoder else reply_tokens
        return len(self.of_chat(chat)) + shared_with_reply <= self.context

    def decode(self, ids: list[int]) -> str:
        return str(
            self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )

    def _encode(self, text: str, *, add_special_tokens: bool) -> list[int]:
        return list(
            self.tokenizer.encode(text, add_special_tokens=add_special_tokens, verbose=False)
        )
