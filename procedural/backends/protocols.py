"""What the stages may ask of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from procedural.progress import Advance

Vectors = NDArray[np.float32]

# Turns of the user and the model in alternation, the user's first and last.
Chat = tuple[str, ...]


@dataclass(frozen=True)
class Reply:
    """`finish` is "length" for a reply that was cut off, and "too_long" for a refused prompt."""

    text: str
    finish: Literal["stop", "length", "too_long"]
    prompt_tokens: int = 0
    reply_tokens: int = 0


@dataclass(frozen=True)
class Likelihood:
    log_probability: float
    tokens: int


class LanguageModel(Protocol):
    """Making one checks that the model can be reached. Its weights load on first use."""

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        """Whether the context holds the chat and a reply of this length."""

    def generate(
        self, chats: Sequence[Chat], reply_tokens: int, advance: Advance
    ) -> Iterator[tuple[int, Reply]]:
        """Greedy replies as they finish, with their chat's index. Advances by 1 a chat in all."""

    def check_scoring(self) -> None:
        """Raise `InputError` if `score` cannot work."""

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        """The likelihood of each text as the continuation of the prompt."""

    def load(self) -> None:
        """Do the slow start now, so that it does not distort a bar's estimate."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Vectors:
        """One vector a text, of any length."""

    def load(self) -> None:
        """Do the slow start now."""


def as_messages(chat: Chat) -> list[dict[str, str]]:
    roles = ("user", "assistant")
    return [{"role": roles[turn % 2], "content": text} for turn, text in enumerate(chat)]
