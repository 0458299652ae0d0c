"""What a model must offer: a user's own, and one of our back ends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from procedural.core.progress import Advance

Vectors = NDArray[np.float32]
Messages = list[dict[str, str]]  # Each has a "role", "user" or "assistant", and a "content".
Schema = dict[str, Any]  # A JSON Schema.

# Turns of the user and the model in alternation, the user's first and last.
Chat = tuple[str, ...]

ChatFunction = Callable[[Messages], str]

_BYTES_PER_TOKEN, _TEMPLATE_TOKENS = 3, 64


@runtime_checkable
class LanguageModel(Protocol):
    """A user's model that answers many chats at once. A plain `ChatFunction` serves too."""

    def generate(
        self, chats: Sequence[Messages], *, max_tokens: int, schema: Schema | None
    ) -> Iterable[str]:
        """The reply to each chat, in order. With a `schema`, it should be JSON of that shape."""


@runtime_checkable
class Encoder(Protocol):
    """A user's sentence encoder, such as a `SentenceTransformer`."""

    def encode(self, texts: list[str], /) -> ArrayLike:
        """One vector for each text. Their lengths do not matter."""


@dataclass(frozen=True)
class Reply:
    """`finish` is "length" for a reply that was cut off, and "too_long" for a refused prompt."""

    text: str
    finish: Literal["stop", "length", "too_long"]
    prompt_tokens: int = 0
    reply_tokens: int = 0

    @property
    def answer(self) -> str:
        """Without thinking, whose opening tag may be in the template and closing tag cut off."""
        return self.text.rpartition("</think>")[2].partition("<think>")[0]

    @property
    def is_empty(self) -> bool:
        return not self.answer.strip()

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


@dataclass(frozen=True)
class Likelihood:
    log_probability: float
    tokens: int


class ChatBackend(Protocol):
    """Making one checks that the model can be reached. Its weights load on first use."""

    def fits(self, chat: Chat, reply_tokens: int) -> bool:
        """Whether the context holds the chat and a reply of this length."""

    def generate(
        self,
        chats: Sequence[Chat],
        reply_tokens: int,
        advance: Advance,
        schema: Schema | None = None,
    ) -> Iterator[tuple[int, Reply]]:
        """Greedy replies as they finish, with their chat's index. Advances by 1 a chat in all.

        A back end that can hold its replies to a schema does so.
        """

    def load(self) -> None:
        """Do the slow start now, so that it does not distort a bar's estimate."""


class ScoringBackend(ChatBackend, Protocol):
    def check_scoring(self) -> None:
        """Raise `InputError` if `score` cannot work."""

    def score(self, prompt: str, texts: Sequence[str]) -> Iterator[Likelihood]:
        """The likelihood of each text as the continuation of the prompt."""


class EncoderBackend(Protocol):
    def encode(self, texts: Sequence[str]) -> Vectors:
        """One vector a text, of any length."""

    def load(self) -> None:
        """Do the slow start now."""


def as_messages(chat: Chat) -> Messages:
    roles = ("user", "assistant")
    return [{"role": roles[turn % 2], "content": text} for turn, text in enumerate(chat)]


def estimated_tokens(chat: Chat) -> int:
    """Without the model's tokenizer. English takes over 4 bytes a token, so this errs safely."""
    return sum(len(turn.encode()) for turn in chat) // _BYTES_PER_TOKEN + _TEMPLATE_TOKENS
